"""Text columns that are read and encoded together, against the same columns one at a time."""

import random

import orjson

from ordina.analyses.inputs import tables
from ordina.io.inference import columns
from tests.io.samples import upload_file

CELLS = ["fen", "bog", "Fen", "yes", "no", "N", "t", "None", "NA", "", "-", "+", "x", "3", "12 cm", "Agree", "Disagree"]


def test_bulk_reading_equals_reading_each_column(client, monkeypatch):
    files = []
    for seed in range(60):
        rng = random.Random(seed)
        choices = rng.choices([rng.sample(CELLS, 3) for _ in range(3)], k=6)
        rows = [",".join([f"r{row}", *map(rng.choice, choices)]) for row in range(rng.randint(2, 6))]
        files.append("\n".join(["id,a,b,c,d,e,f", *rows]))

    def inspect_files():
        results = [orjson.loads(upload_file(client, text, "/v1/inspect").content) for text in files]
        return [[result.get(key) for key in ("columns", "rows", "categories", "warnings")] for result in results]

    results = inspect_files()
    assert sum(bool(rows) for _, rows, _, _ in results) > 40
    monkeypatch.setattr(columns, "_MAX_BULK_ROW_COUNT", 0)
    monkeypatch.setattr(tables, "MAX_GROUPED_LABEL_COUNT", -1)
    assert inspect_files() == results
