"""Clustering of weighted rows from their dissimilarities, cluster validation and profiles, and consensus rankings."""
