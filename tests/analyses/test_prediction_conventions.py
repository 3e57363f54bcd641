"""A model reads queries as its input file was read, whether they arrive as a file, a frame or JSON."""

import io

import numpy as np
import orjson
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import ordina
from ordina.analyses.inputs.submission import Submission

pytestmark = pytest.mark.filterwarnings("ignore::ordina.ResultWarning")

SPECIES = b"site,oak,ash,elm,yew\na,3,,1,\nb,,2,5,\nc,4,1,,2\nd,,,7,1\n"
COUNTS = np.array([[3, 0, 1, 0], [0, 2, 5, 0], [4, 1, 0, 2], [0, 0, 7, 1]])
SURVEY = (
    b"id,trust,TV,region,age\nr1,Agree,x,North,30\nr2,Disagree,,South,40\n"
    b"r3,Strongly agree,,North,50\nr4,Strongly disagree,x,South,70\n"
)


def predict_json(model, **queries):
    submission = Submission(json=orjson.dumps({"queries": queries}))
    return model.fitted_model.plan_prediction(submission, ordina.Limits()).run().result


def test_null_is_absent_where_the_input_had_blanks_for_absences():
    model = ordina.find_neighbors(SPECIES, metric="jaccard", k=3).model
    expected = np.sort(cdist(COUNTS > 0, COUNTS > 0, "jaccard"))[:, :3]
    frame = pd.read_csv(io.BytesIO(SPECIES), index_col=0)
    assert_allclose(model.predict(frame).distances, expected)
    assert_allclose(model.predict(frame.to_numpy()).distances, expected)
    result = predict_json(model, rows=[row.dropna().to_dict() for _, row in frame.iterrows()])
    assert_allclose(result["distances"], expected)
    assert [warning["code"] for warning in result["warnings"]] == ["read_as_absent"]


def test_null_stays_missing_where_the_input_wrote_zeros():
    model = ordina.find_neighbors(b"site,oak,ash\na,3,0\nb,0,2\nc,1,1\n", metric="bray_curtis", k=1).model
    assert_allclose(predict_json(model, rows=[[3, None]])["distances"], [[0]])


def test_cover_codes_are_converted():
    text = b"site,oak,ash,elm\na,r,2a,\nb,3,+,1\nc,,5,2b\n"
    model = ordina.find_neighbors(text, metric="manhattan", cover_scale="ordinal", k=2).model
    expected = np.sort(cdist([[7, 0, 2]], [[1, 5, 0], [7, 2, 3], [0, 9, 6]], "cityblock"))[:, :2]
    assert_allclose(predict_json(model, rows=[[3, None, "+"]])["distances"], expected)
    assert_allclose(model.predict({"oak": ["3"], "ash": [""], "elm": ["+"]}).distances, expected)


@pytest.mark.parametrize("unchecked", [None, "", False])
def test_survey_cells_equal_those_of_a_file(unchecked):
    model = ordina.find_neighbors(SURVEY, k=3).model
    expected = model.predict(b"id,trust,TV,region,age\nn1,Don't know,,north,50\nn2,agree,x,South,35\n")
    assert_allclose(expected.distances[0], [0, (1 + 0 + 0.5) / 3, (1 + 0.25) / 2])
    rows = [["n1", "Don't know", unchecked, "north", 50], ["n2", "agree", True, "South", 35]]
    records = [dict(zip(["id", "trust", "TV", "region", "age"], row, strict=True)) for row in rows]
    for result in (predict_json(model, rows=rows), predict_json(model, rows=records)):
        assert result["query_ids"] == ["n1", "n2"]
        assert_allclose(result["distances"], expected.distances)
    records[0] |= {"TV": None, "region": "North"}
    records[1] |= {"TV": "x"}
    assert_allclose(model.predict(records).distances, expected.distances)


@pytest.mark.parametrize("row", [[3, 0, 1, 0], [3, 1], ["new", 3, 0, 1, 0]])
def test_unnamed_cells_are_the_data_columns_the_selected_columns_or_all_columns(row):
    model = ordina.find_neighbors(SPECIES, metric="bray_curtis", select=["oak", "elm"], k=2).model
    expected = np.sort(cdist([[3, 1]], COUNTS[:, [0, 2]], "braycurtis"))[:, :2]
    assert_allclose(predict_json(model, rows=[row])["distances"], expected)


@pytest.mark.parametrize("rows", [[[1, 2, 3]], [[1, 2, 3, 4], [1]], [[1, 2, 3, [4]]], [{"site": "a"}], [{"fir": 1}]])
def test_rows_that_do_not_match_the_columns_are_rejected(rows):
    model = ordina.find_neighbors(SPECIES, metric="bray_curtis").model
    with pytest.raises(ordina.InputError) as caught:
        predict_json(model, rows=rows)
    assert caught.value.errors[0]["field"] == "queries"


@pytest.mark.parametrize("input_kind", ["observations", "long"])
def test_a_record_may_omit_absent_species(input_kind):
    long_table = pd.read_csv(io.BytesIO(SPECIES)).melt("site", var_name="species", value_name="count").dropna()
    data = long_table.to_csv(index=False).encode() if input_kind == "long" else SPECIES
    model = ordina.find_neighbors(data, input=input_kind, metric="bray_curtis", k=3).model
    expected = np.sort(cdist([[2, 0, 1, 0]], COUNTS, "braycurtis"))[:, :3]
    assert_allclose(predict_json(model, rows=[{"oak": 2, "elm": 1}])["distances"], expected)


RANKS = b"id,tea,milk,juice,city\nr1,1,2,3,Oslo\nr2,2,1,3,Rome\nr3,3,2,1,Oslo\n"


def test_queries_of_ranks_need_only_the_selected_items():
    model = ordina.find_neighbors(RANKS, input="ranks", exclude=["city"], k=2).model
    for text in (b"id,tea,milk,juice,city\nq,1,3,2,Bern\n", b"id,juice,milk,tea\nq,2,3,1\n"):
        assert_allclose(model.predict(text).distances, [[1, 2]])
    for row in ({"id": "q", "tea": 1, "milk": 3, "juice": 2}, [1, 3, 2]):
        assert_allclose(predict_json(model, rows=[row])["distances"], [[1, 2]])


def test_a_text_column_in_where_is_not_an_item():
    assert_allclose(ordina.find_consensus(RANKS, input="ranks", where=["city == Oslo"]).mean_ranks, [2, 2, 2])
