"""The resource limits of one request."""

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt

from ordina.core.errors import LimitError
from ordina.core.runtime.resources import get_cpu_limit, get_memory_limit


class Limits(BaseModel):
    max_body_bytes: PositiveInt = 2**30
    max_unzipped_bytes: PositiveInt = 2**29
    max_rows: PositiveInt = 1_000_000
    max_columns: PositiveInt = 200_000
    max_cells: PositiveInt = 120_000_000
    max_pairs: PositiveInt = 200_000_000
    max_memory_bytes: PositiveInt = Field(default_factory=lambda: get_memory_limit() // 2)
    max_direct_seconds: PositiveFloat = 60
    max_concurrent_calls: PositiveInt = Field(default_factory=lambda: 2 * get_cpu_limit())
    max_wait_seconds: PositiveFloat = 30
    max_stall_seconds: PositiveFloat = 60

    def validate_limit(self, name: str, amount: float, field: str | None = None) -> None:
        """Raise `LimitError` if `amount` exceeds the limit `max_<name>`."""
        limit = getattr(self, f"max_{name}")
        if amount > limit:
            raise LimitError(
                f"This request needs {amount:,.0f} {name.replace('_', ' ')}, and the limit is {limit:,}. "
                "Reduce the input.",
                field=field,
                limit_name=f"max_{name}",
            )

    def validate_table_size(self, row_count: int, column_count: int, field: str | None = None) -> None:
        self.validate_limit("rows", row_count, field)
        self.validate_limit("columns", column_count, field)
        self.validate_limit("cells", row_count * column_count, field)
