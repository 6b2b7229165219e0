"""python -m faults --help"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import uvloop

from faults.run import SHORT, Plan, run
from faults.tampering import BREAKS

DATABASES = ["sqlite", "postgresql"]


def main():
    parser = argparse.ArgumentParser("python -m faults", argument_default=argparse.SUPPRESS)
    parser.add_argument("--database", choices=DATABASES, help="default: each in turn")
    parser.add_argument("--short", action="store_true", help="the size that the tests run")
    parser.add_argument("--break", nargs="*", choices=BREAKS, metavar="NAME", help="test the checker itself")
    for name in ("messages", "kills", "seed"):
        parser.add_argument(f"--{name}", type=int, help=f"default: {getattr(Plan, name)}")
    parser.add_argument("--at-once", type=int, help=f"customers writing; default: {Plan.at_once}")
    parser.add_argument("--minutes", type=float, help="fit the faults into this time, with fewer messages")
    parser.add_argument("--folder", type=Path, default=None, help="where to leave logs and data")
    options = vars(parser.parse_args())
    within = options.pop("folder")
    if "break" in options:
        passed = [is_caught(name, options) for name in options.pop("break") or BREAKS]
    else:
        size = SHORT if options.pop("short", False) else {}
        databases = [options.pop("database")] if "database" in options else DATABASES
        passed = [holds(Plan(database, **size | options), within) for database in databases]
    sys.exit(not all(passed))


def holds(plan, within):
    folder, start = Path(tempfile.mkdtemp(prefix="frontdesk-faults.", dir=within)).resolve(), time.monotonic()
    print(f"{plan}\nLogs are in {folder}", flush=True)
    result = uvloop.run(
        run(plan, folder, lambda progress: print(time.strftime("%T"), progress, file=sys.stderr))
    )
    for counts in (result.faults, result.figures):
        print("", *(f"{count:8} {name}" for name, count in sorted(counts.items())), sep="\n")
    if result.takeovers:
        print("\nAnswered after a freeze, in seconds:", *(f"{each:.1f}" for each in result.takeovers))
    print("", *result.violations[:50], *result.problems[:50], sep="\n")
    minutes = (time.monotonic() - start) / 60
    print(
        f"{len(result.violations)} violations and {len(result.problems)} other problems in {minutes:.1f} minutes"
    )
    return not (result.violations or result.problems)


def is_caught(name, options):
    guarantee, database, _ = BREAKS[name]
    with tempfile.TemporaryDirectory() as folder:
        plan = Plan(**{"database": database, **SHORT, **options}, broken=name)
        found = Counter(each.guarantee for each in uvloop.run(run(plan, Path(folder))).violations)
    print(
        f"{name}: {found[guarantee]} violations of guarantee {guarantee}, {found.total()} in all", flush=True
    )
    return guarantee in found


if __name__ == "__main__":
    main()
