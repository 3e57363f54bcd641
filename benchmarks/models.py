"""Throughput of single queries against a stored model: `python -m benchmarks.models [ROWSxCOLUMNS ...]`.

The peer is the faster of a threaded and an inline FastAPI route around scikit-learn's `kneighbors`.
"""

import sys

import numpy as np

from benchmarks.harness import ComparisonTable
from benchmarks.payloads import JSON_HEADERS, encode_json
from benchmarks.service import measure_seconds_per_request
from testkit.clients import run_server
from testkit.workloads import generate_noise

PEER_COMMAND = [sys.executable, "-m", "benchmarks.plain_neighbors"]
REQUESTS_PER_CONNECTION = 4


def compare_predictions(table, server, peer_server, row_count, column_count):
    peer_server.post_json("/fit", row_count=row_count, column_count=column_count)
    rows, queries = generate_noise(row_count, 1, column_count), {"rows": generate_noise(1, 2, column_count).tolist()}
    body = {"observations": {"rows": rows}, "queries": queries, "k": 5, "save_model": True}
    response = server.post("/v1/neighbors", content=encode_json(body), headers=JSON_HEADERS).raise_for_status()
    route = f"/v1/models/{response.json()['model_id']}/predict"
    expected_distances = peer_server.post_json("/inline", **queries)["distances"]
    np.testing.assert_allclose(server.post_json(route, queries=queries)["distances"], expected_distances)

    peer_seconds = min(
        measure_seconds_per_request(peer_server, peer_route, queries, REQUESTS_PER_CONNECTION)
        for peer_route in ("/threaded", "/inline")
    )
    seconds = measure_seconds_per_request(server, route, {"queries": queries}, 4 * REQUESTS_PER_CONNECTION)
    workload = f"One query against a stored {row_count:,} × {column_count} model"
    note = f"{1 / seconds:,.0f} against {1 / peer_seconds:,.0f} requests per second"
    table.add_row(workload, "FastAPI around scikit-learn's `kneighbors`", peer_seconds, seconds, 3, note)


def main():
    table = ComparisonTable()
    with run_server() as server, run_server(command=PEER_COMMAND) as peer_server:
        for shape in sys.argv[1:] or ["50000x20"]:
            compare_predictions(table, server, peer_server, *map(int, shape.split("x")))


if __name__ == "__main__":
    main()
