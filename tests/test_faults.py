"""A short fault run on each database. `make faults` is the long one."""

import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from faults import checker, sends
from faults.case import Case
from faults.evidence import Channel, Evidence, Seen, Takeover, Try
from faults.postgres import PROGRAMS
from faults.stored import Stored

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


def judge(faults, status, doubts, *, alerts=(), havoc=(), takeover=None):
    """One reply on Telegram, with a try each second that met the given fault. Gives its end, and what is wrong."""
    tries = [Try(1, at, fault, text="Hello") for at, fault in enumerate(faults, 1)]
    for each in tries:
        each.arrived_at = each.at if each.fault is None or "accepted" in each.fault else None
    row = {"id": 1, "conversation_id": "c", "role": "assistant", "text": "Hello", "urgent": False}
    reply = SimpleNamespace(**row, status=status, doubts=doubts, created_at=0, external_id=None, turn_id="t")
    seen = Seen(Channel("telegram", has_receipts=False, ticks=1), tries=tries, takeover=takeover)
    case = Case(seen, Stored([reply]), Evidence(0, 0, alerts={"c": alerts}, havoc=havoc))
    return sends.fate(case, reply), list(sends.a_reply_arrives_or_staff_are_told(case))


@pytest.mark.parametrize("faults", [[], ["slow"] * 3, ["dropped", "slow", "dropped"], ["throttled"] * 3])
def test_our_own_kills_never_excuse_a_lost_reply(faults):
    end, wrong = judge(faults, "unconfirmed", 3, alerts=[sends.GIVEN_UP], havoc=[(0, 9)])
    assert (end, len(wrong)) == (sends.LOST, 1)


def test_a_provider_that_failed_three_tries_is_an_excuse_only_with_an_alert():
    faults = ["dropped", "gateway error", "timed out"]
    assert judge(faults, "unconfirmed", 3, alerts=[sends.GIVEN_UP]) == (sends.FAILED, [])
    assert judge(faults, "unconfirmed", 3)[1] == ["'Hello' was given up on, and staff were not told"]


def test_a_takeover_withholds_only_a_reply_that_had_a_try_to_come():
    takeover = Takeover("in the console", asked_at=5, done_at=6)
    assert judge(["slow"], "unconfirmed", 1, takeover=takeover) == (sends.TAKEN_OVER, [])
    assert judge(["slow"] * 3, "unconfirmed", 3, takeover=takeover)[0] == sends.LOST


@pytest.mark.parametrize(
    ("faults", "doubts", "havoc", "allowed"),
    [
        (["dropped after it was accepted", None], 1, [], True),
        ([None, None], 1, [(1.1, 1.5)], True),
        ([None, None], 1, [], False),
        ([None, None], 0, [(1.1, 1.5)], False),
        ([None] * 4, 3, [(0, 9)], False),
    ],
)
def test_a_repeat_needs_a_doubt_and_a_fourth_copy_is_never_allowed(faults, doubts, havoc, allowed):
    assert (judge(faults, "sent", doubts, havoc=havoc) == (sends.ARRIVED, [])) == allowed


def test_the_checker_uses_none_of_the_code_that_it_checks():
    code = "import sys, faults.checker; sys.exit('frontdesk' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
