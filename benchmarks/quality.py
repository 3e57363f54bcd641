"""The stress of the default NMDS fit against that of `metaMDS`: `python -m benchmarks.quality [SEED…]`.

Both configurations are scored by the test oracle. The run fails if Ordina's stress is higher in any case.
"""

import hashlib
import sys
from collections import Counter
from pathlib import Path

from benchmarks.payloads import prepare_json_post
from benchmarks.r_peers import run_meta_mds
from testkit.clients import run_server
from testkit.stress import compute_stress
from testkit.workloads import DISSIMILARITIES

CACHE_DIRECTORY = Path(__file__).parent / ".cache"
STRESS_TOLERANCE = 1e-5
SEEDS = range(201, 206)  # The search was tuned on these. Pass another seed for a held-out result.
# Each workload's (row_count, dimension_count) cases.
SIZES = {
    "community": [(15, 2), (30, 1), (50, 2), (100, 2), (120, 3), (200, 4), (400, 2), (1000, 2)],
    "sparse community": [(40, 2), (150, 2), (250, 3)],
    "presence": [(25, 2), (80, 3), (200, 2)],
    "likert": [(20, 2), (60, 1), (100, 2), (150, 3), (500, 2)],
    "short likert": [(40, 2), (200, 2)],
    "digits": [(30, 2), (70, 4), (100, 2), (200, 1), (250, 3), (300, 2), (700, 2)],
    "clusters": [(35, 2), (90, 3), (300, 2)],
    "far clusters": [(60, 2), (200, 2)],
    "noise": [(12, 1), (20, 3), (45, 2), (150, 2)],
    "heavy tails": [(50, 2), (250, 2)],
    "outlier": [(30, 2), (300, 2)],
    "rankings": [(50, 2), (180, 2), (130, 4)],
    "ratings": [(16, 2), (90, 2)],
    "exact plane": [(25, 2), (200, 2)],
    "near plane": [(60, 2), (150, 3)],
    "spiral": [(80, 1), (250, 2)],
    "missing pairs": [(40, 2), (200, 2)],
}


def generate_cases(seed):
    """Yield each case's workload name, row count, dimension count and condensed dissimilarities."""
    for name, sizes in SIZES.items():
        for row_count, dimension_count in sizes:
            yield name, row_count, dimension_count, DISSIMILARITIES[name](row_count, 10_000 * seed + row_count)


def load_or_compute_peer_stress(condensed, dimension_count, seed):
    """Return the stress of `metaMDS`. It is cached on disk, because it is deterministic and takes minutes per seed."""
    path = CACHE_DIRECTORY / f"{hashlib.sha256(condensed.tobytes()).hexdigest()[:24]}-{dimension_count}-{seed}"
    if not path.exists():
        CACHE_DIRECTORY.mkdir(exist_ok=True)
        path.write_text(repr(run_meta_mds(condensed, dimension_count, seed)[1]))
    return float(path.read_text())


def main():
    outcome_counts = Counter()
    with run_server() as server:
        for seed in list(map(int, sys.argv[1:])) or SEEDS:
            for name, row_count, dimension_count, condensed in generate_cases(seed):
                body = {"dissimilarities": {"condensed": condensed}, "dimensions": dimension_count, "collapse": "allow"}
                stress = compute_stress(condensed, prepare_json_post(server, "/v1/nmds", body)().json()["coordinates"])
                difference = stress - load_or_compute_peer_stress(condensed, dimension_count, seed)
                if difference > STRESS_TOLERANCE:
                    outcome_counts["higher"] += 1
                    label = f"Seed {seed}, {name}, {row_count} rows, {dimension_count} dimensions"
                    print(f"{label}: {stress:.6f}, {difference:.6f} higher")
                else:
                    outcome_counts["lower" if difference < -STRESS_TOLERANCE else "equal"] += 1
    print(f"Ordina's stress in {outcome_counts.total()} fits: {dict(outcome_counts)}")
    sys.exit(outcome_counts["higher"] > 0)


if __name__ == "__main__":
    main()
