"""Pydantic models of requests and results, shared by every interface."""
