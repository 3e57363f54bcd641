"""Column type inference and cell encoding."""

import numpy as np
import pytest

from ordina.analyses.inputs.declarations import describe_columns
from ordina.analyses.inputs.queries import QueryReader
from ordina.analyses.inputs.rows import resolve_rows
from ordina.analyses.inputs.tables import read_untyped_table
from ordina.core.errors import InputError
from ordina.schemas.distances import DistancesRequest
from ordina.schemas.inputs import Observations, Queries
from ordina.schemas.limits import Limits
from tests.inputs import read_table

NAN = np.nan


def encode_column(cells, queries=None, categorical=(), **spec):
    body = {"rows": [[cell] for cell in cells], "columns": [{"name": "x", **spec}]}
    observations = Observations.model_validate(body)
    table = read_table(observations, Limits(), categorical=categorical)
    if queries:
        reader = QueryReader(read_untyped_table(observations, Limits()).layout, table.columns)
        query_table = reader.read_queries(Queries(rows=[[cell] for cell in queries]), Limits())
        return query_table.columns[0], np.concatenate([table.values, query_table.values])[:, 0]
    return table.columns[0], table.values[:, 0]


def get_error_location(cells, **arguments):
    with pytest.raises(InputError) as raised:
        encode_column(cells, **arguments)
    return tuple(map(raised.value.errors[0].get, ["field", "row", "column"]))


@pytest.mark.parametrize(
    ("cells", "spec", "column_type", "values"),
    [
        ([0, 1, None], {}, "numeric", [0, 1, NAN]),
        ([True, False, None], {}, "binary", [1, 0, NAN]),
        (["Yes", "no", True], {}, "binary", [1, 0, 1]),
        (["N", "T", "F"], {}, "categorical", [1, 2, 0]),
        (["Aa", "aa", "3"], {}, "categorical", [1, 2, 0]),
        ([5, 99, "refused"], {"missing": [99, "refused"]}, "numeric", [5, NAN, NAN]),
        ([1, 0, "yes"], {"type": "binary"}, "binary", [1, 0, 1]),
        (["m", "F"], {"type": "binary", "levels": ["m", "f"]}, "binary", [0, 1]),
        (["HIGH", "low"], {"type": "ordinal", "levels": ["low", "mid", "high"]}, "ordinal", [2, 0]),
        ([3, 1.0], {"type": "ordinal", "levels": ["1", "2", "3"]}, "ordinal", [2, 0]),
        ([10, 2, 5], {"type": "ordinal"}, "ordinal", [2, 0, 1]),
        ([2**53, 2**53 + 1], {"type": "categorical"}, "categorical", [0, 1]),
        ([1, True], {"type": "categorical"}, "categorical", [0, 1]),
    ],
)
def test_types_and_codes(cells, spec, column_type, values):
    column, actual = encode_column(cells, **spec)
    assert column.type == column_type
    np.testing.assert_array_equal(actual, values)
    np.testing.assert_array_equal(encode_column(cells, **describe_columns([column])[0])[1], values)


@pytest.mark.parametrize(
    ("cells", "spec", "location"),
    [
        ([1, 2, "3"], {}, ("observations", "3", "x")),
        ([1, True], {}, ("observations", "2", "x")),
        (["3"], {"type": "numeric"}, ("observations", "1", "x")),
        ([1, [2]], {}, ("observations", "2", "x")),
        ([0, 2], {"type": "binary"}, ("observations", "2", "x")),
        (["low", "high"], {"type": "ordinal"}, ("observations", "1", "x")),
        (["low"], {"levels": ["low"]}, ("observations.columns", None, "x")),
        (["low"], {"type": "ordinal", "levels": ["low", "low"]}, ("observations.columns", None, "x")),
        ([1], {"type": "ordinal", "levels": [1, 9], "missing": [9]}, ("observations.columns", None, "x")),
        (["red"], {"transform": ["log"]}, ("observations.columns", None, "x")),
    ],
)
def test_invalid_column_is_located(cells, spec, location):
    assert get_error_location(cells, **spec) == location


def test_query_levels_do_not_change_fitted_codes():
    column, values = encode_column(["red", "blue"], queries=["amber", "red"])
    assert (column.levels, values.tolist()) == (["blue", "red", "amber"], [1, 0, 2, 1])
    assert get_error_location([1, 2], queries=["red"]) == ("queries", "1", "x")


@pytest.mark.parametrize(
    "spec",
    [{"type": "binary", "missing": [9]}, {"type": "ordinal", "levels": [9, 1, 0]}, {"missing": ["9", "refused"]}],
)
def test_columns_with_one_declaration_are_encoded_as_each_would_be(spec):
    cells = np.random.default_rng(0).choice([0, 1, 9, NAN], (20, 5))
    table = read_table(Observations(rows=cells, columns=[{"name": name, **spec} for name in "abcde"]), Limits())
    for index, column_cells in enumerate(cells.T):
        # A text cell forces the path for single columns.
        declaration = spec | {"missing": [*spec.get("missing", []), "x"]}
        column, expected = encode_column([*np.where(np.isnan(column_cells), None, column_cells), "x"], **declaration)
        assert (table.columns[index].type, table.columns[index].levels) == (column.type, column.levels)
        np.testing.assert_array_equal(table.values[:, index], expected[:-1])


def test_a_group_of_numbers_is_categorical():
    column, values = encode_column([20, 10, 20], categorical=["x"])
    assert (column.type, column.levels, values.tolist()) == ("categorical", [10, 20], [1, 0, 1])


def test_a_column_can_hold_the_ids():
    columns = [{"name": "tag", "type": "id"}, {"name": "note", "type": "ignore"}, {"name": "x"}]
    table = read_table(Observations(rows=[[7, "a", 1.5], ["b", 2, 3]], columns=columns), Limits())
    assert (table.ids, table.values.tolist()) == (["7", "b"], [[1.5], [3]])


@pytest.mark.parametrize("labels", [("male", "female"), ("M", "F")])
def test_binary_column_of_two_names_is_categorical(client, labels):
    table = {"columns": [{"name": "sex", "type": "binary"}], "rows": [[labels[0]], [labels[1]], [labels[0]]]}
    assert client.post_json("/v1/distances", observations=table, layout="condensed")["condensed"] == [1, 0, 1]
    assert client.post("/v1/distances", json={"observations": table, "metric": "jaccard"}).status_code == 422


@pytest.mark.parametrize(("labels", "asymmetric"), [(("yes", "maybe"), False), ((1, 2), False), (("a", "b"), True)])
def test_ambiguous_binary_column_is_rejected(client, labels, asymmetric):
    table = {"columns": [{"name": "x", "type": "binary", "asymmetric": asymmetric}], "rows": [[x] for x in labels]}
    assert client.post_invalid("/v1/distances", observations=table)["column"] == "x"


@pytest.mark.parametrize("options", [{}, {"missing_values": [99]}])
def test_table_without_a_data_column_is_located(options):
    request = DistancesRequest(observations={"rows": [[1]], "columns": [{"name": "x", "type": "ignore"}]}, **options)
    with pytest.raises(InputError) as raised:
        resolve_rows(request, Limits())
    assert tuple(map(raised.value.errors[0].get, ["field", "row", "column"])) == ("observations.columns", None, None)
