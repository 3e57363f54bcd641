"""Vectors of 16 float32 values.

Loads and stores access all lanes and check no bounds, so arrays must be padded to a multiple of `LANE_COUNT`.
Arithmetic uses full fast-math, so values must be finite.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import alloca_once
from numba.extending import intrinsic
from numpy.typing import NDArray

from ordina.core.simd.target import get_cpu_features
from ordina.core.simd.vectors import (
    INT32,
    VectorType,
    define_zero_constructor,
    emit_intrinsic_call,
    emit_lanewise_call,
    emit_vector_pointer,
    register_operation,
)

LANE_COUNT = 16  # One 64-byte cache line.
_VECTOR_TYPE = VectorType(types.float32, LANE_COUNT)
_LLVM_FLOAT32_VECTOR = _VECTOR_TYPE.llvm_type
_LLVM_INT32_VECTOR = ir.VectorType(INT32, LANE_COUNT)

create_zero_vector = define_zero_constructor(_VECTOR_TYPE)


def allocate_aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Allocate an array that starts on a cache line, so that no vector load spans two lines. Called from Python."""
    buffer = np.zeros(math.prod(shape) + LANE_COUNT, dtype=np.float32)
    offset = -buffer.ctypes.data // buffer.itemsize % LANE_COUNT
    return buffer[offset : offset - LANE_COUNT].reshape(shape)


@register_operation
def clamp_vector(builder: Any, vector: Any, lower_bound: Any, upper_bound: Any) -> Any:
    bounded_below = emit_lanewise_call(builder, "maxnum", vector, lower_bound)
    return emit_lanewise_call(builder, "minnum", bounded_below, upper_bound)


@register_operation
def estimate_inverse_sqrt(builder: Any, vector: Any) -> Any:
    """Return 1 ÷ √x with a relative error below 0.0004.

    LLVM's portable form always adds a Newton step and a test for zero, which take longer than the AVX estimate itself.
    """
    if "+avx" not in get_cpu_features().split(","):
        return builder.fdiv(_LLVM_FLOAT32_VECTOR(1.0), emit_lanewise_call(builder, "sqrt", vector), flags=("fast",))

    def select_range(first: Any, second: Any, start: int, count: int) -> Any:
        return builder.shuffle_vector(first, second, ir.VectorType(INT32, count)(list(range(start, start + count))))

    halves = [select_range(vector, vector, start, LANE_COUNT // 2) for start in (0, LANE_COUNT // 2)]
    low, high = (emit_intrinsic_call(builder, "x86.avx.rsqrt.ps.256", half.type, half) for half in halves)
    return select_range(low, high, 0, LANE_COUNT)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def allocate_stack_vectors(_: Any, vector_count: Any) -> Any:
    """Return a pointer to `vector_count` (a compile-time constant) uninitialized vectors, indexable as `pointer[i]`.

    They are in the calling function's stack frame. If every index is a constant, LLVM keeps them in registers.
    """

    def lower_call(_: Any, builder: Any, *__: Any) -> Any:
        return alloca_once(builder, _LLVM_FLOAT32_VECTOR, vector_count.literal_value)

    return types.CPointer(_VECTOR_TYPE)(vector_count), lower_call


@partial(register_operation, return_type=types.float32)
def sum_lanes(builder: Any, vector: Any) -> Any:
    element_type = _LLVM_FLOAT32_VECTOR.element
    return emit_intrinsic_call(builder, f"vector.reduce.fadd.v{LANE_COUNT}f32", element_type, element_type(0), vector)


@intrinsic  # type: ignore[untyped-decorator]
def load_vector(_: Any, array: Any, index: Any) -> Any:
    """Load the elements from flat `index` onwards of a float32 array, or of a uint16 array with conversion."""

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, llvm_type = emit_vector_pointer(context, builder, signature, arguments, LANE_COUNT)
        vector = builder.load(pointer, align=1)
        return vector if llvm_type == _LLVM_FLOAT32_VECTOR else builder.uitofp(vector, _LLVM_FLOAT32_VECTOR)

    return _VECTOR_TYPE(array, types.int64), lower_call


@intrinsic  # type: ignore[untyped-decorator]
def load_halves(_: Any, array: Any, index: Any) -> Any:
    """Load from a uint32 array, and return two vectors: the low and the high 16 bits of each element."""

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, _ = emit_vector_pointer(context, builder, signature, arguments, LANE_COUNT)
        packed = builder.load(pointer, align=1)
        halves = builder.and_(packed, _LLVM_INT32_VECTOR(0xFFFF)), builder.lshr(packed, _LLVM_INT32_VECTOR(16))
        vectors = [builder.sitofp(half, _LLVM_FLOAT32_VECTOR) for half in halves]
        return context.make_tuple(builder, signature.return_type, vectors)

    return types.UniTuple(_VECTOR_TYPE, 2)(array, types.int64), lower_call


@intrinsic  # type: ignore[untyped-decorator]
def store_vector(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Store at flat `index` of a float32 array, or of a uint32 array by truncating values in [0, 2³¹)."""

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, llvm_type = emit_vector_pointer(context, builder, signature, arguments, LANE_COUNT)
        value = arguments[2] if llvm_type == _LLVM_FLOAT32_VECTOR else builder.fptosi(arguments[2], llvm_type)
        builder.store(value, pointer, align=1)

    return types.void(array, types.int64, vector), lower_call
