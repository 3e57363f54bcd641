"""Distances between rankings: parsing, the list representation, and a pairwise and a vectorized path per metric."""
