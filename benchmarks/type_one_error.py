"""The type I error rate of each permutation test: `python -m benchmarks.type_one_error [simulation count]`."""

import sys

from threadpoolctl import threadpool_limits

from testkit.null_models import DESIGNS, NULL_TESTS, SIGNIFICANCE_LEVEL, estimate_rejection_rate


def print_rejection_rates(simulation_count):
    standard_error = (SIGNIFICANCE_LEVEL * (1 - SIGNIFICANCE_LEVEL) / simulation_count) ** 0.5
    print(f"Rejection rates at level {SIGNIFICANCE_LEVEL}, with a standard error of {standard_error:.4f}\n")
    print("| Test |", *(f"{design} |" for design in DESIGNS))
    print("|---" * (len(DESIGNS) + 1) + "|")
    for name in NULL_TESTS:
        rates = [estimate_rejection_rate(name, design, simulation_count) for design in DESIGNS]
        print(f"| {name} |", *(f"{rate:.3f} |" for rate in rates), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        print_rejection_rates(int(sys.argv[1]) if sys.argv[1:] else 1000)
