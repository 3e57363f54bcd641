"""The metric catalog, and the documentation tables generated from it.

`python -m tests.core.dissimilarity.test_metrics` regenerates the tables.
"""

import re
from pathlib import Path

import pytest

from ordina.analyses.metrics import list_metrics
from testkit import workloads

DEFINITIONS_PATH = Path(__file__).parents[3] / "docs" / "definitions.md"
METRICS = list_metrics()["measures"]
COMMON_HEADERS = {"name": "`metric`", "formula": "Formula", "description": "Meaning", "true_metric": "True metric"}
TABLE_HEADERS = {
    "observations": COMMON_HEADERS | {"column_types": "Columns", "options": "Options", "refuses": "Refuses"},
    "rankings": COMMON_HEADERS | {"largest": "Largest", "ties": "Takes ties"},
}


def format_cell(entry, key):
    if key == "refuses":
        features = ("weights", "missing_cells", "negative_values")
        return ", ".join(feature.replace("_", " ") for feature in features if not entry[feature])
    value = entry[key]
    if key == "name":
        return f"`{value}`"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(value) if isinstance(value, list) else value.replace("|", r"\|")


def format_table(input_type):
    columns = TABLE_HEADERS[input_type]
    rows = [[format_cell(entry, key) for key in columns] for entry in METRICS if entry["input"] == input_type]
    return "".join(f"| {' | '.join(row)} |\n" for row in [columns.values(), ["---"] * len(columns), *rows])


def regenerate_tables(markdown):
    """Replace the text between each pair of table markers in `markdown` with the current table."""
    return re.sub(
        r"(<!-- (observations|rankings) -->\n).*?(?=<!-- end -->)",
        lambda match: match[1] + format_table(match[2]),
        markdown,
        flags=re.DOTALL,
    )


def test_documented_tables_match_metric_declarations():
    markdown = DEFINITIONS_PATH.read_text(encoding="utf-8")
    assert markdown == regenerate_tables(markdown), "run `python -m tests.core.dissimilarity.test_metrics`"
    assert all(format_table(input_type) in markdown for input_type in TABLE_HEADERS)


@pytest.mark.parametrize(
    "entry", [entry for entry in METRICS if entry["input"] == "observations"], ids=lambda entry: entry["name"]
)
def test_metric_accepts_exactly_the_inputs_in_its_catalog_entry(client, entry):
    def is_accepted(first_cell=1, column=None, **options):
        columns = [{"name": "a", **(column or {})}, {"name": "b"}, {"name": "c"}]
        rows = [[first_cell, 2, 6], [0, 0, 5], [1, 9, 2], [0, 1, 1], [1, 3, 8]]
        body = {"observations": {"rows": rows, "columns": columns}, "metric": entry["name"]}
        body |= workloads.create_metric_options(entry["name"], "abc") | options
        return {200: True, 422: False}[client.post("/v1/distances", json=body).status_code]

    column_types = ("numeric", "ordinal", "binary", "categorical", "multiple_choice")
    assert [name for name in column_types if is_accepted(column={"type": name})] == entry["column_types"]
    assert is_accepted(column={"weight": 2}) == entry["weights"]
    assert is_accepted(None) == entry["missing_cells"]
    assert is_accepted(-1) == entry["negative_values"]
    options = {"transform": ["sqrt"], "scale": "range", "p": 4, "tree": "(a:1,b:2,c:3);", "normalize": True}
    assert [name for name, value in options.items() if is_accepted(**{name: value})] == entry["options"]


if __name__ == "__main__":
    DEFINITIONS_PATH.write_text(regenerate_tables(DEFINITIONS_PATH.read_text(encoding="utf-8")), encoding="utf-8")
