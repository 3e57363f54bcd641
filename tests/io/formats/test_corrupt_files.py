"""A corrupt file in any format gives a result or an `InputError`. ORDINA_FUZZ_CASES sets the number of cases."""

import io
import json
import random
import zipfile

import pyarrow as pa
import pytest

from ordina.analyses.inputs.submission import Submission
from tests.io import test_matrices
from tests.io.formats import encoders, test_community_tables, test_preflib, test_stored_types, test_surveys
from tests.io.formats.test_workbook import TABLE
from tests.io.samples import encode_xlsx
from tests.io.test_fuzz import CASE_COUNT, corrupt_text, is_accepted

ARROW_TABLE = pa.Table.from_pandas(test_stored_types.FRAME)
TEXT_FILES = [
    *(content for content, _ in test_community_tables.FILES.values() if isinstance(content, str)),
    *(text for text, _ in test_matrices.PHYLIP_FILES.values()),
    *(content for content in test_surveys.QUALTRICS_FILES.values() if isinstance(content, str)),
    test_surveys.format_csv(test_surveys.SURVEYMONKEY_ROWS),
    test_preflib.CURRENT,
    test_preflib.LEGACY,
    encoders.encode_biom_json().decode(),
    json.dumps(test_stored_types.RECORDS),
    "\n".join(map(json.dumps, test_stored_types.RECORDS)),
    "#SampleID\tsite\tph\n#q2:types\tcategorical\tnumeric\na\tgut\t7\nb\tskin\t5\n",
    "first,second,distance\na,b,1\na,c,2\nb,c,3\n",
    "plot,species,cover\na,x,1\na,y,2\nb,y,5\nb,z,1\n",
]
# These are parsed in a child process, which takes about 0.2 s to start.
BINARY_ENCODERS = {
    "xlsx": lambda: encode_xlsx(TABLE),
    "xls": lambda: encoders.encode_xls(TABLE),
    "ods": lambda: encoders.encode_ods(TABLE),
    "parquet": lambda: encoders.encode_parquet(ARROW_TABLE, compression="none"),
    "arrow": lambda: encoders.encode_arrow(ARROW_TABLE),
    "feather": lambda: encoders.encode_arrow(ARROW_TABLE, compression="lz4"),
    "spss": test_stored_types.encode_spss,
    "stata": test_stored_types.encode_stata,
    "biom": encoders.encode_biom_hdf5,
}


def corrupt_bytes(rng, content):
    if content.startswith(b"PK") and rng.random() < 0.7:  # Keep the checksums valid.
        archive = zipfile.ZipFile(io.BytesIO(content))
        members = {name: archive.read(name) for name in archive.namelist()}
        name = rng.choice([name for name in members if "sheet" in name or "content" in name or "book" in name])
        return encoders.encode_zip(members | {name: corrupt_text(rng, members[name].decode())})
    data = bytearray(content)
    nonzero_indices = [index for index, byte in enumerate(data) if byte and index >= 8]
    for _ in range(rng.choice([1, 1, 2, 8])):
        data[min(rng.choice(nonzero_indices) + rng.randrange(4), len(data) - 1)] = rng.choice([0, 1, 57, 127, 128, 255])
    return bytes(data if rng.random() < 0.95 else data[: rng.randrange(len(data))])


def count_accepted(case_count, generate_content):
    accepted_count = 0
    for seed in range(case_count):
        rng = random.Random(seed)
        content = generate_content(rng)
        input_kind = rng.choice([None] * 6 + ["long", "ranks", "orderings", "dissimilarities"])
        fields = ({"input": [input_kind]} if input_kind else {}) | ({"transpose": ["true"]} if seed % 9 == 8 else {})
        try:
            accepted_count += is_accepted("/v1/inspect", Submission(fields=fields, files={"file": content}))
        except Exception as error:
            error.add_note(f"Seed {seed}, {fields}: {content[:300]!r}")
            raise
    return accepted_count


def test_corrupt_text_formats(compiled):
    case_count = CASE_COUNT // 3
    accepted_count = count_accepted(case_count, lambda rng: corrupt_text(rng, rng.choice(TEXT_FILES)).encode())
    assert 0.1 * case_count < accepted_count < 0.9 * case_count


@pytest.mark.parametrize("file_format", BINARY_ENCODERS)
def test_corrupt_binary_formats(compiled, file_format):
    content, case_count = BINARY_ENCODERS[file_format](), max(CASE_COUNT // 1000, 1)
    truncated = Submission(files={"file": content[: len(content) // 2]})
    assert not is_accepted("/v1/inspect", truncated)
    count_accepted(case_count, lambda rng: corrupt_bytes(rng, content))
