"""The OpenAPI document is current, and the service conforms to it."""

import json
from pathlib import Path

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from ordina.analyses.catalog import ANALYSES
from testkit.clients import run_server

DOCUMENT = json.loads((Path(__file__).parents[2] / "openapi/openapi.json").read_text())
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
OPERATIONS = [
    (path, method)
    for path, methods in DOCUMENT["paths"].items()
    for method in methods
    if not path.endswith("/download")
]
SEEDED = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), phases=[Phase.generate])


@pytest.fixture(scope="module")
def server(compiled):
    with run_server("--no-worker") as server:
        yield server


@pytest.fixture(scope="module")
def schema():
    return schemathesis.openapi.from_dict(DOCUMENT)


def test_the_committed_document_is_current(client):
    assert client.get("/openapi.json").json() == DOCUMENT, "run `make generate`"


@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda analysis: analysis.name)
def test_each_example_runs_in_every_format(server, schema, analysis):
    for name in analysis.formats:
        operation = schema[analysis.path + ("" if name == "json" else "/download")]["POST"]
        case = operation.Case(body=analysis.example, media_type="application/json", query={"format": name})
        response = case.call_and_validate(base_url=str(server.base_url), checks=CHECKS)
        assert response.status_code == 200


@pytest.mark.parametrize(("path", "method"), OPERATIONS)
def test_generated_requests_get_only_documented_responses(server, schema, path, method):
    operation = schema[path][method]

    @settings(SEEDED, max_examples=12)
    @given(st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode))
    def check_case(case):
        case.headers.pop("Prefer", None)  # No worker would end the wait.
        case.call_and_validate(base_url=str(server.base_url), checks=CHECKS)

    check_case()


@pytest.mark.parametrize("analysis", [entry for entry in ANALYSES if entry.has_jobs], ids=lambda entry: entry.name)
def test_generated_options_on_a_valid_input(server, schema, analysis):
    """Fully generated bodies rarely pass input validation, so these keep the example's input."""
    options = DOCUMENT["components"]["schemas"][analysis.request.__name__]["properties"]
    choices = {}
    for name, option_schema in options.items():
        for branch in option_schema.get("anyOf", [option_schema]):
            values_by_type = {"boolean": [True, False], "integer": [0, 1, 2, 3, 7], "number": [0, 1e-3, 0.5, 1, 3]}
            if values := branch.get("enum") or values_by_type.get(branch.get("type")):
                choices[name] = values
    statuses = []

    @settings(SEEDED, max_examples=80)
    @given(st.lists(st.sampled_from([(name, value) for name in choices for value in choices[name]]), max_size=3))
    def check_case(changes):
        case = schema[analysis.path]["POST"].Case(body=analysis.example | dict(changes), media_type="application/json")
        statuses.append(case.call_and_validate(base_url=str(server.base_url), checks=CHECKS).status_code)

    check_case()
    assert set(statuses) == {200, 422}
