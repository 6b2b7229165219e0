import argparse
import sys

import evals

parser = argparse.ArgumentParser(description="Run the evaluations; fails if one misses its target.")
parser.add_argument("names", nargs="*", help="evaluations to run (default: all)")
parser.add_argument("--quick", action="store_true", help="only what takes seconds")
options = parser.parse_args()

if not evals.REFERENCE.is_dir():
    sys.exit(f"No evaluation data at {evals.REFERENCE}. Set SHARED to the folder that holds reference/.")
missed = [name for name, main in evals.programs(evals, options.names) if not main(options.quick)]
sys.exit(f"\nMissed: {', '.join(missed)}" if missed else 0)
