"""A vectorized power function, because the C library's `pow` is scalar."""

from math import factorial, log, sqrt

from ordina.core.runtime.kernels import kernel_helper
from ordina.core.simd.float64 import compute_exp2, floor_log2, round_to_integer
from ordina.core.simd.vectors import SimdVector, select_lanes

# Highest degree first. Both series are accurate to rounding error on the reduced argument ranges.
_LOG2_SERIES = tuple(2 / log(2) / odd for odd in range(19, 0, -2))
_EXP2_SERIES = tuple(log(2) ** degree / factorial(degree) for degree in range(12, -1, -1))
_MIN_LOG2 = -500


@kernel_helper(forceinline=True)
def _evaluate_polynomial(coefficients: tuple[float, ...], x: SimdVector) -> SimdVector:
    total = coefficients[0] * x + coefficients[1]
    for degree in range(2, len(coefficients)):
        total = total * x + coefficients[degree]
    return total


@kernel_helper(forceinline=True)
def compute_fraction_power(base: SimdVector, exponent: float) -> SimdVector:
    """Compute base^exponent for 0 < base ≤ 1 ≤ exponent, clamped to at least 2⁻⁵⁰⁰ (negligible in a sum of ≥ 1)."""
    if exponent == 3 or exponent == 4:
        return base * base * (base if exponent == 3 else base * base)
    binary_exponent = floor_log2(base * sqrt(2))
    nearest_power = compute_exp2(binary_exponent)
    ratio = (base - nearest_power) / (base + nearest_power)
    log2 = exponent * (binary_exponent + ratio * _evaluate_polynomial(_LOG2_SERIES, ratio * ratio))
    log2 = select_lanes(log2 > _MIN_LOG2, log2, _MIN_LOG2)
    integer_part = round_to_integer(log2)
    return _evaluate_polynomial(_EXP2_SERIES, log2 - integer_part) * compute_exp2(integer_part)
