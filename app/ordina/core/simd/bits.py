"""Scalar bit operations for kernels, which Numba provides only in an internal module."""

from numba.cpython.unsafe.numbers import trailing_zeros

__all__ = ["trailing_zeros"]
