"""Stored data sets: their use in analyses, their rows, and their deletion."""

import csv
import io

import pytest

from ordina.analyses.catalog import ANALYSES
from ordina.analyses.inputs.rows import INPUT_FIELDS
from testkit.clients import assert_problem, get_first_error, run_in_process
from testkit.fleet import run_worker
from tests.conftest import EXAMPLES
from tests.jobs.helpers import MODEL_CASES, SMALL_BODY, create_dataset, submit_job, wait_for_job

MEADOWS, ENVIRONMENT = (EXAMPLES / "meadows.csv").read_bytes(), (EXAMPLES / "meadows_env.csv").read_bytes()
MEADOW_FILES = {"file": ("meadows.csv", MEADOWS), "metadata": ENVIRONMENT}
DATASET_ANALYSES = {analysis.name: analysis for analysis in ANALYSES if analysis.takes_files}


def split_body(body):
    """Return the fields that a data set stores, and the others."""
    inputs = {name: body[name] for name in (*INPUT_FIELDS, "metadata") if name in body}
    return inputs, {name: value for name, value in body.items() if name not in inputs}


def post_form(client, route, files=(), **fields):
    """Send a multipart form, even if it has no file."""
    return client.post(route, files={name: (None, value) for name, value in fields.items()} | dict(files))


@pytest.mark.parametrize(
    ("route", "body"),
    [(analysis.path, analysis.example) for analysis in DATASET_ANALYSES.values()]
    + [(case.route, case.body | {"queries": case.queries}) for case in MODEL_CASES.values()],
    ids=[*DATASET_ANALYSES, *MODEL_CASES],
)
def test_json_dataset_gives_the_result_of_the_inline_input(client, route, body):
    inputs, options = split_body(body)
    dataset_id, expected = create_dataset(client, json=inputs)["id"], client.post_json(route, **body)
    for _ in range(2):  # From the store, and from the cache.
        assert client.post_json(route, dataset=dataset_id, **options) == expected


@pytest.mark.parametrize(
    ("route", "options"),
    [
        ("/v1/nmds", {"metric": "bray_curtis", "group": "grazing"}),
        ("/v1/permanova", {"metric": "bray_curtis", "group": "grazing"}),
        ("/v1/clusters", {"exclude": "sedge"}),
        ("/v1/distances", {"where": "moisture > 20"}),
    ],
)
def test_file_dataset_gives_the_result_of_the_upload(client, route, options):
    dataset_id = create_dataset(client, files=MEADOW_FILES)["id"]
    expected = client.post(route, files=MEADOW_FILES, data=options).raise_for_status().json()
    assert post_form(client, route, dataset=dataset_id, **options).json() == expected
    # The resolved options include those for reading the files.
    assert client.post_json(route, dataset=dataset_id, **expected["options"]) == expected


@pytest.mark.parametrize(
    ("name", "options"), [("survey.csv", {}), ("drinks.csv", {"input": "ranks"}), ("meadows.csv", {"id_column": "id"})]
)
def test_description_has_what_inspect_returns(client, name, options):
    form = {"files": {"file": (name, (EXAMPLES / name).read_bytes())}, "data": options}
    response = client.post("/v1/datasets", **form)
    dataset = response.json()
    assert dataset.items() >= client.post("/v1/inspect", **form).json().items()
    assert (dataset["name"], dataset["input"]) == (name, options.get("input", "observations"))
    assert client.get(response.headers["location"]).json() == dataset


@pytest.mark.parametrize("is_json", [False, True])
def test_stored_selection_is_a_default_that_a_request_can_override(client, is_json):
    observations = {"rows": [[0, 0, 0], [3, 4, 12]], "columns": ["x", "y", "z"]}
    options = {"exclude": ["z"], "metric": "manhattan"}  # The metric affects only the inspection.
    form = {"files": {"file": b"x,y,z\n0,0,0\n3,4,12\n"}, "data": options}
    dataset_id = create_dataset(client, **{"json": {"observations": observations, **options}} if is_json else form)[
        "id"
    ]
    assert client.post_json("/v1/distances", dataset=dataset_id)["matrix"][0] == [0, 5]
    assert client.post_json("/v1/distances", dataset=dataset_id, exclude=None)["matrix"][0] == [0, 13]
    assert client.get(f"/v1/datasets/{dataset_id}/rows").json()["rows"] == observations["rows"]


def test_suggestion_resolves_a_problem_of_a_stored_file(client):
    content = b"id,a,b\n" + b"".join(
        b"r%d,%d,%d\n" % (i, i % 5 + 1, 99 if i % 9 == 0 else i % 4 + 1) for i in range(40)
    )
    dataset_id = create_dataset(client, files={"file": content})["id"]
    options = client.post_invalid("/v1/distances", dataset=dataset_id)["suggestions"][0]["options"]
    assert client.post_json("/v1/distances", dataset=dataset_id, **options)["matrix"]


