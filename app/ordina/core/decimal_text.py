"""Shortest round-trip decimal text of a matrix, by a kernel that releases the GIL.

The digits follow Giulietti's Schubfach method. A double is m·2^e. Scaling it by 10^p, with p chosen so that one ulp
becomes a number in [1, 10), leaves 16 or 17 integer digits. The rounding interval then contains at most one multiple
of 10, which is the shortest text; if it contains none, the nearest integer is. Between `MIN_MAGNITUDE` and
`MAX_MAGNITUDE`, 5^p fits in 64 bits, so that all comparisons are exact.
"""

from functools import partial

import numpy as np
from numpy import uint64

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Matrix, Int64Vector, UInt8Vector, UInt32Vector
from ordina.core.runtime.kernels import kernel, kernel_helper

# The range that is written without an exponent.
MIN_MAGNITUDE, MAX_MAGNITUDE = 1e-5, 1e15
# A sign, "0.0000", 17 digits and a row separator.
_MAX_VALUE_BYTES = 27
# Each significand is padded with leading zeros to six groups of four digits, which covers every scale.
_PADDED_DIGITS = 24
_VALUES_PER_BLOCK = 256
_POWERS_OF_FIVE = np.array([5**exponent for exponent in range(22)], np.uint64)
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(22)])
_POINT, _MINUS, _COMMA = b".-,"
# ASCII text as little-endian words.
_NULL, _ROW_SEPARATOR = (uint64(int.from_bytes(text, "little")) for text in (b"null", b"],["))
# The text of every group of four digits, and its length without trailing zeros.
_GROUP_DIGITS = np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10
_GROUP_TEXTS = (_GROUP_DIGITS + ord("0")).astype(np.uint8).view(np.uint32).ravel()
_GROUP_LENGTHS = ((_GROUP_DIGITS > 0) * [1, 2, 3, 4]).max(axis=1).astype(np.int8)

_inline = partial(kernel_helper, forceinline=True)


def format_rows(values: Float64Matrix, *, writes_null: bool) -> tuple[memoryview, list[int]] | None:
    """Format a C-contiguous matrix as `a,b],[c,d`, and return that text with the end offset of each row.

    NaN is `null`, or empty without `writes_null`. Return None if any other nonzero value needs an exponent.
    """
    text, row_ends = np.empty(values.size * _MAX_VALUE_BYTES + 64, np.uint8), np.empty(len(values), np.int64)
    groups = np.full(6 * (_VALUES_PER_BLOCK + 1), _GROUP_TEXTS[0])
    layouts = np.empty((3, _VALUES_PER_BLOCK), np.int64)
    flat = values.ravel()
    if flat.size and _write_rows(
        flat, flat.view(np.int64), writes_null, groups, groups.view(np.uint8), layouts, text, row_ends
    ):
        return text[: row_ends[-1]].data, row_ends.tolist()
    return None


@kernel()
def _write_rows(
    values: Float64Vector,
    bits: Int64Vector,
    writes_null: bool,
    groups: UInt32Vector,
    digits: UInt8Vector,
    layouts: Int64Matrix,
    text: UInt8Vector,
    row_ends: Int64Vector,
) -> bool:
    """Write `values`, whose bit patterns are `bits`, to `text`. Return False if one is out of range.

    `groups` and `digits` view the same scratch memory. `layouts` receives each value's offsets in its padded digits:
    the first digit, the decimal point and the end. Digits are computed for a whole block before any is written,
    because each output offset depends on the previous value, which would serialize the arithmetic.
    """
    column_count = len(values) // len(row_ends)
    position = row = column = 0
    for block_start in range(0, len(values), _VALUES_PER_BLOCK):
        block_length = min(_VALUES_PER_BLOCK, len(values) - block_start)
        for index in range(block_length):
            magnitude = abs(values[uint64(block_start + index)])
            is_in_range = (magnitude >= MIN_MAGNITUDE) & (magnitude < MAX_MAGNITUDE)
            if (not is_in_range) & (magnitude > 0):
                return False
            layouts[0, index], layouts[1, index] = (
                _find_shortest_decimal(magnitude, bits[uint64(block_start + index)]) if is_in_range else (0, 1)
            )
        for index in range(block_length):
            _expand_digits(layouts, index, groups)
        for index in range(block_length):
            if values[uint64(block_start + index)] != values[uint64(block_start + index)]:
                _store_word(text, position, _NULL)
                position += 4 * writes_null
            else:
                first, point, end = layouts[0, index], layouts[1, index], layouts[2, index]
                text[uint64(position)] = _MINUS
                position += bits[uint64(block_start + index)] < 0
                _copy_words(digits, _PADDED_DIGITS * index + first, text, position, 2)
                position += point - first
                text[uint64(position)] = _POINT
                _copy_words(digits, _PADDED_DIGITS * index + point, text, position + 1, 3)
                position += 1 + end - point
            column += 1
            if column < column_count:
                text[uint64(position)] = _COMMA
                position += 1
            else:
                row_ends[row] = position
                _store_word(text, position, _ROW_SEPARATOR)
                position, row, column = position + 3, row + 1, 0
    return True


