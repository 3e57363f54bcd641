"""The chunked JSON parser, compared with one `orjson.loads` call."""

import json

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ordina.io.json_parsing import JsonSyntaxError, parse_json

TEXTS = st.text('[]{},:"\\ aé', max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-999, 999) | st.floats(-9, 9) | TEXTS,
    lambda members: st.lists(members, max_size=6) | st.dictionaries(TEXTS, members, max_size=4),
    max_leaves=25,
)
CHUNK_SIZES = (1, 2, 3, 7, 20)


def assert_equal_to_orjson(data):
    for bytes_per_chunk in CHUNK_SIZES:
        try:
            expected = orjson.loads(data)
        except orjson.JSONDecodeError:
            with pytest.raises(JsonSyntaxError):
                parse_json(data, bytes_per_chunk)
        else:
            assert repr(parse_json(data, bytes_per_chunk)) == repr(expected)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(VALUES, st.sampled_from([None, 1]), st.integers(0, 999), st.sampled_from([*'[]{},:"\\ 1', ""]))
def test_valid_and_corrupted_documents_agree_with_orjson(value, indent, position, replacement):
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    position %= len(text)
    assert_equal_to_orjson(text.encode())
    assert_equal_to_orjson((text[:position] + replacement + text[position + 1 :]).encode())


@pytest.mark.parametrize(
    "data",
    [b"[1,2,]", b"[,1]", b"[1,,2]", b"[1],[2]", b"[1] 2", b"[   ]", b"    ", b'{"a":1,"b":2,"a":[3,4]}', b'{"a":1,}'],
)
def test_separators_and_repeated_keys_agree_with_orjson(data):
    assert_equal_to_orjson(data)


def test_error_gives_the_offset_in_the_whole_document():
    data = '{"é": ['.encode() + b"1, " * 100 + b"NaN]}"
    with pytest.raises(JsonSyntaxError, match=f"byte {data.index(b'NaN') + 1}$"):
        parse_json(data, 50)


def test_no_call_parses_more_than_a_chunk(monkeypatch):
    sizes, loads = [], orjson.loads
    monkeypatch.setattr(orjson, "loads", lambda text: sizes.append(len(text)) or loads(text))
    parse_json(json.dumps({"table": {"rows": [["a,]", 1.5] * 50] * 50, "ids": ["x"] * 500}}).encode(), 200)
    assert 100 < max(sizes) <= 202
