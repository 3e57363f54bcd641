"""The Python API: analysis functions, results, fitted models and the HTTP client."""
