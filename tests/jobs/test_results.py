"""Jobs that run to completion in a real server."""

import json
import os
import subprocess
import sys

import pytest

from ordina.server.routes.jobs import JOB_ANALYSES
from testkit.clients import assert_problem, run_server
from tests.conftest import EXAMPLES
from tests.jobs.helpers import DISJOINT_ROWS_BODY, LONG_BODY, assert_job_succeeds, submit_job, wait_for_job

# By analysis: the options that some of its plots require.
PLOT_OPTIONS = {"nmds": {"scree_dimensions": 3}}


@pytest.fixture(scope="module")
def server(compiled):
    with run_server() as client:
        yield client


@pytest.mark.parametrize("analysis", JOB_ANALYSES.values(), ids=JOB_ANALYSES)
def test_job_result_equals_direct_response_in_every_format(server, analysis):
    body = analysis.example | PLOT_OPTIONS.get(analysis.name, {})
    path = submit_job(server, body, analysis.path)
    assert wait_for_job(server, path)["status"] == "succeeded"
    format_queries = [{"format": name} for name in analysis.formats]
    for query in format_queries + [{"format": "svg", "plot": name} for name in analysis.plots]:
        direct = server.post(analysis.path, json=body, params=query)
        stored = server.get(f"{path}/result", params=query)
        assert stored.status_code == direct.status_code == 200, query
        assert stored.content == direct.content, query
        for header in ("content-type", "ordina-warnings"):
            assert stored.headers.get(header) == direct.headers.get(header)


def test_submission_with_prefer_wait_returns_finished_job(server):
    form = {"files": {"file": (EXAMPLES / "meadows.csv").read_bytes()}, "data": {"transform": ["sqrt", "wisconsin"]}}
    accepted = server.post("/v1/nmds/jobs", headers={"Prefer": "wait=240"}, **form)
    job, result = accepted.json(), server.get(f"{accepted.headers['location']}/result").json()
    assert (accepted.status_code, job["status"]) == (202, "succeeded")
    assert job["progress"] == {"fraction": 1, "stage": "succeeded", "best_stress": result["stress"]}
    assert result == server.post("/v1/nmds", **form).json()
    assert server.post(f"/v1/jobs/{job['id']}/cancel").json() == job


def test_events_report_monotonic_progress_until_completion(server):
    path = submit_job(server, LONG_BODY)
    with server.stream("GET", f"{path}/events") as events:
        assert events.headers["content-type"].startswith("text/event-stream")
        jobs = [json.loads(line.removeprefix("data:")) for line in events.iter_lines() if line.startswith("data:")]
    fractions = [job["progress"]["fraction"] for job in jobs]
    assert fractions == sorted(fractions)
    assert any(0 < job["progress"]["fraction"] < 1 and job["progress"]["best_stress"] for job in jobs)
    assert jobs[-1] == server.get(path).json()
    assert jobs[-1]["status"] == "succeeded"


def test_input_error_during_computation_equals_direct_problem(server):
    path = submit_job(server, DISJOINT_ROWS_BODY, "/v1/clusters")
    job = wait_for_job(server, path)
    assert (job["status"], job["error"]) == (
        "failed",
        assert_problem(server.post("/v1/clusters", json=DISJOINT_ROWS_BODY), 422),
    )
    problem = assert_problem(server.get(f"{path}/result"), 409)
    assert problem["type"].endswith("job-failed")
    assert job["error"]["detail"] in problem["detail"]
    assert_job_succeeds(server, submit_job(server))


def test_example_client_prints_coordinates(server):
    file = EXAMPLES / "meadows.csv"
    command = [sys.executable, EXAMPLES / "submit_job.py", file, "metric=bray_curtis"]
    environment = os.environ | {"ORDINA_URL": str(server.base_url), "NO_PROXY": "127.0.0.1"}
    process = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert process.stdout == server.post_file("/v1/nmds?format=csv", file.read_bytes(), metric="bray_curtis").content
    assert b"100%" in process.stderr
