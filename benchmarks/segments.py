"""Recovery of planted segments by each setting: `python -m benchmarks.segments [FIRST_SEED [REPLICATES]]`.

The defaults were chosen on seeds below 1,000. The report starts at seed 1,000 unless told otherwise.
"""

import sys
from collections import defaultdict
from itertools import count, product

import numpy as np

from benchmarks.harness import run_analysis
from ordina.analyses.clusters import CLUSTERS
from ordina.core.runtime.resources import get_cpu_limit
from ordina.jobs.warmup import initialize_compute_process
from testkit import workloads
from testkit.segments import GENERATORS, compute_adjusted_rand_index, generate_segments

FIRST_REPORT_SEED = 1000
SHAPES = [(100, 3), (200, 2), (300, 4), (500, 6), (800, 4)]  # Rows and segments.
VARIANTS = {
    "equal": {},
    "unequal": {"has_unequal_sizes": True},
    "outliers": {"has_unequal_sizes": True, "has_outliers": True},
}
SETTINGS = {
    "average": {"method": "average"},
    "complete": {"method": "complete"},
    "medoids": {"method": "medoids"},
    "ward": {"method": "ward"},
    "ward, refined": {"method": "ward", "refine": True},
    "medoids, refined, separation": {"method": "medoids", "refine": True, "criterion": "separation"},
    "default": {},
}
UNSTRUCTURED_TABLES = {
    "normal": lambda row_count, seed: workloads.generate_noise(row_count, seed),
    "uniform": lambda row_count, seed: np.random.default_rng(seed).random((row_count, 2 + seed % 3)),
    "factor Likert": lambda row_count, seed: workloads.generate_likert(row_count, seed).astype(float),
    "random Likert": lambda row_count, seed: (
        np.random.default_rng(seed).integers(1, 6, (row_count, 5 + seed % 12)) * 1.0
    ),
}


def print_table(title, values):
    """Print the mean of each list in `values[row][column]`."""
    columns = list(next(iter(values.values())))
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, row in values.items():
        print(f"| {name} | {' | '.join(f'{np.mean(row[column]):.2f}' for column in columns)} |")


def record_verdict(verdicts, name, result):
    for column, value in (("true", True), ("null", None), ("false", False)):
        verdicts[name][column].append(result["has_structure"] is value)


def report_recovery(seeds, replicate_count):
    indices, verdicts = defaultdict(lambda: defaultdict(list)), defaultdict(lambda: defaultdict(list))
    for kind, variant, shape, _ in product(GENERATORS, VARIANTS, SHAPES, range(replicate_count)):
        request, labels = generate_segments(kind, next(seeds), *shape, **VARIANTS[variant])
        for name, options in SETTINGS.items():
            result = run_analysis(CLUSTERS, **request, **options)
            for column in ("all", kind, variant):
                indices[name][column].append(compute_adjusted_rand_index(labels, result["labels"]))
            indices[name]["right count"].append(result["clusters"] == shape[1])
        record_verdict(verdicts, f"{kind}, planted segments", result)
    for kind, (row_count, _), _ in product(GENERATORS, SHAPES, range(2 * replicate_count)):
        request, _ = generate_segments(kind, next(seeds), row_count, 1)
        record_verdict(verdicts, f"{kind}, one segment", run_analysis(CLUSTERS, **request))
    order = ["all", *GENERATORS, *VARIANTS, "right count"]
    print_table("Adjusted Rand index", {name: {key: row[key] for key in order} for name, row in indices.items()})
    print_table("`has_structure`", verdicts)


def report_false_detections(seeds, replicate_count):
    verdicts = defaultdict(lambda: defaultdict(list))
    for (name, generate), (row_count, _), _ in product(UNSTRUCTURED_TABLES.items(), SHAPES, range(2 * replicate_count)):
        result = run_analysis(CLUSTERS, observations={"rows": generate(row_count, next(seeds))})
        record_verdict(verdicts, name, result)
    for (row_count, _), seed in zip(SHAPES * 2 * replicate_count, seeds, strict=False):
        rankings = {"form": "ranks", "rows": np.random.default_rng(seed).random((row_count, 4 + seed % 9))}
        record_verdict(verdicts, "random rankings", run_analysis(CLUSTERS, rankings=rankings))
    print_table("`has_structure` without segments", verdicts)


def report_large_inputs(seeds, replicate_count):
    """25,000 rows are past the pair limit."""
    indices = defaultdict(lambda: defaultdict(list))
    for kind, _ in product(GENERATORS, range(replicate_count)):
        request, labels = generate_segments(kind, next(seeds), 25_000, 4, has_unequal_sizes=True)
        for name in ("medoids", "default"):
            result = run_analysis(CLUSTERS, **request, **SETTINGS[name])
            indices[name][kind].append(compute_adjusted_rand_index(labels, result["labels"]))
    print_table("Adjusted Rand index, 25,000 rows", indices)


def main(first_seed=FIRST_REPORT_SEED, replicate_count=2):
    initialize_compute_process(get_cpu_limit())
    seeds = count(first_seed)
    for report in (report_recovery, report_false_detections, report_large_inputs):
        report(seeds, replicate_count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
