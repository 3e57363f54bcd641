"""Corrupted files and unusual cells give a result or an `InputError`. ORDINA_FUZZ_CASES sets the case count."""

import os
import random
import warnings

import numpy as np
import orjson
import pytest

from ordina.analyses.catalog import ANALYSES
from ordina.analyses.inputs.submission import Submission, plan_submission
from ordina.core.errors import InputError
from ordina.io.writers import write_json
from ordina.schemas.limits import Limits
from tests.io import test_matrices, test_rankings, test_tables
from tests.io.formats.test_workbook import TABLE
from tests.io.samples import encode_npy, encode_xlsx, replace_in_archive

CASE_COUNT = int(os.environ.get("ORDINA_FUZZ_CASES", 1500))
ROUTES = {analysis.path: analysis for analysis in ANALYSES}
FRAGMENTS = [
    *',;\t|"\n\r .-+=>#%01',
    "\n\n",
    ",,",
    "NA",
    "id",
    "Total",
    "1e308",
    "-1e308",
    "1,234",
    "007",
    "yes",
    "é",
    "\0",
    "٣",
    "²",
]
CELLS = [None, "", "a", "yes", True, 0, 1, 2, -1, 0.5, 1e308, 2**63, "NA", "1,5", "id", " ", "=A1"]
SEED_FILES = {
    "observations": [
        *(text for text in test_tables.EQUIVALENT_FILES.values() if isinstance(text, str)),
        *(case[0] for case in (*test_tables.AMBIGUOUS_FILES.values(), *test_tables.INFERRED_FILES.values())),
        "id,x,y\n" + "".join(f"s{row},{row % 7},{'ab'[row % 2]}\n" for row in range(40)),
    ],
    "ranks": ["1,2,3\n2,1,3\n3,2,1\n", "id,tea,milk\na,1,2\nb,2,\n"],
    "orderings": [test_rankings.WITHOUT_IDS, "voter,1,2,3\n" + test_rankings.WITH_IDS],
    "dissimilarities": [
        test_matrices.format_rows(test_matrices.build_rows(shape, **labelling))
        for shape in test_matrices.SHAPES
        for labelling in test_matrices.LABELLINGS.values()
    ],
}
OPTIONS = {
    "header": ["true", "false"],
    "transpose": ["true"],
    "id_column": ["1", "2", "none", "id"],
    "decimal": [".", ","],
    "delimiter": [",", ";", "space", "tab"],
    "skip_rows": ["1", "2", "1,2,3,4,5"],
    "missing_as_zero": ["true"],
}


def generate_spec(rng, name):
    spec = {"name": name, "type": rng.choice(["numeric", "ordinal", "binary", "categorical", "id", "ignore", None])}
    return spec | {key: rng.sample(CELLS[1:], 2) for key in ("levels", "missing") if rng.random() < 0.25}


def corrupt_text(rng, text):
    for _ in range(rng.choice([0, 1, 1, 2, 4, 12])):
        index = rng.randrange(len(text) + 1)
        text = text[:index] + rng.choice(["", *FRAGMENTS]) + text[index + rng.choice([0, 0, 1, 1, 3, 20, 200]) :]
    return text


def generate_rows(rng):
    cells, width = rng.sample(CELLS, rng.randint(1, 5)), rng.randint(1, 4)
    return [rng.choices(cells, k=width) for _ in range(rng.randint(1, 5))]


def generate_file(rng, kind):
    form = rng.random()
    if form < 0.8:
        return corrupt_text(rng, rng.choice(SEED_FILES[kind])).encode(rng.choice(["utf-8", "utf-8", "utf-16"]))
    if form < 0.88:
        return "\n".join(",".join(map(str, row)) for row in generate_rows(rng)).encode()
    if form < 0.895:
        return encode_xlsx(generate_rows(rng))
    if form < 0.9:
        old = rng.choice([b'r="B2"', b'r="2"', b"1.5", b't="b"', b't="s"', b"<sheetData>", b"sheet1"])
        return replace_in_archive(encode_xlsx(TABLE), old, corrupt_text(rng, old.decode()).encode())
    shape = rng.choice([(3,), (6,), (3, 3), (1, 1), (4, 2)])
    data = bytearray(encode_npy(np.ones(shape, rng.choice(["f8", "f4", "g", "i1", "?", "U2"]))))
    for _ in range(rng.randrange(4)):
        data[rng.randrange(rng.choice([6, 128]), len(data))] = rng.choice([0, 49, 127, 255])
    return bytes(data)


def generate_form(rng):
    kind = rng.choice([*SEED_FILES, "observations", "dissimilarities"])
    fields = {"input": [kind]} | {name: [rng.choice(texts)] for name, texts in OPTIONS.items() if rng.random() < 0.06}
    if kind != "dissimilarities" and rng.random() < 0.2:
        fields["columns"] = [orjson.dumps([generate_spec(rng, rng.choice(["x", "1", "2", "depth", "id"]))]).decode()]
    files = {"file": generate_file(rng, kind)}
    if kind == "dissimilarities" or rng.random() < 0.5:
        return "/v1/inspect", Submission(fields=fields, files=files)
    if rng.random() < 0.4:
        files["queries"] = rng.choice([files["file"], generate_file(rng, kind)])
    return "/v1/distances" if kind == "observations" else "/v1/rankings/distances", Submission(
        fields=fields, files=files
    )


def generate_json(rng):
    rows = generate_rows(rng)
    rows[-1] = rng.choice([rows[-1]] * 5 + [[], 3, [[1]], {"a": 1}])
    columns = [generate_spec(rng, str(index)) for index in range(rng.randint(1, 2))]
    body = rng.choice(
        [
            {"observations": {"rows": rows}},
            {"observations": {"rows": rows, "columns": columns}},
            {"dissimilarities": {"matrix": rows}},
            {"dissimilarities": {"condensed": rows[0]}},
            {"rankings": {"form": rng.choice(["ranks", "orderings"]), "rows": rows}},
        ]
    )
    return "/v1/inspect", Submission(json=orjson.dumps(body))


def is_accepted(route, submission):
    try:
        with warnings.catch_warnings(action="error"):
            orjson.loads(b"".join(write_json(plan_submission(ROUTES[route], submission, Limits()).run().result)))
    except InputError as error:
        assert 0 < len(error.detail) < 3000  # noqa: PT017
        return False
    return True


@pytest.mark.parametrize("generate_request", [generate_form, generate_json])
def test_input_gives_a_result_or_an_input_error(compiled, generate_request):
    accepted_count = 0
    for seed in range(CASE_COUNT):
        route, submission = generate_request(random.Random(seed))
        description = repr(submission)
        try:
            accepted_count += is_accepted(route, submission)
        except Exception as error:
            error.add_note(f"Seed {seed}, {route}: {description}")
            raise
    assert 0.1 * CASE_COUNT < accepted_count < 0.9 * CASE_COUNT
