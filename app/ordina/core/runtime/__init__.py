"""Kernel compilation and caching, the thread pool, and progress monitoring."""
