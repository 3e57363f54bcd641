"""The HTTP client, against a real server and against scripted failures."""

import httpx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ordina
from ordina.analyses.catalog import ANALYSES
from ordina.io.writers import encode_json
from testkit.clients import run_server
from tests.conftest import EXAMPLES

pytestmark = pytest.mark.filterwarnings("ignore::ordina.ResultWarning")

API_KEY = "client-key-0123456789"
ROWS = np.random.default_rng(0).normal(size=(40, 3))


@pytest.fixture(scope="module")
def server_url(compiled):
    with run_server(api_keys=API_KEY, max_direct_seconds=2) as server:
        yield str(server.base_url)


class RecordingTransport(httpx.HTTPTransport):
    """Records requests. `replace_response` may return a response, or raise, after the server has answered."""

    def __init__(self, replace_response=lambda request_count: None):
        super().__init__()
        self.requests, self.replace_response = [], replace_response

    def handle_request(self, request):
        self.requests.append(request)
        response = super().handle_request(request)
        response.read()
        return self.replace_response(len(self.requests)) or response


@pytest.fixture
def remote(server_url):
    with ordina.Client(server_url, API_KEY, trust_env=False) as client:
        yield client


@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda analysis: analysis.name)
def test_method_equals_the_function(remote, analysis):
    actual, expected = (getattr(target, analysis.function_name)(**analysis.example) for target in (remote, ordina))
    assert type(actual) is type(expected)
    assert encode_json(dict(actual)) == encode_json(dict(expected))


def test_job_result_plots_and_is_deleted(remote):
    result = remote.fit_nmds(ROWS, use_job=True)
    assert_array_equal(result.coordinates, ordina.fit_nmds(ROWS).coordinates)
    assert result.plot("shepard").axes
    assert remote._http.get("/v1/jobs").json()["jobs"] == []


def test_call_too_slow_for_a_direct_request_becomes_a_job(compiled):
    transport, rows = RecordingTransport(), np.random.default_rng(1).normal(size=(400, 3))
    with (
        run_server(max_direct_seconds=1e-4) as server,
        ordina.Client(str(server.base_url), transport=transport) as client,
    ):
        assert client.fit_nmds(rows).stress == ordina.fit_nmds(rows).stress
    assert [request.url.path for request in transport.requests[:2]] == ["/v1/nmds", "/v1/nmds/jobs"]
    assert b"\x93NUMPY" in transport.requests[0].read()


@pytest.mark.parametrize("is_connection_lost", [False, True])
def test_retried_submission_creates_one_job(server_url, is_connection_lost):
    def fail_first_response(request_count):
        if request_count == 1 and is_connection_lost:
            raise httpx.ReadError("The response was lost.")
        return httpx.Response(503, headers={"Retry-After": "0"}) if request_count == 1 else None

    transport = RecordingTransport(fail_first_response)
    with ordina.Client(server_url, API_KEY, transport=transport) as client:
        assert client.compute_distances([[0, 0], [3, 4]], use_job=True).matrix[0, 1] == 5
        assert client._http.get("/v1/jobs").json()["jobs"] == []
    first, second = transport.requests[:2]
    assert first.headers["Idempotency-Key"] == second.headers["Idempotency-Key"]


def test_retries_are_bounded(server_url):
    transport = RecordingTransport(lambda _: httpx.Response(503, headers={"Retry-After": "0"}))
    client = ordina.Client(server_url, API_KEY, max_retries=2, transport=transport)
    with client, pytest.raises(ordina.ServiceError) as caught:
        client.compute_distances(ROWS)
    assert (caught.value.status, len(transport.requests)) == (503, 3)


def test_errors_match_the_functions(remote, server_url):
    errors = []
    for target in (remote, ordina):
        with pytest.raises(ordina.InputError) as caught:
            target.compute_distances([[1, -2], [3, 4]], metric="bray_curtis")
        errors.append(caught.value.errors)
    assert errors[0] == errors[1]
    with (
        ordina.Client(server_url, "another-key", trust_env=False) as client,
        pytest.raises(ordina.ServiceError) as caught,
    ):
        client.compute_distances(ROWS)
    assert caught.value.type == "urn:ordina:problem:unauthorized"


def test_dataset_and_model_lifecycle(remote):
    dataset_id = remote.create_dataset(EXAMPLES / "meadows.csv", metadata=EXAMPLES / "meadows_env.csv")
    result = remote.fit_nmds(dataset=dataset_id, metric="bray_curtis", group="grazing", save_model=True)
    remote.delete_dataset(dataset_id)
    local_model = ordina.fit_nmds(EXAMPLES / "meadows.csv", metric="bray_curtis").model
    predictions = [model.predict(EXAMPLES / "meadows.csv") for model in (result.model, local_model)]
    assert_allclose(*(prediction.query_coordinates for prediction in predictions))
    result.model.delete()
    with pytest.raises(ordina.ServiceError) as caught:
        remote.get_model(result.model_id).predict(EXAMPLES / "meadows.csv")
    assert caught.value.status == 404
