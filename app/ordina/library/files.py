"""Writing of output files."""

import os
import secrets
from collections.abc import Buffer, Iterable
from pathlib import Path


def write_file(path: str | os.PathLike[str], chunks: Iterable[Buffer]) -> None:
    """Write through a temporary file, so that a failure leaves an existing file unchanged."""
    destination = Path(path).expanduser().resolve()
    temporary_path = destination.with_name(f".{destination.name}.{secrets.token_hex(4)}")
    try:
        with temporary_path.open("xb") as file:
            file.writelines(chunks)
        temporary_path.replace(destination)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary_path.unlink(missing_ok=True)
