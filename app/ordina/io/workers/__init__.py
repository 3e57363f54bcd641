"""Parsers that run in a child process; see `isolation`. To start quickly, they import nothing else from the package.

Each module has `parse_file(data, validate_size, **options)`, which returns a dictionary that `marshal` can write. It
calls `validate_size(row_count, column_count)` before it allocates a table.
"""

from collections.abc import Callable

type SizeValidator = Callable[[int, int], None]


class ParseError(Exception):
    """The file is invalid. The message is shown to the user."""
