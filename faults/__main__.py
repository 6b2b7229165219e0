"""python -m faults --help"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import uvloop

from faults import checker
from faults.run import SHORT, Plan, Result, run
from faults.tampering import BREAKS

DATABASES = ["sqlite", "postgresql"]
RECOVERY_SECONDS = 30


def main():
    parser = argparse.ArgumentParser("python -m faults", argument_default=argparse.SUPPRESS)
    parser.add_argument("--database", choices=DATABASES, help="default: each in turn")
    parser.add_argument("--short", action="store_true", help="the size that the tests run")
    parser.add_argument("--break", nargs="*", choices=BREAKS, metavar="NAME", help="test the checker itself")
    for name in ("messages", "kills", "seed"):
        parser.add_argument(f"--{name}", type=int, help=f"default: {getattr(Plan, name)}")
    parser.add_argument("--at-once", type=int, help=f"the most customers writing; default: {Plan.at_once}")
    parser.add_argument("--check", type=Path, metavar="FOLDER", help="check an earlier run's evidence again")
    parser.add_argument("--folder", type=Path, default=None, help="where to leave logs and data")
    options = vars(parser.parse_args())
    within = options.pop("folder")
    if "check" in options:
        passed = [judge(Result.load(options["check"]))]
    elif "break" in options:
        passed = [is_caught(name, options) for name in options.pop("break") or BREAKS]
    else:
        size = SHORT if options.pop("short", False) else {}
        databases = [options.pop("database")] if "database" in options else DATABASES
        passed = [holds(Plan(database, **size | options), within) for database in databases]
    sys.exit(not all(passed))


def holds(plan, within):
    folder, start = Path(tempfile.mkdtemp(prefix="frontdesk-faults.", dir=within)).resolve(), time.monotonic()
    print(f"{plan}\nLogs and evidence are in {folder}", flush=True)

    def report(progress):
        print(f"{(time.monotonic() - start) / 60:4.1f} min: {progress}", file=sys.stderr)

    result = uvloop.run(run(plan, folder, report))
    result.save(folder)
    report("Checking")
    return judge(result)


def judge(result):
    violations, figures = checker.check(result.stored, result.evidence)
    for counts in (result.faults, figures):
        print("", *(f"{count:8} {name}" for name, count in sorted(counts.items())), sep="\n")
    print("\nCPU a message, in ms:")
    for name, seconds in result.cpu_seconds.items():
        print(f"{1000 * seconds / figures['messages']:8.1f} {name}")
    problems = list(result.problems)
    for how, times in checker.recoveries(result.evidence).items():
        print(f"Seconds to an answer, after a process was {how}:", *(f"{each:.1f}" for each in times))
        if result.plan.scale == 1 and max(times, default=0) > RECOVERY_SECONDS:
            problems.append(f"An answer from another process took more than {RECOVERY_SECONDS} s")
    print("", *violations[:50], *problems[:50], sep="\n")
    print(f"{len(violations)} violations and {len(problems)} other problems")
    return not (violations or problems)


def is_caught(name, options):
    guarantee, database, _ = BREAKS[name]
    with tempfile.TemporaryDirectory() as folder:
        plan = Plan(**{"database": database, **SHORT, **options}, broken=name)
        result = uvloop.run(run(plan, Path(folder)))
    found = Counter(each.guarantee for each in checker.check(result.stored, result.evidence)[0])
    print(
        f"{name}: {found[guarantee]} violations of guarantee {guarantee}, {found.total()} in all", flush=True
    )
    return guarantee in found


if __name__ == "__main__":
    main()
