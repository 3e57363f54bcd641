"""Permutation tests. `permutations` is the engine; each test has one module and returns its whole result."""
