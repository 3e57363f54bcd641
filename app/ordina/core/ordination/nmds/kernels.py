"""Helpers for the numerical loops of NMDS."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from ordina.core.arrays import Float64Vector
from ordina.core.runtime.kernels import FASTMATH_FLAGS, kernel, kernel_helper

fast_kernel = partial(kernel, fastmath=FASTMATH_FLAGS)
fast_helper = partial(kernel_helper, fastmath=FASTMATH_FLAGS)
# Each helper is compiled and optimized separately, and again with every caller. Those with one caller therefore use
# `inline="always"`.

# Numba compiles a separate specialization of a helper for each literal argument, so callers pass constants as NumPy
# scalars (`np.int64(0)`, `np.True_`). Compiled code has one type for both members of each union.
type KernelInt = int | np.int64
type KernelBool = bool | np.bool_


def sum_products(first: Float64Vector, second: Float64Vector) -> float:
    """A dot product without BLAS, whose threads compete with ours and make the rounding depend on their number."""
    return float(np.einsum("i,i", first, second))


def specialize_dimensions[Function: Callable[..., Any]](loop: Function) -> Function:
    """Inline a copy of `loop` for each common value of its first argument, `dimension_count`.

    With a constant count LLVM unrolls the loops over axes, which more than doubles the speed.
    """
    inlined_loop = fast_helper(forceinline=True)(loop)

    def dispatch_loop(dimension_count: int, *arguments: Any) -> Any:
        if dimension_count == 2:
            return inlined_loop(np.int64(2), *arguments)
        if dimension_count == 3:
            return inlined_loop(np.int64(3), *arguments)
        if dimension_count == 4:
            return inlined_loop(np.int64(4), *arguments)
        return inlined_loop(dimension_count, *arguments)

    dispatch_loop.__qualname__ = f"specialized_{loop.__name__}"
    return cast(Function, fast_helper(forceinline=True)(dispatch_loop))
