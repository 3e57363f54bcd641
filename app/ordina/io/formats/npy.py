"""NumPy's .npy files. Nothing is unpickled."""

import io
import math
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ordina.core.errors import format_value
from ordina.io.context import ParseContext
from ordina.io.sheet import Sheet, Vocabulary
from ordina.schemas.inputs import Rankings
from ordina.schemas.limits import Limits


def is_npy(data: bytes) -> bool:
    return data.startswith(npy.MAGIC_PREFIX)


def estimate_memory(data: bytes, limits: Limits) -> int:
    return 3 * len(data)


def read_npy(data: bytes, context: ParseContext) -> NDArray[Any]:
    """Return a view of `data`, so that a header that claims a huge shape allocates nothing."""
    context.reject_options("a .npy file", "delimiter", "decimal", "skip_rows")
    file = io.BytesIO(data)
    try:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, fortran_order, dtype = read_header(file)
    except Exception:  # The header is Python source, and its parser raises many exception types.
        raise context.create_error("The .npy file's header is corrupt. Save it again with numpy.save.") from None
    if dtype.kind not in "biufU" or len(shape) not in (1, 2) or min(*shape, dtype.itemsize) < 1:
        raise context.create_error(
            f"The .npy file holds {format_value(dtype)} in the shape {format_value(shape)}. "
            "Save a non-empty array of numbers, booleans or text, in one or two dimensions."
        )
    if math.prod(shape) * dtype.itemsize > len(data) - file.tell():
        raise context.create_error("The .npy file is truncated. Save it again with numpy.save.")
    array = np.frombuffer(data, dtype, math.prod(shape), file.tell())
    array = array.reshape(shape, order="F" if fortran_order else "C")
    context.limits.validate_limit("memory_bytes", 16 * array.size, context.field_name)
    if dtype.kind != "f":
        return array
    with np.errstate(over="ignore", invalid="ignore"):
        array = array.astype(np.float64, copy=False)
    if (is_infinite := np.isinf(array)).any():
        index = list(map(int, np.unravel_index(is_infinite.argmax(), shape)))
        raise context.create_error(f"The value at index {index} is infinite. Use a finite number, or NaN for missing.")
    return array


def convert_to_sheet(array: NDArray[Any] | Rankings, context: ParseContext) -> Sheet:
    """Convert content that is not a sheet. An array of one dimension becomes a single column."""
    if isinstance(array, Rankings):
        raise context.create_input_error()
    array = array.reshape(len(array), -1)
    context.validate_size(*array.shape)
    rows, columns = map(np.arange, array.shape)
    if array.dtype.kind == "b":
        codes = array.astype(bool) + np.int32(1)
        return Sheet(np.full(array.shape, np.nan), codes, ["", "false", "true"], rows, columns)
    if array.dtype.kind != "U":
        return Sheet(
            array.astype(np.float64, order="C"), np.broadcast_to(np.int32(0), array.shape), [""], rows, columns
        )
    code_points = np.ascontiguousarray(array).view(array.dtype.byteorder + "u4")
    if ((code_points > 0x10FFFF) | (code_points >> 11 == 0x1B)).any():  # Past Unicode's range, or a surrogate.
        raise context.create_error("The .npy file's text is corrupt. Save it again with numpy.save.")
    vocabulary = Vocabulary()
    codes = vocabulary.encode_texts(array.ravel().tolist()).reshape(array.shape)
    return Sheet(vocabulary.parse_numbers(".")[codes], codes, vocabulary.texts, rows, columns)
