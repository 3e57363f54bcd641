"""Exact nearest neighbours under any metric."""
