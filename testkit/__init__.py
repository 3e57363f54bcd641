"""Workloads, oracles and server fixtures shared by the tests and the benchmarks."""
