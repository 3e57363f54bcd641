"""Checks for files that can be read in more than one way. Each problem carries the options that resolve it."""
