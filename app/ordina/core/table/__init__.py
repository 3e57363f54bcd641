"""Typed tables: cell encoding, and preprocessing with separate fit and transform steps."""
