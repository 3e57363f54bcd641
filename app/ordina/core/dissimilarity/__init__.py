"""Dissimilarity sources, metrics and nearest neighbours."""
