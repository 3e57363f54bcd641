"""Request bodies, response formats and problem documents."""

import csv
import gzip
import io
import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from ordina.io.writers import VALUES_PER_CHUNK
from ordina.server import monitors
from testkit.clients import assert_problem, get_first_error, run_in_process

TABLE = {"observations": {"rows": [[1, 2], [3, 5], [4, 1]]}}
CSV = {"content-type": "text/csv"}
JSON = {"content-type": "application/json"}


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        ("*/*", "application/json"),
        ("text/csv", "text/csv"),
        ("application/json;q=0.2, text/*;q=0.9", "text/csv"),
        ("text/html, */*; q=.2", "application/json"),
        ("*/*, application/x-npy", "application/x-npy"),
        ("application/octet-stream", "application/x-npy"),
    ],
)
def test_accept_selects_the_format(client, accept, expected):
    response = client.post("/v1/distances", json=TABLE, headers={"accept": accept})
    assert response.headers["content-type"].startswith(expected)


def test_streamed_matrix_is_equal_in_every_format(client):
    rows = np.random.default_rng(0).normal(size=(int(VALUES_PER_CHUNK**0.5) * 3, 2))
    json_text, csv_text, npy = (
        client.post(f"/v1/distances?format={name}", json={"observations": {"rows": rows.tolist()}})
        for name in ("json", "csv", "npy")
    )
    matrix = np.load(io.BytesIO(npy.content))
    assert "content-length" not in json_text.headers
    np.testing.assert_allclose(matrix, squareform(pdist(rows)), rtol=1e-13)
    assert json_text.json()["matrix"] == matrix.tolist()
    assert np.array_equal(np.loadtxt(io.StringIO(csv_text.text), delimiter=",", skiprows=1)[:, 1:], matrix)


def test_ids_stay_text_in_a_spreadsheet(client):
    ids = ["=1+1", " @cmd", "-2+3", "-7", 'a,"b"\n=c', "\t=x", "x;=y"]
    table = {"ids": ids, "rows": [[number] for number in range(len(ids))]}
    header, *lines = csv.reader(io.StringIO(client.post("/v1/distances?format=csv", json={"observations": table}).text))
    assert header[1:] == [line[0] for line in lines] == ["'=1+1", "' @cmd", "'-2+3", "-7", ids[4], "'\t=x", "x;=y"]


def test_other_formats_carry_the_warnings_in_a_header(client):
    response = client.post("/v1/distances?format=csv", json={"observations": {"rows": [[1, None], [None, 2]]}})
    assert response.headers["ordina-warnings"] == "unknown_pairs"
    assert response.text == "id,1,2\n1,0.0,\n2,,0.0\n"


@pytest.mark.parametrize(
    ("method", "path", "arguments", "status", "problem_type"),
    [
        ("POST", "/v1/distances", {"content": b"a,b", "headers": CSV}, 415, "unsupported-media-type"),
        ("POST", "/v1/stress", {"files": {"file": b"1"}}, 415, "unsupported-media-type"),
        ("POST", "/v1/distances", {"json": TABLE, "headers": {"accept": "image/png"}}, 406, "not-acceptable"),
        ("GET", "/v1/distances", {}, 405, "method-not-allowed"),
        ("GET", "/v2", {}, 404, "not-found"),
    ],
)
def test_protocol_error_returns_a_problem(client, method, path, arguments, status, problem_type):
    problem = assert_problem(client.request(method, path, **arguments), status)
    assert (problem["status"], problem["type"]) == (status, f"urn:ordina:problem:{problem_type}")


@pytest.mark.parametrize(
    ("path", "arguments", "field"),
    [
        ("/v1/distances?format=png", {"json": TABLE}, "format"),
        ("/v1/nmds?plot=map", {"json": TABLE}, "plot"),
        ("/v1/distances?metric=gower", {"json": TABLE}, "metric"),
        ("/v1/distances", {"json": TABLE | {"metrik": "gower"}}, "metrik"),
        ("/v1/distances", {"json": [1]}, "body"),
        ("/v1/distances", {"content": b'{"p": NaN}', "headers": JSON}, None),
        ("/v1/distances", {"content": b"\xff\xfe", "headers": JSON}, None),
        ("/v1/distances", {"content": b"[" * 100_000, "headers": JSON}, None),
        ("/v1/distances", {"content": b"x", "headers": {"content-type": "multipart/form-data"}}, None),
        ("/v1/distances", {"files": [("file", b"1"), ("file", b"2")]}, "file"),
    ],
)
def test_invalid_request_names_the_field(client, path, arguments, field):
    assert get_first_error(client.post(path, **arguments)).get("field") == field


def test_text_in_a_file_field_gets_a_curl_hint(client):
    assert "-F queries=@" in get_first_error(client.post_file("/v1/distances", b"1", queries="more.csv"))["message"]


def test_the_list_of_errors_is_capped(client):
    response = client.post("/v1/distances", json=TABLE | {f"{key}" * 500: 1 for key in range(1000)})
    assert len(assert_problem(response, 422)["errors"]) == 20
    assert len(response.content) < 5000


