"""Construction of files, and application of suggestions as a client would do it."""

import csv
import io
import json

from testkit.clients import assert_problem

DISTANCES = "/v1/distances"


def format_csv(header, rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def format_columns(**columns):
    """A file with the ids r0, r1, … and the given columns."""
    rows = zip(*columns.values(), strict=True)
    return format_csv(["id", *columns], [[f"r{index}", *row] for index, row in enumerate(rows)])


def post_form(client, content, route=DISTANCES, files=None, **options):
    fields = {name: json.dumps(value) if isinstance(value, list) else value for name, value in options.items()}
    files = {
        name: file.encode() if isinstance(file, str) else file
        for name, file in {"file": content, **(files or {})}.items()
    }
    return client.post(route, files=files, data=fields)


def get_result(client, content, route=DISTANCES, files=None, **options):
    response = post_form(client, content, route, files, **options)
    assert response.status_code == 200, response.text[:1000]
    return response.json()


def get_problems(client, content, route=DISTANCES, files=None, **options):
    return assert_problem(post_form(client, content, route, files, **options), 422)["errors"]


def get_distances(client, content, route=DISTANCES, files=None, **options):
    return get_result(client, content, route, files, layout="condensed", **options)["condensed"]


def merge_first_suggestions(problems):
    """Merge lists by union and declarations by name, independently of the service's own merging."""
    merged = {}
    for problem in problems:
        for name, value in problem["suggestions"][0]["options"].items():
            if isinstance(value, list) and isinstance(value[0], dict):
                specs = {spec["name"]: spec for spec in merged.get(name, [])}
                merged[name] = list(
                    (specs | {spec["name"]: specs.get(spec["name"], {}) | spec for spec in value}).values()
                )
            elif isinstance(value, list):
                merged[name] = list(dict.fromkeys([*merged.get(name, []), *value]))
            else:
                merged[name] = value
    return merged
