"""Submitting, listing and deleting jobs. No worker runs, so jobs stay queued."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from pydantic import ValidationError

from ordina.io.serialization import FORMAT_VERSION
from ordina.server.settings import Settings
from testkit.clients import assert_problem, get_first_error, run_in_process, wait_until
from tests.jobs.helpers import SMALL_BODY, execute_operation, submit_job

IDEMPOTENCY_HEADERS = {"Idempotency-Key": "once"}


@pytest.fixture
def server(any_store):
    with run_in_process(**any_store) as client:
        yield client


def list_job_paths(server, **query):
    return [f"/v1/jobs/{job['id']}" for job in server.get("/v1/jobs", params=query).json()["jobs"]]


def test_new_job_is_queued_without_result(server):
    path = submit_job(server)
    job = server.get(path, headers={"Prefer": "respond-async, wait=0.05"}).json()
    assert (job["status"], job["analysis"], job["started_at"], job["error"]) == ("queued", "nmds", None, None)
    assert job["progress"] == {"fraction": 0, "stage": "queued", "best_stress": None}
    retention = datetime.fromisoformat(job["expires_at"]) - datetime.fromisoformat(job["created_at"])
    assert abs(retention - timedelta(days=7)) < timedelta(seconds=1)
    assert assert_problem(server.get(f"{path}/result"), 409)["type"].endswith("job-not-finished")


def test_invalid_input_gets_the_direct_call_error(local_store):
    ragged = {"observations": {"rows": [[1, 2], [3]]}}
    with run_in_process(**local_store) as server:
        assert server.post_invalid("/v1/nmds/jobs", **ragged) == server.post_invalid("/v1/nmds", **ragged)
        assert server.post_invalid("/v1/nmds/jobs?format=csv", **SMALL_BODY)["field"] == "format"
        assert list_job_paths(server) == []


def test_idempotency_key_ignores_json_formatting(server):
    body = SMALL_BODY | {"seed": 1}
    with ThreadPoolExecutor(6) as clients:
        (path,) = set(clients.map(lambda _: submit_job(server, body, **IDEMPOTENCY_HEADERS), range(6)))
    reformatted_body = json.dumps(dict(reversed(body.items())), indent=3)
    replay = server.post(
        "/v1/nmds/jobs", content=reformatted_body, headers=IDEMPOTENCY_HEADERS | {"Content-Type": "application/json"}
    )
    assert (replay.status_code, replay.headers["location"]) == (202, path)
    assert (
        get_first_error(server.post("/v1/nmds/jobs", json=SMALL_BODY, headers=IDEMPOTENCY_HEADERS))["field"]
        == "Idempotency-Key"
    )
    assert_problem(server.post("/v1/clusters/jobs", json=SMALL_BODY, headers=IDEMPOTENCY_HEADERS), 422)
    assert list_job_paths(server) == [path]
    server.delete(path)
    assert submit_job(server, **IDEMPOTENCY_HEADERS) != path


def test_idempotency_key_covers_file_contents(local_store):
    with run_in_process(**local_store) as server:
        first, repeated, other = (
            server.post("/v1/distances/jobs", files={"file": content}, headers=IDEMPOTENCY_HEADERS)
            for content in (b"a,b\n5,2\n3,4\n", b"a,b\n5,2\n3,4\n", b"a,b\n5,2\n3,9\n")
        )
    assert first.json()["id"] == repeated.json()["id"]
    assert_problem(other, 422)


def test_job_is_private_to_its_api_key(local_store):
    owner_headers, other_headers = {"Authorization": "Bearer first-key"}, {"Authorization": "Bearer second-key"}
    with run_in_process(api_keys="first-key,second-key", **local_store) as server:
        path = submit_job(server, **owner_headers, **IDEMPOTENCY_HEADERS)
        for method, suffix in [
            ("GET", ""),
            ("GET", "/result"),
            ("GET", "/events"),
            ("POST", "/cancel"),
            ("DELETE", ""),
        ]:
            assert_problem(server.request(method, path + suffix, headers=other_headers), 404)
        assert server.get("/v1/jobs", headers=other_headers).json()["jobs"] == []
        assert submit_job(server, **other_headers, **IDEMPOTENCY_HEADERS) != path
        assert server.get(path, headers=owner_headers).json()["status"] == "queued"


def test_quoted_idempotency_key_equals_bare_key(local_store):
    with run_in_process(**local_store) as server:
        paths = [submit_job(server, **{"Idempotency-Key": key}) for key in ('a"b', r'"a\"b"', '"ab"', "ab")]
    assert paths[0] == paths[1] != paths[2] == paths[3]


def test_key_group_shares_existing_jobs_after_rotation(any_store):
    old_headers, new_headers, other_headers = ({"Authorization": f"Bearer {key}"} for key in ("old", "new", "other"))
    with run_in_process(api_keys="old,new", **any_store) as server:
        paths = [submit_job(server, **new_headers), submit_job(server, **old_headers, **IDEMPOTENCY_HEADERS)]
    with run_in_process(api_keys="new,other", key_groups="old new, unrelated other", **any_store) as server:
        assert_problem(server.get(paths[1], headers=old_headers), 401)
        assert_problem(server.get(paths[1], headers=other_headers), 404)
        server.headers.update(new_headers)
        assert list_job_paths(server) == paths[::-1]
        assert submit_job(server, **IDEMPOTENCY_HEADERS) == paths[1]
        assert server.post(f"{paths[1]}/cancel").json()["status"] == "cancelled"


def test_key_in_two_groups_is_rejected_without_echoing_it():
    with pytest.raises(ValidationError) as exception_info:
        Settings(key_groups="secret a, secret b")
    assert "secret" not in str(exception_info.value)


def test_links_lead_to_the_next_requests(local_store):
    with run_in_process(root_path="/ordina", **local_store) as server:
        links = server.get(submit_job(server)).json()["links"]
        assert links["job"].startswith("/ordina/v1/jobs/")
        assert server.options(links["job"]).headers["allow"].replace(" ", "").split(",").count("DELETE") == 1
        assert_problem(server.get(links["result"]), 409)
        cancelled_job = server.post(links["cancel"]).json()
        assert cancelled_job["links"] == links | {"result": None, "cancel": None}
        assert json.loads(server.get(links["events"]).text.removeprefix("data:")) == cancelled_job


def test_pagination_is_stable_under_concurrent_submissions(server):
    paths = [submit_job(server) for _ in range(5)]
    listed_paths, next_path = [], "/v1/jobs?limit=2"
    while next_path:
        page = server.get(next_path).json()
        listed_paths, next_path = listed_paths + [f"/v1/jobs/{job['id']}" for job in page["jobs"]], page["next"]
        submit_job(server)
    assert listed_paths == paths[::-1]
    server.post(f"{paths[2]}/cancel")
    assert list_job_paths(server, status="cancelled") == [paths[2]]
    for query in ("cursor=nonsense", "limit=0", "status=done"):
        assert_problem(server.get(f"/v1/jobs?{query}"), 422)


def test_full_queue_rejects_new_jobs_but_accepts_replays(any_store):
    with run_in_process(max_queued_jobs=3, **any_store) as server, ThreadPoolExecutor(6) as clients:
        first = submit_job(server, **IDEMPOTENCY_HEADERS)
        responses = list(clients.map(lambda _: server.post("/v1/nmds/jobs", json=SMALL_BODY), range(6)))
        assert sorted(response.status_code for response in responses) == [202, 202, 503, 503, 503, 503]
        assert all("retry-after" in response.headers for response in responses if response.is_error)
        assert submit_job(server, **IDEMPOTENCY_HEADERS) == first
        assert 'ordina_jobs{status="queued"} 3.0' in server.get("/metrics").text
        server.post(f"{first}/cancel")
        submit_job(server)


def test_cancelled_job_has_no_result_and_deleted_job_is_not_found(server):
    path = submit_job(server)
    cancelled = server.post(f"{path}/cancel").json()
    assert cancelled["status"] == "cancelled"
    assert server.post(f"{path}/cancel").json() == cancelled
    assert assert_problem(server.get(f"{path}/result"), 409)["type"].endswith("job-cancelled")
    assert server.delete(path).status_code == 204
    for missing_path in (path, f"{path}/events", "/v1/jobs/%00"):
        assert_problem(server.get(missing_path), 404)
    assert list_job_paths(server) == []


def test_only_finished_jobs_expire(any_store):
    with run_in_process(job_retention_seconds=0.05, **any_store) as server:
        queued, finished = submit_job(server), submit_job(server)
        server.post(f"{finished}/cancel")
        wait_until(lambda: server.get(finished).status_code == 404)
        execute_operation(server, lambda store: store.collect_garbage())
        assert list_job_paths(server) == [queued]
        assert execute_operation(server, lambda store: store.files.load_input(Path(queued).name)).json


def test_paths_include_root_path(local_store):
    with run_in_process(root_path="/ordina", **local_store) as server:
        assert all(submit_job(server).startswith("/ordina/v1/jobs/") for _ in range(2))
        assert server.get("/v1/jobs?limit=1").json()["next"].startswith("/ordina/v1/jobs?")


def test_direct_calls_succeed_while_store_is_unavailable(compiled, tmp_path):
    (tmp_path / "blocked").touch()
    with run_in_process(data_dir=tmp_path / "blocked/data") as server:
        server.post_json("/v1/nmds", **SMALL_BODY)
        assert assert_problem(server.post("/v1/nmds/jobs", json=SMALL_BODY), 503)["type"].endswith("jobs-unavailable")
        (tmp_path / "blocked").unlink()
        wait_until(lambda: server.get("/v1/jobs").is_success)


def test_store_with_later_format_is_rejected(local_store, caplog):
    with (
        run_in_process(**local_store),
        closing(sqlite3.connect(Path(local_store["data_dir"], "jobs.sqlite"))) as database,
        database,
    ):
        database.execute("UPDATE ordina_format SET version = version + 1")
    with run_in_process(**local_store) as server:
        assert assert_problem(server.get("/v1/jobs"), 503)["type"].endswith("jobs-unavailable")
    assert f"format {FORMAT_VERSION + 1}" in caplog.text


@pytest.mark.parametrize("setting", [{"database_url": "mysql://me:secret@host/db"}, {"storage_url": "ftp://secret"}])
def test_unsupported_url_is_rejected_without_echoing_it(setting):
    with pytest.raises(ValidationError) as exception_info:
        Settings(**setting)
    assert "secret" not in str(exception_info.value)
