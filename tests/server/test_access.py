"""API keys, and the loopback restriction that applies without them."""

import os
import subprocess
import sys

import pytest

from testkit.clients import assert_problem, run_in_process

TABLE = {"observations": {"rows": [[1], [2]]}}


@pytest.fixture(scope="module")
def client_with_keys(compiled, tmp_path_factory):
    with run_in_process(data_dir=tmp_path_factory.mktemp("data"), api_keys="first-key, second-key") as client:
        yield client


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer first", "Basic first-key", "Bearer first-key, second-key"])
@pytest.mark.parametrize("path", ["/v1/measures", "/v1/jobs", "/metrics", "/static"])
def test_invalid_key_is_rejected(client_with_keys, header, path):
    response = client_with_keys.get(path, headers={"authorization": header} if header else {})
    assert assert_problem(response, 401)["type"] == "urn:ordina:problem:unauthorized"
    assert response.headers["www-authenticate"].startswith("Bearer")


def test_wrong_key_and_missing_key_are_distinguished(client_with_keys):
    missing, wrong = (client_with_keys.get("/v1/jobs", headers=entry) for entry in ({}, {"authorization": "Bearer x"}))
    assert missing.json()["detail"] != wrong.json()["detail"]
    assert ["invalid_token" in response.headers["www-authenticate"] for response in (missing, wrong)] == [False, True]


@pytest.mark.parametrize("header", ["Bearer first-key", "bearer second-key"])
def test_any_key_works_under_any_host_name(client_with_keys, header):
    assert client_with_keys.post(
        "/v1/distances", json=TABLE, headers={"authorization": header, "host": "maps.example"}
    ).is_success


@pytest.mark.parametrize("path", ["/", "/docs", "/openapi.json", "/healthz", "/readyz", "/static/swagger-ui.css"])
def test_probes_and_swagger_ui_need_no_key(client_with_keys, path):
    assert client_with_keys.get(path).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "127.0.0.1:8000", "origin": "http://127.0.0.1:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "maps.example"}, 403),
        ({"host": "localhost.maps.example"}, 403),
        ({"origin": "https://maps.example"}, 403),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_only_loopback_requests_are_accepted_without_keys(client, headers, status):
    assert client.post("/v1/distances", json=TABLE, headers=headers).status_code == status


def test_allow_anonymous_accepts_any_host(compiled, tmp_path):
    with run_in_process(data_dir=tmp_path, allow_anonymous=True) as client:
        assert client.post("/v1/distances", json=TABLE, headers={"host": "maps.example"}).is_success


@pytest.mark.parametrize(
    ("arguments", "variables", "setting_name"),
    [(["--host", "maps.invalid"], {}, "ORDINA_API_KEYS"), ([], {"ORDINA_MAX_ROWS": "many"}, "ORDINA_MAX_ROWS")],
)
def test_unsafe_or_invalid_setting_prevents_startup(arguments, variables, setting_name):
    command = [sys.executable, "-m", "ordina", "serve", *arguments]
    process = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=120)
    assert process.returncode == 1
    assert setting_name in process.stderr
    assert "Traceback" not in process.stderr
