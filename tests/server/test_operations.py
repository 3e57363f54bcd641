"""Logs, metrics, prefixes and shutdown, most of them on a real server."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from ordina.server import direct_calls
from testkit.clients import assert_problem, find_free_port, run_in_process, run_server, wait_until
from testkit.workloads import generate_noise

TABLE = {"observations": {"rows": [[1], [2]]}}
KEY = {"authorization": "Bearer secret-key"}


def create_slow_request(start_count):
    return {"observations": {"rows": generate_noise(3000, 0).tolist()}, "random_starts": start_count}


def test_logs_are_json_with_request_ids_and_hold_no_keys_or_data(compiled):
    with run_server("--no-worker", api_keys="secret-key") as server:
        invalid_body = {"observations": {"ids": ["secret-id", "secret-id"], "rows": [[1], [2]]}}
        with_id = server.post(
            "/v1/distances?format=secret", json=invalid_body, headers=KEY | {"x-request-id": "trace-7"}
        )
        without_id = server.get("/v1/jobs/secret", headers=KEY | {"x-request-id": "two words"})
        server.post(
            "/v1/distances",
            content=b"--secret\r\nsecret",
            headers=KEY | {"content-type": "multipart/form-data; boundary=b"},
        )
        metrics = server.get("/metrics", headers=KEY).text
        log = server.read_log()
    lines = {line.get("request_id"): line for line in map(json.loads, log.splitlines())}
    assert with_id.headers["x-request-id"] == "trace-7"
    assert (lines["trace-7"]["route"], lines["trace-7"]["status"]) == ("/v1/distances", 422)
    assert lines[without_id.headers["x-request-id"]]["route"] == "/v1/jobs/{id}"
    assert 'ordina_request_seconds_count{method="POST",route="/v1/distances",status="422"} 2' in metrics
    assert "secret" not in log + metrics


def test_internal_error_returns_a_problem_without_its_message(client, monkeypatch):
    monkeypatch.setattr(direct_calls, "render_response", lambda *_: {}["private"])
    response = client.post("/v1/distances", json=TABLE)
    assert response.headers["x-request-id"] in assert_problem(response, 500)["detail"]
    assert "private" not in response.text


@pytest.mark.parametrize("prefix", ["", "/maps"], ids=["stripped by the proxy", "passed on"])
def test_a_path_prefix(compiled, tmp_path, prefix):
    with run_in_process(data_dir=tmp_path, root_path="/maps/") as client:
        assert "page/scripts/main.js" in client.get(f"{prefix}/").text
        assert client.get(f"{prefix}/static/swagger-ui.css").is_success
        assert client.get(f"{prefix}/openapi.json").json()["servers"] == [{"url": "/maps"}]
        assert client.post(f"{prefix}/v1/distances/jobs", json=TABLE).headers["location"].startswith("/maps/v1/jobs/")


def test_direct_call_is_cancelled_on_disconnect(compiled):
    with run_server("--no-worker", max_direct_seconds=10**6) as server:
        with pytest.raises(httpx.ReadTimeout):
            server.post("/v1/nmds", json=create_slow_request(10_000) | {"scree_dimensions": 10}, timeout=1)
        wait_until(lambda: '"route":"/v1/nmds","status":499' in server.read_log(), 20)


def test_shutdown_drains_running_calls(compiled):
    with run_server("--no-worker", shutdown_seconds=200) as server, ThreadPoolExecutor() as pool:
        call = pool.submit(server.post_json, "/v1/nmds", **create_slow_request(300))
        wait_until(lambda: "ordina_requests_in_flight 2" in server.get("/metrics").text)
        server.process.terminate()
        assert len(call.result()["coordinates"]) == 3000
        assert server.process.wait(60) == 0
        assert '"level":"error"' not in server.read_log()


def test_shutdown_answers_calls_that_outlast_the_drain_with_a_problem(compiled):
    with run_server(shutdown_seconds=0.2, max_direct_seconds=10**6) as server, ThreadPoolExecutor() as pool:
        call = pool.submit(server.post, "/v1/nmds", json=create_slow_request(10_000) | {"scree_dimensions": 10})
        wait_until(lambda: "ordina_requests_in_flight 2" in server.get("/metrics").text)
        server.process.terminate()
        assert assert_problem(call.result(), 503)["type"] == "urn:ordina:problem:shutting-down"
        assert server.process.wait(60) == 0


def test_library_warnings_and_uncaught_errors_are_logged_as_json_without_their_text():
    program = """
import logging, threading, warnings
from ordina.jobs.logs import configure_logging
configure_logging("info")
warnings.warn("secret")
logging.getLogger("matplotlib").warning("Glyph %s is missing", "secret")
threading.Thread(target=lambda: {}["secret"]).start()
"""
    log = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stderr
    assert [json.loads(line)["level"] for line in log.splitlines()] == ["warning", "warning", "error"]
    assert "secret" not in log


def test_failed_startup_exits_with_status_1(compiled, tmp_path):
    command = [sys.executable, "-m", "ordina", "serve", "--port", str(find_free_port())]
    variables = {"ORDINA_DATA_DIR": str(tmp_path), "ORDINA_DATABASE_URL": "postgresql://127.0.0.1:no-number/jobs"}
    process = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=120)
    assert process.returncode == 1
    assert "could not start" in process.stderr