@_inline()
def _find_shortest_decimal(magnitude: float, bits: int) -> tuple[int, int]:
    """Return (significand, scale), such that significand ÷ 10^scale is the shortest decimal that parses back."""
    mantissa, exponent = (bits & (2**52 - 1)) | 2**52, ((bits >> 52) & 0x7FF) - 1075
    scale = -((exponent * 78913) >> 18)  # 78913 ÷ 2^18 approximates log10(2).
    shift = -exponent - scale
    # The scaled value is mantissa·5^scale ÷ 2^shift. The product's low word has the exact fraction and at least 16
    # low bits of the integer part. A floating-point product is within 8 of the integer part and supplies the rest.
    power = _POWERS_OF_FIVE[uint64(scale)]
    low_word = np.int64(uint64(mantissa) * power)
    estimate = np.int64(magnitude * _POWERS_OF_TEN[uint64(scale)])
    integer = estimate + (((low_word >> shift) - estimate + 128) & 255) - 128
    # In units of 2^-(shift + 1), half an ulp is 5^scale. It is odd and both distances are even, so they never tie.
    unit, half_ulp = 2 << shift, np.int64(power)
    fraction = 2 * (low_word & ((1 << shift) - 1))
    last_digit = np.int64(uint64(integer) % uint64(10))
    distance_below = last_digit * unit + fraction
    significand = integer + (2 * fraction + (integer & 1) > unit)  # Rounds half to even.
    significand = integer - last_digit if distance_below < half_ulp else significand
    significand = integer - last_digit + 10 if 10 * unit - distance_below < half_ulp else significand
    return significand, scale  # type: ignore[return-value]


@_inline()
def _expand_digits(layouts: Int64Matrix, index: int, groups: UInt32Vector) -> None:
    """Write the padded digits of the (significand, scale) in `layouts[:2, index]`, and replace it by its offsets."""
    significand, point = uint64(layouts[0, index]), _PADDED_DIGITS - layouts[1, index]
    remainder, end = significand, 0
    for group in range(5, 0, -1):
        remainder, digits = remainder // uint64(10_000), remainder % uint64(10_000)
        groups[uint64(6 * index + group)] = _GROUP_TEXTS[digits]
        if not end and digits:
            end = 4 * group + _GROUP_LENGTHS[digits]
    first = 8 - int(significand >= uint64(10**16)) if significand else point
    layouts[0, index], layouts[1, index], layouts[2, index] = min(first, point - 1), point, max(end, point + 1)


@_inline()
def _store_word(text: UInt8Vector, position: int, word: uint64) -> None:
    """Store eight bytes, the least significant first. LLVM merges them into one store."""
    for offset in range(8):
        text[uint64(position + offset)] = word >> uint64(8 * offset)


@_inline()
def _copy_words(source: UInt8Vector, start: int, text: UInt8Vector, position: int, word_count: int) -> None:
    """Copy unaligned words. Bytes beyond the intended length are overwritten by the text that follows."""
    for word_offset in range(0, 8 * word_count, 8):
        word = uint64(0)
        for offset in range(8):
            word |= uint64(source[uint64(start + word_offset + offset)]) << uint64(8 * offset)
        _store_word(text, position + word_offset, word)
