"""Analyses, one per module. Each validates a request model, calls the core and assembles a result."""
