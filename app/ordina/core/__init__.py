"""Numerical routines on NumPy, SciPy and Numba: arrays in, typed results out."""
