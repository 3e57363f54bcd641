"""What data sets and models share: listing, the quota, atomic creation and the cache."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ordina.server.admission import AdmissionMiddleware
from ordina.storage.tables import resources
from testkit.clients import assert_problem, run_in_process
from testkit.fleet import get_environment
from testkit.workloads import generate_noise
from tests.jobs.helpers import SMALL_BODY, create_dataset, execute_operation, execute_statement

# Creates a resource, and kills itself after writing its first document.
KILLED_WRITER_SCRIPT = """
import os, signal
from ordina.jobs.store import JobStore
from ordina.server.settings import Settings
from ordina.storage.owners import ANONYMOUS_OWNER
from ordina.storage.resources import ResourceContent

store = JobStore(Settings()).resources
save_chunks = store.objects.save_chunks

def save_and_exit(key, chunks):
    save_chunks(key, chunks)
    os.kill(os.getpid(), signal.SIGKILL)

store.objects.save_chunks = save_and_exit
store.create_resource("dataset", ANONYMOUS_OWNER, ResourceContent({}, {"description": {}, "state": {}}))
"""


def count_objects(server):
    return execute_operation(server, lambda store: len(store.resources.objects.backend.list("resources").collect()))


def get_cache(server):
    (middleware,) = (entry for entry in server.app.user_middleware if entry.cls is AdmissionMiddleware)
    return middleware.args[0].cache


def test_pages_list_each_dataset_once_and_no_model(any_store):
    with run_in_process(**any_store) as server:
        dataset_ids = [create_dataset(server, json=SMALL_BODY)["id"] for _ in range(5)]
        server.post_json("/v1/neighbors", **SMALL_BODY, save_model=True)
        listed_ids, path = [], "/v1/datasets?limit=2"
        while path:
            page = server.get(path).json()
            listed_ids, path = listed_ids + [dataset["id"] for dataset in page["datasets"]], page["next"]
        assert listed_ids == dataset_ids[::-1]


def test_quota_holds_under_concurrent_writes_and_deletion_frees_it(any_store):
    with run_in_process(**any_store) as server:
        first_dataset = create_dataset(server, json=SMALL_BODY)
    with run_in_process(max_stored_bytes=3 * first_dataset["byte_count"], **any_store) as server:
        with ThreadPoolExecutor(6) as executor:
            responses = list(executor.map(lambda _: server.post("/v1/datasets", json=SMALL_BODY), range(6)))
        assert sorted(response.status_code for response in responses) == [201, 201, 409, 409, 409, 409]
        assert count_objects(server) == 3 * 2
        for route in ("/v1/nmds", "/v1/nmds/jobs"):
            problem = assert_problem(server.post(route, json=SMALL_BODY | {"save_model": True}), 409)
            assert problem["type"].endswith("quota-exceeded")
        server.delete(f"/v1/datasets/{first_dataset['id']}")
        assert count_objects(server) == 2 * 2
        create_dataset(server, json=SMALL_BODY)


def test_each_key_has_its_own_quota(local_store):
    with run_in_process(api_keys="first,second", max_stored_resources=1, **local_store) as server:
        statuses = [
            server.post("/v1/datasets", json=SMALL_BODY, headers={"Authorization": f"Bearer {key}"}).status_code
            for key in ("first", "first", "second")
        ]
    assert statuses == [201, 409, 201]


def test_killed_write_leaves_nothing_visible_and_is_collected(any_store):
    with run_in_process(**any_store) as server:
        kept_dataset = create_dataset(server, json=SMALL_BODY)
        command = [sys.executable, "-c", KILLED_WRITER_SCRIPT]
        assert subprocess.run(command, env=get_environment(any_store)).returncode == -9
        assert [dataset["id"] for dataset in server.get("/v1/datasets").json()["datasets"]] == [kept_dataset["id"]]
        assert count_objects(server) == 3
        execute_statement(server, resources.update().where(resources.c.kind.is_(None)).values(expires_at=0))
        execute_operation(server, lambda store: store.collect_garbage())
        assert (count_objects(server), len(execute_statement(server, resources.select()))) == (2, 1)
        server.post_json("/v1/distances", dataset=kept_dataset["id"])


@pytest.mark.parametrize("max_cache_bytes", [0, 3_000_000])
def test_cache_evicts_the_least_recently_used_model_and_results_are_unchanged(local_store, max_cache_bytes):
    tables = [generate_noise(2000, seed, 16).tolist() for seed in range(3)]  # Each takes over 1 MB as a model.
    with run_in_process(max_cache_bytes=max_cache_bytes, **local_store) as server:
        bodies = [{"observations": {"rows": rows}, "queries": {"rows": rows[:1]}} for rows in tables]
        results = [server.post_json("/v1/neighbors", **body, save_model=True) for body in bodies]
        for index in (0, 1, 0, 2):
            route = f"/v1/models/{results[index]['model_id']}/predict"
            assert server.post_json(route, queries=bodies[index]["queries"])["neighbors"] == results[index]["neighbors"]
        cache = get_cache(server)
        is_cached = [cache.get_entry((result["model_id"], "model")) is not None for result in results]
        assert is_cached == ([True, False, True] if max_cache_bytes else [False] * 3)
        assert cache.byte_count <= max_cache_bytes


def test_cache_yields_its_memory_to_a_request(local_store):
    with run_in_process(max_memory_bytes=2**24, **local_store) as server:
        body = {"observations": {"rows": generate_noise(8000, 0, 12).round(1).tolist()}}
        queries = {"rows": body["observations"]["rows"][:1]}
        model_id = server.post_json("/v1/neighbors", **body, queries=queries, save_model=True)["model_id"]
        server.post_json(f"/v1/models/{model_id}/predict", queries=queries)
        assert get_cache(server).byte_count > 2**21
        # The condensed matrix of 1,950 rows takes 14.5 of the 16 MiB.
        body = {"observations": {"rows": generate_noise(1950, 0, 1).round(1).tolist()}, "layout": "condensed"}
        server.post("/v1/distances?format=npy", json=body).raise_for_status()
        assert get_cache(server).byte_count == 0
