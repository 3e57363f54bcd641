"""Delimited text, such as CSV and TSV."""

import codecs
import re
from itertools import chain

import numpy as np
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from ordina.core.arrays import Float64Vector, Int64Vector
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.io.context import SIZE_MARGIN, ParseContext
from ordina.io.formats.cell_blocks import BLOCK_BYTES, CellBlock, UnclosedQuoteError, split_cells
from ordina.io.inference.dialect import NAMED_DELIMITERS, SAMPLE_LINE_COUNT, infer_decimal_separator, infer_delimiter
from ordina.io.sheet import Sheet, Vocabulary
from ordina.io.source_texts import SourceTexts
from ordina.schemas.limits import Limits

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # From the least to the most likely to match by chance.
_CACHED_CELL_COUNT = 2**16  # The 64-bit indices of this many cells stay in the CPU cache.
_DELIMITER_HINT = re.compile(rb'"?sep=(.)"?[,;\t ]*(?=\n|\Z)', re.IGNORECASE)
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x19]")
_DOCUMENT_START = re.compile(rb'\s*(<[!?a-z]+[ >]|[{\[]\s*["{\[]|%PDF)', re.IGNORECASE)
_UNSUPPORTED_FORMAT = "The file is not in a supported format. Save it as CSV in UTF-8, xlsx or Parquet."


