"""Request bodies and helper functions for the job tests."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from testkit.clients import wait_until
from testkit.fleet import list_compute_processes
from testkit.workloads import generate_noise

SMALL_BODY = {"observations": {"rows": generate_noise(12, seed=0).tolist()}}
# The first takes seconds; the second takes longer than any test waits.
LONG_BODY = {"observations": {"rows": generate_noise(600, seed=0).tolist()}, "random_starts": 60, "scree_dimensions": 3}
VERY_LONG_BODY = {
    "observations": {"rows": generate_noise(3000, seed=0).tolist()},
    "random_starts": 500,
    "scree_dimensions": 6,
}
DISJOINT_ROWS_BODY = {"observations": {"rows": [[1, None], [None, 2], [3, 4], [5, 1], [2, 2]]}}


class ModelCase(NamedTuple):
    route: str
    body: dict
    queries: dict


def create_model_cases():
    """Return a request for each kind of fitted state, by name."""
    rng = np.random.default_rng(0)
    points = (rng.normal(size=(27, 4)) * [1, 10, 100, 3]).round(2)
    mixed_rows = [
        [row[0], ["red", "green"][i % 2], ["low", "mid", "high"][i % 3]] for i, row in enumerate(points.tolist())
    ]
    mixed_columns = ["size", "colour", {"name": "grade", "type": "ordinal", "levels": ["low", "mid", "high"]}]
    ranks, matrix = (rng.random((27, 6)).argsort() + 1).tolist(), cdist(points, points[:24]).round(3).tolist()
    inputs = {
        "table": ("observations", {"rows": points.tolist()}),
        "mixed": ("observations", {"rows": mixed_rows, "columns": mixed_columns}),
        "ranks": ("rankings", {"rows": ranks, "form": "ranks"}),
        "matrix": ("dissimilarities", {"matrix": matrix}),
    }
    options_by_name = {
        "nmds-table": {"scale": "zscore"},
        "nmds-mixed": {},
        "nmds-matrix": {"model": "classical"},
        "nmds-ranks": {},
        "clusters-mixed": {"method": "medoids", "clusters": 3},
        "clusters-table": {"scale": "zscore"},
        "clusters-matrix": {"method": "average", "clusters": 3},
        "neighbors-table": {"metric": "mahalanobis", "k": 3},
        "neighbors-mixed": {},
        "neighbors-ranks": {"metric": "footrule"},
    }
    cases = {}
    for name, options in options_by_name.items():
        analysis_name, input_name = name.split("-")
        field, values = inputs[input_name]
        key = "matrix" if "matrix" in values else "rows"
        body = {field: values | {key: values[key][:24]}, **options}
        cases[name] = ModelCase(f"/v1/{analysis_name}", body, {"ids": ["a", "b", "c"], "rows": values[key][24:]})
    return cases


MODEL_CASES = create_model_cases()


def submit_job(server, body=SMALL_BODY, route="/v1/nmds", **headers):
    """Return the path of the new job."""
    response = server.post(f"{route}/jobs", json=body, headers=headers)
    assert response.status_code == 202, response.text[:500]
    return response.headers["location"]


def create_dataset(server, **request_arguments):
    response = server.post("/v1/datasets", **request_arguments)
    assert response.status_code == 201, response.text[:500]
    return response.json()


def execute_operation(server, operation):
    """Apply `operation` to the job store of an in-process server."""
    return server.app.state.jobs.execute_operation(operation)


def execute_statement(server, statement):
    return execute_operation(server, lambda store: store.database.execute_statement(statement))


def wait_for_job(server, path):
    return server.get(path, headers={"Prefer": "wait=240"}).json()


def wait_for_progress(server, path):
    wait_until(lambda: server.get(path).json()["progress"]["stage"] not in ("queued", "starting", "reading"))


def start_suspended_job(server, worker):
    """Suspend the compute process of `worker`, and start a small job on it. Returns the job's path and the process."""
    (process,) = wait_until(lambda: list_compute_processes(worker))
    process.suspend()
    path = submit_job(server)
    wait_until(lambda: server.get(path).json()["status"] == "running")
    return path, process


def assert_job_succeeds(server, path, body=SMALL_BODY):
    job = wait_for_job(server, path)
    assert job["status"] == "succeeded", job
    assert server.get(f"{path}/result").content == server.post("/v1/nmds", json=body).content
