"""Stores written by earlier versions open whole, and their unfinished jobs run."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ordina.io.serialization import FORMAT_VERSION
from ordina.server.routes.jobs import JOB_ANALYSES
from testkit.clients import run_server
from tests.jobs.generate_fixture import TRIANGLE_BODY, send_probe
from tests.jobs.helpers import assert_job_succeeds, submit_job, wait_for_job


def assert_contains(actual, expected, location):
    """Compare JSON values. `actual` may have further keys, and its numbers may differ as between processors."""
    match expected:
        case dict():
            for key, value in expected.items():
                assert_contains(actual[key], value, f"{location}.{key}")
        case list():
            for index, pair in enumerate(zip(actual, expected, strict=True)):
                assert_contains(*pair, f"{location}[{index}]")
        case float():
            assert actual == pytest.approx(expected, rel=1e-5, abs=1e-7), location
        case _:
            assert actual == expected, location


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_stored_format_opens_and_unfinished_jobs_run(compiled, tmp_path, version):
    fixture_directory = Path(__file__).with_name(f"format-{version}")
    shutil.copytree(fixture_directory / "jobs", tmp_path / "jobs")
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as database:
        database.executescript((fixture_directory / "jobs.sql").read_text())
    expected = json.loads((fixture_directory / "answers.json").read_text())
    paths = {name: f"/v1/jobs/{job['id']}" for name, job in expected["jobs"].items()}

    with run_server(data_dir=tmp_path, worker_timeout_seconds=1) as server:
        for name in ("matrix", "map", "failed", "cancelled"):
            assert server.get(paths[name]).json().items() >= expected["jobs"][name].items()
        assert server.get(f"{paths['matrix']}/result").json()["matrix"] == [[0, 3, 5], [3, 0, 4], [5, 4, 0]]
        assert server.get(f"{paths['map']}/result").json() == expected["map"]
        for name in JOB_ANALYSES["nmds"].formats:
            assert server.get(f"{paths['map']}/result", params={"format": name}).status_code == 200
        assert submit_job(server, TRIANGLE_BODY, "/v1/distances", **{"Idempotency-Key": "kept"}) == paths["matrix"]

        assert_job_succeeds(server, paths["running"])
        assert wait_for_job(server, paths["queued"])["status"] == "succeeded"
        assert server.get(f"{paths['queued']}/result").json()["matrix"] == [[0, 3, 7], [3, 0, 4], [7, 4, 0]]

        for probe in expected.get("probes", ()):
            assert_contains(send_probe(server, probe), probe["expected"], probe["path"])
        if path := paths.get("queued model"):  # Its data set was deleted.
            assert wait_for_job(server, path)["status"] == "succeeded"
            model_id = server.get(f"{path}/result").json()["model_id"]
            prediction = server.post_json(f"/v1/models/{model_id}/predict", queries={"rows": [[3, 5]]})
            assert (prediction["neighbors"], prediction["distances"]) == ([["z"]], [[1]])
