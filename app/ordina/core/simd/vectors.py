"""The Numba type of a SIMD vector, its operators, and the helpers that define further operations."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

type SimdVector = Any  # A vector or a mask. Neither has a Python representation.
type Emitter = Callable[..., Any]  # (IRBuilder, *LLVM values) -> LLVM value

INT32 = ir.IntType(32)
_LLVM_ELEMENT_TYPES = {types.float64: ir.DoubleType(), types.float32: ir.FloatType(), types.boolean: ir.IntType(1)}
# "fast" permits reassociation and approximate reciprocals, and assumes that no value is NaN or infinite.
_FASTMATH_FLAGS = {ir.DoubleType(): ("contract",), ir.FloatType(): ("fast",)}


class VectorType(types.Type):  # type: ignore[misc]
    """The Numba type of `lane_count` values of the Numba scalar type `element_type`. A mask has boolean elements."""

    def __init__(self, element_type: Any, lane_count: int) -> None:
        super().__init__(f"{lane_count} x {element_type}")  # Numba compares types by this name.
        self.element_type, self.lane_count = element_type, lane_count
        self.llvm_type = ir.VectorType(_LLVM_ELEMENT_TYPES[element_type], lane_count)


# A primitive data model represents the vector as a single LLVM value, which can stay in registers.
register_model(VectorType)(lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, numba_type.llvm_type))


def emit_broadcast(builder: Any, scalar: Any, lane_count: int) -> Any:
    """Emit a vector with `scalar` in every lane: an insertion into lane 0, and a shuffle with all-zero indices."""
    undefined_vector = ir.VectorType(scalar.type, lane_count)(ir.Undefined)
    vector = builder.insert_element(undefined_vector, scalar, INT32(0))
    return builder.shuffle_vector(vector, undefined_vector, ir.VectorType(INT32, lane_count)(None))


def emit_intrinsic_call(builder: Any, name: str, return_type: Any, *arguments: Any) -> Any:
    """Emit a call of the intrinsic `llvm.<name>`. `name` includes the type suffixes, as in `ctpop.v8i64`."""
    function_type = ir.FunctionType(return_type, [argument.type for argument in arguments])
    function = get_or_insert_function(builder.module, function_type, f"llvm.{name}")
    element_type = getattr(return_type, "element", return_type)
    return builder.call(function, arguments, fastmath=_FASTMATH_FLAGS.get(element_type, ()))


def emit_lanewise_call(builder: Any, name: str, *vectors: Any) -> Any:
    """Emit a call of an intrinsic whose operands and result have one vector type. `name` has no type suffix."""
    llvm_type = vectors[0].type
    type_suffix = f"v{llvm_type.count}{llvm_type.element.intrinsic_name}"
    return emit_intrinsic_call(builder, f"{name}.{type_suffix}", llvm_type, *vectors)


def emit_vector_pointer(context: Any, builder: Any, signature: Any, arguments: Any, lane_count: int) -> tuple[Any, Any]:
    """Emit a pointer to `lane_count` array elements, and return it with their LLVM vector type.

    The first two `arguments` of the calling intrinsic must be a C-contiguous array and a flat index into it.
    """
    array_type = signature.args[0]
    data_pointer = context.make_array(array_type)(context, builder, arguments[0]).data
    llvm_type = ir.VectorType(context.get_data_type(array_type.dtype), lane_count)
    return builder.bitcast(builder.gep(data_pointer, [arguments[1]]), llvm_type.as_pointer()), llvm_type


def register_operation(emit: Emitter, return_type: Any = None, function: Any = None) -> Callable[..., SimdVector]:
    """Make `function` (by default, `emit` itself) callable in kernels when at least one operand is a vector.

    `emit` takes the builder and one to three operands. Scalar operands are first cast and broadcast to the type of the
    last vector operand. The result has that type too, unless `return_type` is a Numba scalar type, or the class
    `VectorType` for a mask.
    """
    operand_count, function = emit.__code__.co_argcount - 1, function or emit

    def find_vector_type(operand_types: Any) -> Any:
        vector_types = [operand_type for operand_type in operand_types if isinstance(operand_type, VectorType)]
        return vector_types[-1] if vector_types else None

    def infer_return_type(first: Any, second: Any = None, third: Any = None) -> Any:
        vector_type = find_vector_type([first, second, third])
        if vector_type is None:
            return None  # Numba continues with its own overloads of `function`.
        if return_type is VectorType:
            return VectorType(types.boolean, vector_type.lane_count)
        return return_type or vector_type

    def lower_call(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        vector_type = find_vector_type(signature.args)

        def convert_to_vector(operand: Any, operand_type: Any) -> Any:
            if isinstance(operand_type, VectorType):
                return operand
            scalar = context.cast(builder, operand, operand_type, vector_type.element_type)
            return emit_broadcast(builder, scalar, vector_type.lane_count)

        return emit(builder, *map(convert_to_vector, operands, signature.args))

    type_callable(function)(lambda _: infer_return_type)
    # One pattern for each position of the first vector operand, so that no call matches two patterns.
    for position in range(operand_count):
        pattern = [*[types.Number] * position, VectorType, *[types.Any] * (operand_count - position - 1)]
        lower_builtin(function, *pattern)(lower_call)
    return function  # type: ignore[no-any-return]


def define_zero_constructor(vector_type: VectorType) -> Callable[[], SimdVector]:
    """Return an intrinsic without parameters that creates a vector of zeros."""
    return intrinsic(lambda _: (vector_type(), lambda *_: vector_type.llvm_type(None)))  # type: ignore[no-any-return]


def _register_arithmetic(instruction: str, *operators: Any) -> None:
    def emit_instruction(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=_FASTMATH_FLAGS[left.type.element])

    for function in operators:
        register_operation(emit_instruction, function=function)


def _register_comparison(symbol: str, function: Any) -> None:
    """The comparison is ordered: a lane that holds NaN compares false."""
    register_operation(lambda builder, left, right: builder.fcmp_ordered(symbol, left, right), VectorType, function)


_register_arithmetic("fadd", operator.add, operator.iadd)
_register_arithmetic("fsub", operator.sub)
_register_arithmetic("fmul", operator.mul)
_register_arithmetic("fdiv", operator.truediv)
_register_comparison(">", operator.gt)
_register_comparison(">=", operator.ge)
register_operation(lambda builder, vector: emit_lanewise_call(builder, "fabs", vector), function=abs)


@register_operation
def select_lanes(builder: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """Choose each lane by `mask`, as `numpy.where` does. At least one of the two alternatives must be a vector."""
    return builder.select(mask, if_true, if_false)


@register_operation
def compute_sqrt(builder: Any, vector: Any) -> Any:
    return emit_lanewise_call(builder, "sqrt", vector)
