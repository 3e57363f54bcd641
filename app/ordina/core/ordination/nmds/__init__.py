"""Nonmetric and linear multidimensional scaling.

A configuration has shape (dimension_count, row_count), with rows in the shuffled order of `diagonals.CirculantLayout`.
Only `fit.fit_nmds` takes and returns coordinates in the source's order, with shape (row_count, dimension_count).
"""
