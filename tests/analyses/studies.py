"""Requests for the permutation tests, built from generated data or from the example meadows."""

import csv

import numpy as np

from tests.conftest import EXAMPLES


def build_table(ids=None, **columns):
    rows = zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True)
    return {"ids": ids, "columns": [{"name": name} for name in columns], "rows": list(map(list, rows))}


def build_matrix_request(condensed, **columns):
    return {"dissimilarities": {"condensed": np.asarray(condensed).tolist()}, "metadata": build_table(**columns)}


def build_meadows_files():
    """Return the example counts, and their metadata with three columns that have no effect."""
    header, *rows = csv.reader((EXAMPLES / "meadows_env.csv").read_text().splitlines())
    lines = [[*header, "season", "block", "side"]]
    lines += [
        [*row, ("spring", "autumn")[index % 2], f"b{index // 4}", "ab"[index // 4 % 2]]
        for index, row in enumerate(rows)
    ]
    return (EXAMPLES / "meadows.csv").read_bytes(), {"metadata": "\n".join(map(",".join, lines)).encode()}


def post_meadows(client, route, **fields):
    return client.post_file(route, *build_meadows_files(), metric="bray_curtis", **fields)


def analyze_meadows(client, route, **fields):
    response = post_meadows(client, route, **fields)
    assert response.status_code == 200, response.text[:500]
    return response.json()


def get_warning_codes(result):
    return [warning["code"] for warning in result["warnings"]]


def get_location(error):
    return {key: error[key] for key in ("field", "row", "column") if key in error}
