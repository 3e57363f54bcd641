"""Cost estimates compared with measurement: `python -m benchmarks.costs [--scale 4] [ANALYSIS ...]`.

It prints each case that takes over 1.25 times its estimated memory or 5 times its estimated time, and then fails.
"""

import argparse
import sys

from ordina.analyses.catalog import ANALYSES
from ordina.core.runtime.resources import get_cpu_limit
from ordina.jobs.warmup import initialize_compute_process
from testkit.costs import Tolerances, iterate_cases, measure_cases


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="ANALYSIS")
    parser.add_argument("--scale", type=float, default=4, help="multiplies 400 rows or 3,000 columns")
    parser.add_argument("--max-seconds", type=float, default=1, help="skip options estimated to take longer")
    arguments = parser.parse_args()
    initialize_compute_process(get_cpu_limit())
    tolerances, failure_count = Tolerances(5, 0.25, arguments.max_seconds, arguments.max_seconds), 0
    for analysis in ANALYSES:
        if analysis.name in arguments.names or not arguments.names:
            results = measure_cases(
                analysis, iterate_cases(analysis, arguments.scale, varies_all_inputs=True), tolerances
            )
            failures = [f"{label}: {result}" for label, result in results.items() if result]
            print(f"{analysis.name}: {len(failures)} of {len(results)} cases", *failures, sep="\n  ", flush=True)
            failure_count += len(failures)
    sys.exit(failure_count > 0)


if __name__ == "__main__":
    main()
