"""File format readers, one module per format."""
