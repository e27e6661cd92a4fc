"""Prints a model's scores on the suites, with the requirements that its parses do not meet.

python -m training.amr.suites amr-large [meaning] [regressions] [structure]
"""

import json
import sys

import ccg
from training.amr.suites.cases import SUITES, read_cases
from training.amr.suites.scoring import score_suite

if __name__ == "__main__":
    if len(sys.argv) < 2 or {*sys.argv[2:]} - SUITES.keys():
        sys.exit(__doc__)
    parser, names = ccg.load(sys.argv[1]), sys.argv[2:] or SUITES
    print(json.dumps({n: score_suite(parser, read_cases(SUITES[n])) for n in names}, indent=1))