@pytest.mark.parametrize("is_json", [False, True])
def test_queries_file_applies_to_a_dataset(client, is_json):
    inputs = {"json": {"observations": {"rows": [[0, 0], [3, 0]], "columns": ["x", "y"]}}}
    dataset_id = create_dataset(client, **inputs if is_json else {"files": {"file": b"x,y\n0,0\n3,0\n"}})["id"]
    response = post_form(client, "/v1/distances", {"queries": b"y,x\n4,3\n"}, dataset=dataset_id)
    assert response.json()["matrix"] == [[5, 4]]


def test_rows_are_paged_and_joined_to_metadata_by_id(client):
    header, *lines = ENVIRONMENT.splitlines()
    files = MEADOW_FILES | {"metadata": b"\n".join([header, *lines[::-1]])}
    dataset = create_dataset(client, files=files, data={"name": "Meadows"})
    assert dataset["name"] == "Meadows"
    cells, path = [], f"/v1/datasets/{dataset['id']}/rows?limit=10&columns=grazing&columns=rush&columns=moisture"
    while path:
        page = client.get(path).json()
        cells, path = cells + list(zip(page["ids"], page["rows"], strict=True)), page["next"]
    tables = [csv.DictReader(io.StringIO(content.decode())) for content in (MEADOWS, ENVIRONMENT)]
    assert cells == [
        (row["id"], [site["grazing"], int(row["rush"]), float(site["moisture"])])
        for row, site in zip(*tables, strict=True)
    ]
    assert [column["source"] for column in page["columns"]] == ["metadata", "input", "metadata"]
    assert get_first_error(client.get(f"/v1/datasets/{dataset['id']}/rows?columns=none"))["field"] == "columns"


def test_rows_include_columns_that_analyses_ignore(client):
    lines = [f"r{index},Person {index},2024-03-{index + 1:02},{index % 7}" for index in range(25)]
    files = {"file": "\n".join(["id,name,date,score", *lines]).encode()}
    dataset = create_dataset(client, files=files, data={"columns": '[{"name": "name", "type": "ignore"}]'})
    page = client.get(f"/v1/datasets/{dataset['id']}/rows?offset=3&limit=1").json()
    assert page["rows"] == [["Person 3", "2024-03-04", 3]]


def test_rows_of_a_matrix_have_its_metadata_with_null_for_missing_cells(client):
    metadata = {"ids": ["c", "a", "b"], "rows": [[99], [7], [None]], "columns": [{"name": "depth", "missing": [99]}]}
    inputs = {"dissimilarities": {"condensed": [1, 2, 3], "ids": ["a", "b", "c"]}, "metadata": metadata}
    page = client.get(f"/v1/datasets/{create_dataset(client, json=inputs)['id']}/rows").json()
    assert (page["ids"], page["rows"], page["next"]) == (["a", "b", "c"], [[7], [None], [None]], None)


def test_invalid_requests_name_their_field(client):
    dataset_id = create_dataset(client, json={"dissimilarities": {"condensed": [1, 2, 3]}})["id"]
    for route, body in [
        ("/v1/nmds", {"dataset": dataset_id, **SMALL_BODY}),
        ("/v1/nmds", {"dataset": 5}),
        ("/v1/distances", {"dataset": dataset_id}),
    ]:
        assert client.post_invalid(route, **body)["field"] == "dataset"
    assert get_first_error(client.post_file("/v1/nmds", MEADOWS, dataset=dataset_id))["field"] == "dataset"
    assert assert_problem(client.post("/v1/nmds", json={"dataset": "0" * 32}), 404)["type"].endswith(
        "dataset-not-found"
    )
    assert_problem(client.get(f"/v1/models/{dataset_id}"), 404)
    assert client.post_invalid("/v1/datasets", observations={"rows": [[1, 2], [3]]})["row"] == "2"


def test_queued_job_and_model_survive_deletion_of_their_dataset(any_store):
    options = {"metric": "bray_curtis", "group": "grazing"}
    queries = {"files": {"queries": b"\n".join(MEADOWS.splitlines()[:3])}}
    with run_in_process(**any_store) as server, run_in_process(**any_store) as other_server:
        body = options | {"dataset": create_dataset(server, files=MEADOW_FILES)["id"]}
        expected = other_server.post_json("/v1/nmds", **body, save_model=True)
        path = submit_job(server, body, **{"Idempotency-Key": "key"})
        assert server.delete(f"/v1/datasets/{body['dataset']}").status_code == 204
        assert_problem(other_server.post("/v1/nmds", json=body), 404)
        assert submit_job(server, body, **{"Idempotency-Key": "key"}) == path
        server.post(f"/v1/models/{expected.pop('model_id')}/predict", **queries).raise_for_status()
        with run_worker(**any_store):
            assert wait_for_job(server, path)["status"] == "succeeded"
        assert server.get(f"{path}/result").json() == expected
