"""Ownership of jobs, data sets and models."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple


class Owner(NamedTuple):
    """A caller. New rows are stored under `key_id`, and the rows stored under any of `key_ids` are accessible."""

    key_id: str
    key_ids: Sequence[str]  # Of every key in the caller's group, including `key_id`.


ANONYMOUS_OWNER = Owner("anonymous", ("anonymous",))


def compute_key_id(api_key: str) -> str:
    """Return an identifier of `api_key` that is safe to store."""
    return hashlib.sha256(f"ordina:{api_key}".encode()).hexdigest()[:32]
