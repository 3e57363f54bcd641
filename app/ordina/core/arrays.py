"""Array type aliases. Each gives mypy the element type, and gives Numba the rank and layout (C-contiguous)."""

from typing import Annotated

import numba as nb
import numpy as np
from numpy.typing import NDArray

BoolVector = Annotated[NDArray[np.bool_], nb.boolean[::1]]

Float32Vector = Annotated[NDArray[np.float32], nb.float32[::1]]
Float32Matrix = Annotated[NDArray[np.float32], nb.float32[:, ::1]]
Float32Tensor = Annotated[NDArray[np.float32], nb.float32[:, :, ::1]]
Float64Vector = Annotated[NDArray[np.float64], nb.float64[::1]]
Float64Matrix = Annotated[NDArray[np.float64], nb.float64[:, ::1]]

Int16Matrix = Annotated[NDArray[np.int16], nb.int16[:, ::1]]
Int32Vector = Annotated[NDArray[np.int32], nb.int32[::1]]
Int32Matrix = Annotated[NDArray[np.int32], nb.int32[:, ::1]]
Int64Vector = Annotated[NDArray[np.int64], nb.int64[::1]]
Int64Matrix = Annotated[NDArray[np.int64], nb.int64[:, ::1]]

UInt8Vector = Annotated[NDArray[np.uint8], nb.uint8[::1]]
UInt8Matrix = Annotated[NDArray[np.uint8], nb.uint8[:, ::1]]
UInt16Vector = Annotated[NDArray[np.uint16], nb.uint16[::1]]
UInt16Matrix = Annotated[NDArray[np.uint16], nb.uint16[:, ::1]]
UInt32Vector = Annotated[NDArray[np.uint32], nb.uint32[::1]]
UInt32Matrix = Annotated[NDArray[np.uint32], nb.uint32[:, ::1]]
UInt64Vector = Annotated[NDArray[np.uint64], nb.uint64[::1]]
UInt64Matrix = Annotated[NDArray[np.uint64], nb.uint64[:, ::1]]
