"""Distances between the rows of a table."""