@pytest.mark.parametrize("is_chunked", [False, True])
def test_oversized_body_is_rejected(compiled, tmp_path, is_chunked):
    body = json.dumps(TABLE).encode().ljust(2000)
    with run_in_process(data_dir=tmp_path, max_body_bytes=1999) as client:
        response = client.post("/v1/distances", content=iter([body]) if is_chunked else body, headers=JSON)
        assert "ORDINA_MAX_BODY_BYTES" in assert_problem(response, 413)["detail"]
        assert client.post("/v1/distances", content=body[:-1], headers=JSON).is_success


@pytest.mark.parametrize(
    ("limit", "hint"),
    [
        ({"max_direct_seconds": 1e-3}, "/v1/nmds/jobs"),
        ({"max_pairs": 1000}, "ORDINA_MAX_PAIRS"),
        ({"max_memory_bytes": 10**6}, "ORDINA_MAX_MEMORY_BYTES"),
        ({"max_rows": 299}, "ORDINA_MAX_ROWS"),
    ],
)
def test_exceeded_limit_is_rejected_with_a_hint(compiled, tmp_path, limit, hint):
    with run_in_process(data_dir=tmp_path, **limit) as client:
        response = client.post("/v1/nmds", json={"observations": {"rows": [[row] for row in range(300)]}})
    problem = assert_problem(response, 422)
    assert problem["type"] == "urn:ordina:problem:past-limit"
    assert hint in problem["detail"]
    assert [problem["errors"][0]["limit"]] == list(limit)


def test_the_catalogue_lists_every_metric_that_a_request_takes(client):
    metric = client.get("/openapi.json").json()["components"]["schemas"]["NmdsRequest"]["properties"]["metric"]
    assert [measure["name"] for measure in client.get("/v1/measures").json()["measures"]] == metric["anyOf"][0]["enum"]


def test_repeated_accept_lines_are_combined_and_responses_vary_by_them(client):
    response = client.post("/v1/distances", json=TABLE, headers=[("accept", "image/png"), ("accept", "text/csv")])
    assert response.headers["content-type"].startswith("text/csv")
    assert response.headers["vary"] == client.post("/v1/distances", json=TABLE).headers["vary"] == "Accept"


@pytest.mark.parametrize(("path", "methods"), [("/v1/jobs/abc", {"GET", "DELETE"}), ("/v1/nmds", {"POST"})])
def test_allow_lists_every_method_of_the_path(client, path, methods):
    assert set(client.put(path).headers["allow"].split(", ")) - {"HEAD"} == methods


def test_empty_form_lacks_the_file(client):
    content, headers = b"--b--\r\n", {"content-type": "multipart/form-data; boundary=b"}
    assert get_first_error(client.post("/v1/distances", content=content, headers=headers))["field"] == "file"


def test_form_without_a_closing_boundary_is_rejected(client):
    request = client.build_request("POST", "/v1/distances", files={"file": b"1,2\n3,5", "metric": (None, "manhattan")})
    body, headers = request.read(), {"content-type": request.headers["content-type"]}
    assert client.post("/v1/distances", content=body, headers=headers).json()["matrix"][0][1] == 5
    assert_problem(client.post("/v1/distances", content=body[: body.rindex(b"\r\n--")], headers=headers), 422)


@pytest.mark.parametrize("arguments", [{"json": TABLE}, {"files": {"file": b"1,2\n3,5\n4,1"}}], ids=["json", "form"])
def test_gzip_body_equals_the_plain_body(client, arguments):
    request = client.build_request("POST", "/v1/distances", **arguments)
    body, headers = request.read(), {"content-type": request.headers["content-type"], "content-encoding": "gzip"}
    members = gzip.compress(body[:20]) + gzip.compress(body[20:])
    assert client.post("/v1/distances", content=members, headers=headers).json() == client.send(request).json()


@pytest.mark.parametrize(
    ("encoding", "content", "status"),
    [
        ("gzip", gzip.compress(json.dumps(TABLE).encode().ljust(2**20)), 200),
        ("gzip", gzip.compress(json.dumps(TABLE).encode().ljust(2**20 + 1)), 413),
        ("gzip", gzip.compress(json.dumps(TABLE).encode())[:-4], 422),
        ("gzip", json.dumps(TABLE).encode(), 422),
        ("br", b"", 415),
    ],
    ids=["at the limit", "over the limit", "truncated", "not gzip", "unknown encoding"],
)
def test_encoded_body_is_validated(compiled, tmp_path, encoding, content, status):
    with run_in_process(data_dir=tmp_path, max_body_bytes=2**20) as client:
        response = client.post("/v1/distances", content=content, headers=JSON | {"content-encoding": encoding})
    assert response.status_code == status


def test_call_that_blocks_the_event_loop_is_restarted_in_a_thread(client, monkeypatch):
    body = {"observations": {"rows": [[1], [2], [4]]}, "layout": "condensed"}
    monkeypatch.setattr(monitors, "INLINE_TIMEOUT_SECONDS", -1)
    assert client.post_json("/v1/distances", **body)["condensed"] == [1, 3, 2]
