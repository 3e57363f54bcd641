"""Stored models: saving, prediction, ownership and deletion."""

import numpy as np
import pytest

from ordina.analyses.catalog import ANALYSES
from ordina.schemas.predictions import PredictResult
from testkit.clients import assert_problem, get_first_error, run_in_process
from testkit.fleet import run_worker
from tests.conftest import EXAMPLES
from tests.jobs.helpers import MODEL_CASES, submit_job, wait_for_job

NUMERIC_BODY = MODEL_CASES["nmds-table"].body
NUMERIC_QUERIES = MODEL_CASES["nmds-table"].queries


def save_model(server, route="/v1/nmds", body=NUMERIC_BODY):
    """Return the path of the new model."""
    return f"/v1/models/{server.post_json(route, **body, save_model=True)['model_id']}"


def get_query_fields(prediction):
    return {name: value for name, value in prediction.items() if name not in ("options", "warnings")}


def test_cases_cover_every_analysis_that_predicts():
    assert {case.route for case in MODEL_CASES.values()} == {entry.path for entry in ANALYSES if entry.plan_prediction}


@pytest.mark.parametrize("case", MODEL_CASES.values(), ids=MODEL_CASES)
def test_prediction_equals_direct_queries_and_ignores_other_queries(client, case):
    expected = client.post_json(case.route, **case.body, queries=case.queries)
    path = save_model(client, case.route, case.body)
    prediction = client.post_json(f"{path}/predict", queries=case.queries)
    assert prediction.keys() <= PredictResult.__required_keys__ | PredictResult.__optional_keys__
    fields = get_query_fields(prediction)
    assert len(fields) > 1
    assert fields == {name: expected[name] for name in fields}
    last_query = {name: values[-1:] for name, values in case.queries.items()}
    last_prediction = get_query_fields(client.post_json(f"{path}/predict", queries=last_query))
    for name, values in fields.items():
        if np.array(values).dtype.kind == "f":  # BLAS rounds a single row differently.
            np.testing.assert_allclose(last_prediction[name], values[-1:], rtol=1e-12)
        else:
            assert last_prediction[name] == values[-1:]


def test_save_model_changes_nothing_else_in_the_result(client):
    response = client.post("/v1/nmds", json=NUMERIC_BODY | {"save_model": True})
    result = response.json()
    assert result.pop("model_id") == response.headers["ordina-model-id"]
    assert result == client.post_json("/v1/nmds", **NUMERIC_BODY, save_model=False)


@pytest.mark.parametrize("query", ["format=png&plot=scree", "format=csv&table=scree"])
def test_call_whose_output_is_rejected_stores_no_model(local_store, query):
    with run_in_process(**local_store) as server:
        assert_problem(server.post(f"/v1/nmds?{query}", json=NUMERIC_BODY | {"save_model": True}), 422)
        assert server.get("/v1/models").json()["models"] == []


def test_description_gives_options_and_query_columns(client):
    case = MODEL_CASES["nmds-mixed"]
    result = client.post_json(case.route, **case.body, save_model=True)
    model = client.get(f"/v1/models/{result['model_id']}").json()
    assert (model["analysis"], model["row_count"], model["options"]) == ("nmds", len(result["ids"]), result["options"])
    assert model["columns"] == result["columns"]


@pytest.mark.parametrize("name", ["nmds-table", "clusters-mixed", "neighbors-table"])
def test_prediction_as_csv_has_the_query_lines_of_the_direct_call(client, name):
    route, body, queries = MODEL_CASES[name]
    header, *lines = client.post(f"{route}?format=csv", json=body | {"queries": queries}).text.splitlines()
    query_lines = [line for line in lines if line.partition(",")[0] in queries["ids"]]
    response = client.post(f"{save_model(client, route, body)}/predict?format=csv", json={"queries": queries})
    assert query_lines
    assert response.text.splitlines() == [header, *query_lines]


def test_query_columns_are_matched_by_name(client):
    case = MODEL_CASES["nmds-mixed"]
    route = f"{save_model(client, case.route, case.body)}/predict"
    expected = client.post_json(route, queries={"rows": [[2.5, "red", "mid"]]})
    record = {"grade": "mid", "size": 2.5, "colour": "red"}
    assert client.post_json(route, queries={"rows": [record]}) == expected
    assert client.post_invalid(route, queries={"rows": [record | {"colour": "violet"}]})["column"] == "colour"
    assert client.post_invalid(route, queries={"rows": [{"grade": "mid", "size": 2.5}]})["column"] == "colour"


