"""A short fault run on each database. `make faults` is the long one."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from faults import checker
from faults.evidence import Evidence
from faults.postgres import PROGRAMS

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_guarantees_hold_under_faults(database, tmp_path):
    if database == "postgresql" and PROGRAMS is None:
        pytest.skip("needs PostgreSQL's programs in /usr/lib/postgresql")
    command = [sys.executable, "-m", "faults", "--short", f"--database={database}", f"--folder={tmp_path}"]

    ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_the_checker_allows_a_webhook_no_status_but_200_and_503():
    violations, _ = checker.check({}, Evidence(0, 0, statuses=Counter([200, 503, 500])))
    assert violations == [(1, "", "1 webhooks were answered with 500")]


def test_the_checker_uses_none_of_the_code_that_it_checks():
    code = "import sys, faults.checker; sys.exit('frontdesk' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
