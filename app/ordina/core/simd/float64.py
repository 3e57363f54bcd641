"""Vectors of float64 values. Loads and stores are masked by an element count, so arrays need no padding."""

from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import alloca_once
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from ordina.core.simd.target import get_cpu_features
from ordina.core.simd.vectors import (
    INT32,
    VectorType,
    define_zero_constructor,
    emit_broadcast,
    emit_intrinsic_call,
    emit_lanewise_call,
    emit_vector_pointer,
    register_operation,
)

# Distance kernels keep four accumulators, which then occupy half of the registers: 16 of 32 with AVX-512, and 8 of 16
# with AVX2. `pack_mask` requires at most 63 lanes.
LANE_COUNT = 32 if "+avx512f" in get_cpu_features() else 8
_MANTISSA_BIT_COUNT, _EXPONENT_BIAS = 52, 1023  # IEEE 754 binary64.
_ELEMENT_ALIGNMENT_BYTES = INT32(8)
_CACHE_LINE_BYTES = 64
_VECTOR_TYPE = VectorType(types.float64, LANE_COUNT)
_LLVM_FLOAT64_VECTOR = _VECTOR_TYPE.llvm_type
_LLVM_INT64_VECTOR = ir.VectorType(ir.IntType(64), LANE_COUNT)
_LLVM_INT32_VECTOR = ir.VectorType(INT32, LANE_COUNT)  # AVX2 converts between float64 and int32, but not int64.

create_zero_vector = define_zero_constructor(_VECTOR_TYPE)


@partial(register_operation, return_type=types.int64)
def pack_mask(builder: Any, mask: Any) -> Any:
    """Return an integer whose bit i is set where lane i of `mask` is true."""
    return builder.zext(builder.bitcast(mask, ir.IntType(LANE_COUNT)), _LLVM_INT64_VECTOR.element)


@register_operation
def round_to_integer(builder: Any, vector: Any) -> Any:
    """Round to the nearest integer, with ties to even. The lanes stay float64."""
    return emit_lanewise_call(builder, "rint", vector)


@register_operation
def floor_log2(builder: Any, vector: Any) -> Any:
    """Return ⌊log₂ x⌋ for positive normal numbers x, by extracting their exponent fields."""
    shifted = builder.lshr(builder.bitcast(vector, _LLVM_INT64_VECTOR), _LLVM_INT64_VECTOR(_MANTISSA_BIT_COUNT))
    exponents = builder.sub(builder.trunc(shifted, _LLVM_INT32_VECTOR), _LLVM_INT32_VECTOR(_EXPONENT_BIAS))
    return builder.sitofp(exponents, _LLVM_FLOAT64_VECTOR)


@register_operation
def compute_exp2(builder: Any, exponents: Any) -> Any:
    """Return 2ˣ for integer values x from −1022 to 1023, by constructing the exponent fields."""
    biased = builder.add(builder.fptosi(exponents, _LLVM_INT32_VECTOR), _LLVM_INT32_VECTOR(_EXPONENT_BIAS))
    bits = builder.shl(builder.zext(biased, _LLVM_INT64_VECTOR), _LLVM_INT64_VECTOR(_MANTISSA_BIT_COUNT))
    return builder.bitcast(bits, _LLVM_FLOAT64_VECTOR)


@register_operation
def count_differing_bits(builder: Any, first: Any, second: Any) -> Any:
    """Return the Hamming distance between the 64-bit patterns in each lane."""
    xor_bits = builder.xor(builder.bitcast(first, _LLVM_INT64_VECTOR), builder.bitcast(second, _LLVM_INT64_VECTOR))
    bit_counts = emit_intrinsic_call(builder, f"ctpop.v{LANE_COUNT}i64", _LLVM_INT64_VECTOR, xor_bits)
    return builder.uitofp(bit_counts, _LLVM_FLOAT64_VECTOR)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def allocate_stack_buffer(_: Any, length: Any) -> Any:
    """Return an uninitialized float64 array of `length` elements, which is a compile-time constant.

    The memory is in the calling function's stack frame, and is invalid after that function returns.
    """

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = alloca_once(builder, _LLVM_FLOAT64_VECTOR.element, length.literal_value)
        pointer.align = _CACHE_LINE_BYTES
        array, item_bytes = context.make_array(signature.return_type)(context, builder), arguments[0].type(8)
        populate_array(array, pointer, arguments, [item_bytes], item_bytes, meminfo=None)
        return array._getvalue()

    return types.float64[::1](length), lower_call


def _emit_pointer_and_mask(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, Any]:
    """Emit the pointer and the mask `lane < count`, for `arguments` that start with array, flat index and count."""
    lane_indices = _LLVM_INT64_VECTOR(list(range(LANE_COUNT)))
    mask = builder.icmp_signed("<", lane_indices, emit_broadcast(builder, arguments[2], LANE_COUNT))
    return emit_vector_pointer(context, builder, signature, arguments, LANE_COUNT)[0], mask


@intrinsic  # type: ignore[untyped-decorator]
def load_vector(_: Any, array: Any, index: Any, count: Any) -> Any:
    """Load `count` elements from flat `index` onwards. The other lanes are 0, and their memory is not accessed."""

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, mask = _emit_pointer_and_mask(context, builder, signature, arguments)
        name, zeros = f"masked.load.v{LANE_COUNT}f64.p0", _LLVM_FLOAT64_VECTOR(None)
        return emit_intrinsic_call(builder, name, _LLVM_FLOAT64_VECTOR, pointer, _ELEMENT_ALIGNMENT_BYTES, mask, zeros)

    return _VECTOR_TYPE(array, types.int64, types.int64), lower_call


@intrinsic  # type: ignore[untyped-decorator]
def store_vector(_: Any, array: Any, index: Any, count: Any, vector: Any) -> Any:
    """Store the first `count` lanes from flat `index` onwards."""

    def lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, mask = _emit_pointer_and_mask(context, builder, signature, arguments)
        name = f"masked.store.v{LANE_COUNT}f64.p0"
        emit_intrinsic_call(builder, name, ir.VoidType(), arguments[3], pointer, _ELEMENT_ALIGNMENT_BYTES, mask)

    return types.void(array, types.int64, types.int64, vector), lower_call