@pytest.mark.parametrize(("name", "options"), [("survey.csv", {}), ("drinks.csv", {"input": "ranks"})])
def test_query_file_is_read_as_with_the_main_file(client, name, options):
    content = (EXAMPLES / name).read_bytes()
    queries = {"queries": b"\n".join(content.splitlines()[:4])}
    expected = client.post_file("/v1/neighbors", content, queries, save_model="true", **options).json()
    prediction = client.post(f"/v1/models/{expected['model_id']}/predict", files=queries).json()
    fields = get_query_fields(prediction)
    assert fields == {name: expected[name] for name in ("query_ids", "ids", "neighbors", "distances")}


def test_query_file_applies_to_a_model_fitted_from_json(client):
    case = MODEL_CASES["nmds-mixed"]
    route = f"{save_model(client, case.route, case.body)}/predict"
    prediction = client.post(route, files={"queries": b"id;grade;colour;size\nq;mid;red;2,5\n"}).json()
    assert prediction == client.post_json(route, queries={"ids": ["q"], "rows": [[2.5, "red", "mid"]]})
    assert get_first_error(client.post(route, files={"queries": b"id,grade,size\nq,mid,2\n"}))["column"] == "colour"
    assert get_first_error(client.post(route, files={"file": b"size\n2\n"}))["field"] == "file"


def test_invalid_options_name_their_field(client):
    assert client.post_invalid("/v1/nmds", **NUMERIC_BODY, save_model="yes")["field"] == "save_model"
    assert client.post_invalid("/v1/distances", **NUMERIC_BODY, save_model=True)["field"] == "save_model"
    assert get_first_error(client.post(f"{save_model(client)}/predict", json={}))["field"] == "queries"
    for model_id in ("0" * 32, "%00"):
        problem = assert_problem(client.post(f"/v1/models/{model_id}/predict", json={"queries": NUMERIC_QUERIES}), 404)
        assert problem["type"].endswith("model-not-found")


def test_job_saves_model_that_outlives_the_job_unless_quota_is_exceeded(any_store):
    body = NUMERIC_BODY | {"save_model": True}
    with run_in_process(**any_store) as server:
        paths = [submit_job(server, body), submit_job(server, body)]
        with run_worker(max_stored_resources=1, **any_store):
            jobs = [wait_for_job(server, path) for path in paths]
        assert jobs[0]["status"] == "succeeded"
        assert jobs[1]["error"]["type"].endswith("quota-exceeded")
        model_id = server.get(f"{paths[0]}/result").json()["model_id"]
        server.delete(paths[0])
        assert [model["id"] for model in server.get("/v1/models").json()["models"]] == [model_id]
        prediction = server.post_json(f"/v1/models/{model_id}/predict", queries=NUMERIC_QUERIES)
        expected = server.post_json("/v1/nmds", **NUMERIC_BODY, queries=NUMERIC_QUERIES)
        assert prediction["query_coordinates"] == expected["query_coordinates"]


def test_deletion_takes_effect_on_a_server_that_has_cached_the_model(any_store):
    with run_in_process(**any_store) as server, run_in_process(**any_store) as other_server:
        path = save_model(server)
        other_server.post_json(f"{path}/predict", queries=NUMERIC_QUERIES)
        assert server.delete(path).status_code == 204
        assert_problem(other_server.post(f"{path}/predict", json={"queries": NUMERIC_QUERIES}), 404)
        assert_problem(other_server.delete(path), 404)


def test_cached_model_is_private_to_its_key_group(local_store):
    with run_in_process(api_keys="first,second,other", key_groups="first second", **local_store) as server:
        server.headers["Authorization"] = "Bearer first"
        path = save_model(server)
        server.headers["Authorization"] = "Bearer second"
        server.post_json(f"{path}/predict", queries=NUMERIC_QUERIES)
        server.headers["Authorization"] = "Bearer other"
        assert_problem(server.post(f"{path}/predict", json={"queries": NUMERIC_QUERIES}), 404)
        for method in ("GET", "DELETE"):
            assert_problem(server.request(method, path), 404)
        assert server.get("/v1/models").json() == {"models": [], "next": None}