def estimate_memory(data: bytes, limits: Limits) -> int:
    """A cell takes 24 bytes. Cells are counted in at most 16 evenly spaced samples of 64 KiB."""
    step = max(len(data) // 16, 2**16)
    sample = b"".join(data[start : start + 2**16] for start in range(0, len(data), step))
    cell_count = sum(_count_bytes(sample, delimiter) for delimiter in b",;\t|\n")
    return 3 * len(data) + 24 * cell_count * len(data) // max(len(sample), 1)


def _count_bytes(data: bytes, value: int) -> int:
    """Equal to `data.count(value)`, which is several times slower."""
    characters = np.frombuffer(data, np.uint8)
    spans = split_range(len(data), BLOCK_BYTES)
    return sum(parallel_map(lambda span: int(np.count_nonzero(characters[span] == value)), spans))


def convert_to_utf8(data: bytes, context: ParseContext) -> bytes:
    """Return the text in UTF-8 with "\\n" line ends, and without a byte-order mark or NUL characters."""
    # Tables of codes resemble noise, so the threshold rejects no decoding for its content.
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise context.create_error(_UNSUPPORTED_FORMAT)
    context.encoding = match.encoding.replace("_", "-")
    data = (data if match.encoding == "utf_8" else str(match).encode()).removeprefix(codecs.BOM_UTF8)
    if len(_CONTROL_CHARACTER.findall(data[:1000])) > len(data[:1000]) / 20 + 1:
        raise context.create_error(_UNSUPPORTED_FORMAT)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.replace(b"\0", b"") if b"\0" in data else data


def read_delimited(data: bytes, context: ParseContext) -> Sheet:
    data = convert_to_utf8(data, context)
    if not data or data.isspace():
        raise context.create_error("The file is empty.")
    if _DOCUMENT_START.match(data[:100]):
        raise context.create_error(f"The file holds HTML, XML, PDF or JSON without records. {_UNSUPPORTED_FORMAT}")
    line_count = _count_bytes(data, ord("\n"))
    if line_count > 2 * (context.limits.max_rows + SIZE_MARGIN):  # Every other line may be empty.
        context.validate_size(line_count, 1)
    hint = _DELIMITER_HINT.match(data)
    data = data[hint.end() :] if hint else data
    hinted_delimiter = hint[1].decode() if hint and hint[1] in b",;\t| :" else None
    delimiter = context.options.delimiter or hinted_delimiter or infer_delimiter(_sample_lines(data))
    delimiter = NAMED_DELIMITERS.get(delimiter, delimiter)
    if delimiter == " ":
        data = _collapse_spaces(data)
    context.validate_size(1, data.count(delimiter.encode(), 0, data.find(b"\n") % (len(data) + 1)) + 1)
    try:
        blocks = split_cells(data or b"\n", delimiter)
    except UnclosedQuoteError as error:
        detail = f"Row {error.row_index + 1:,} opens a quotation mark that is never closed. Close it or remove it."
        raise context.create_error(detail, error.row_index + 1) from None
    del data
    decimal_separator = context.options.decimal or infer_decimal_separator(
        lambda character: chain.from_iterable(block.dictionary.find_texts(character) for block in blocks), delimiter
    )
    context.resolved_options |= {"delimiter": delimiter, "decimal": decimal_separator or "."}
    return _assemble_sheet(blocks, decimal_separator, context)


def _sample_lines(data: bytes) -> list[str]:
    """The first and last lines, without splitting those between them."""
    head_stop, tail_start = 0, len(data)
    for _ in range(SAMPLE_LINE_COUNT):
        head_stop = data.find(b"\n", head_stop) + 1 or len(data)
    for _ in range(SAMPLE_LINE_COUNT):
        tail_start = max(data.rfind(b"\n", head_stop, tail_start), head_stop)
    return (data[:head_stop] + data[tail_start:]).decode().split("\n")


def _collapse_spaces(data: bytes) -> bytes:
    lines = [" ".join(line.split()) for line in data.decode().split("\n")]
    if len(lines) > 1 and lines[0].startswith("# ") and lines[0].count(" ") == lines[1].count(" ") + 1:
        lines[0] = lines[0].removeprefix("# ")  # numpy.savetxt writes its header as a comment.
    return "\n".join(lines).encode()


def _assemble_sheet(blocks: list[CellBlock], decimal_separator: str, context: ParseContext) -> Sheet:
    """Decode the records that are neither blank lines nor in `skip_rows` into a sheet, padded to the longest."""
    vocabulary = Vocabulary()
    numbers = parallel_map(lambda block: block.dictionary.parse_numbers(decimal_separator), blocks)
    codes = [_encode_other_texts(*arguments, vocabulary) for arguments in zip(blocks, numbers, strict=True)]
    text_numbers = vocabulary.parse_numbers(decimal_separator)
    record_lengths = np.concatenate([block.record_lengths for block in blocks])
    first_records = np.cumsum([0, *(len(block.record_lengths) for block in blocks)])
    is_kept = record_lengths > 1
    for index, block in enumerate(blocks):
        numbers[index] = np.where(np.isfinite(numbers[index]), numbers[index], text_numbers[codes[index]])
        is_filled = (codes[index] > 0) | ~np.isnan(numbers[index])
        is_kept[first_records[index] : first_records[index + 1]] |= is_filled[block.indices[block.record_starts]]
    is_kept[[row - 1 for row in context.options.skip_rows if row <= len(is_kept)]] = False
    record_lengths[~is_kept] = 0
    row_indices = np.flatnonzero(is_kept)
    shape = len(row_indices), int(record_lengths.max())
    context.validate_size(*shape)
    if shape[0] * shape[1] > 20 * record_lengths.sum() + 2**22:  # A small file must not fill memory with padding.
        row_number = int(record_lengths.argmax()) + 1
        detail = f"Row {row_number:,} has {shape[1]:,} cells, far more than the others. Remove it."
        raise context.create_error(detail, row_number)
    sheet = Sheet(
        np.empty(shape),
        np.zeros(shape, np.int32),
        vocabulary.texts,
        row_indices,
        np.arange(shape[1]),
        decimal_separator,
        SourceTexts([block.export_texts() for block in blocks]),
        record_lengths,
    )
    first_rows = np.searchsorted(row_indices, first_records)

    def decode_block(index: int) -> None:
        rows = slice(first_rows[index], first_rows[index + 1])
        indices = _pad_records(blocks[index], row_indices[rows] - first_records[index], shape[1])
        for span in split_range(len(indices), 1 + _CACHED_CELL_COUNT // max(shape[1], 1)):
            span_indices = indices[span].astype(np.intp)
            numbers[index].take(span_indices, out=sheet.numbers[rows][span], mode="clip")
            codes[index].take(span_indices, out=sheet.codes[rows][span], mode="clip")

    parallel_map(decode_block, range(len(blocks)))
    return sheet


def _encode_other_texts(block: CellBlock, numbers: Float64Vector, vocabulary: Vocabulary) -> NDArray[np.int32]:
    """The vocabulary's code for each entry of the block's dictionary, or 0 where `numbers` has its value."""
    is_text = ~np.isfinite(numbers)
    is_text[block.indices[-1]] = False
    codes = np.zeros(len(numbers), np.int32)
    codes[is_text] = vocabulary.encode_texts(block.dictionary.get_texts(np.flatnonzero(is_text)))
    return codes


def _pad_records(block: CellBlock, records: Int64Vector, column_count: int) -> NDArray[np.int32]:
    """The dictionary indices of `records`, of shape (len(records), column_count). The end marker pads short ones."""
    if (block.record_lengths == column_count).all() and len(records) == len(block.record_lengths):
        return block.indices.reshape(len(records), column_count + 1)[:, :-1]
    offsets = np.minimum(np.arange(column_count), block.record_lengths[records, None])
    return block.indices[block.record_starts[records, None] + offsets]
