"""Storage exceptions whose messages are safe to return to a client, and translation of library errors to them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from obstore.exceptions import BaseError

from ordina.io.serialization import UnsupportedFormatError

logger = logging.getLogger(__name__)

DATABASE_ERRORS = (sa.exc.DBAPIError, sa.exc.TimeoutError)
OBJECT_STORE_ERRORS = (BaseError, OSError)


class UnavailableError(Exception):
    """The database or the object store is temporarily unavailable."""


class QuotaExceededError(Exception):
    """The owner's data sets and models would exceed the storage quota."""


@contextmanager
def translate_storage_errors() -> Iterator[None]:
    """Log a storage failure and raise `UnavailableError`. Only the first line is logged: it has no password or data."""
    try:
        yield
    except DATABASE_ERRORS as error:
        logger.warning("The job database failed: %s", str(getattr(error, "orig", error)).partition("\n")[0])
        raise UnavailableError("The job database is unreachable, or its disk is full. Try again later.") from None
    except OBJECT_STORE_ERRORS as error:
        logger.warning("The job storage failed: %s", str(error).partition("\n")[0])
        raise UnavailableError("The job storage is full or unreachable. Try again later.") from None
    except UnsupportedFormatError as error:
        raise UnavailableError(str(error)) from None
