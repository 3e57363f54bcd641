"""Conversion of forms, uploads and request fields to tables and dissimilarity sources."""
