import argparse
import faulthandler
import sys
import traceback

from fuzz import TARGETS, run

parser = argparse.ArgumentParser(prog="fuzz")
parser.add_argument("targets", nargs="*", default=list(TARGETS), help=", ".join(TARGETS))
parser.add_argument("--first", type=int, default=0, help="the number of the first case")
parser.add_argument("--cases", type=int, default=2000, help="for each target")
parser.add_argument("--verbose", action="store_true", help="print each step, and tracebacks")
arguments = parser.parse_args()

faulthandler.enable()
failures = 0
for target in arguments.targets:
    for case in range(arguments.first, arguments.first + arguments.cases):
        try:
            run(target, case, arguments.verbose)
        except AssertionError as failure:
            failures += 1
            print(traceback.format_exc() if arguments.verbose else failure, flush=True)
print(f"{failures} of {arguments.cases * len(arguments.targets)} cases failed")
sys.exit(failures > 0)
