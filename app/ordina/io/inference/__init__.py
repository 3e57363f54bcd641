"""Inference of what a text file or workbook does not declare: its dialect, bounds, header, ids and cell values."""
