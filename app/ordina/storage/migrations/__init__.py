"""Alembic migrations. Revision N produces storage format N, and records that number in `ordina_format`."""

from pathlib import Path

import sqlalchemy as sa


def upgrade_schema(connection: sa.Connection) -> None:
    """Apply all pending migrations within the transaction of `connection`."""
    # Alembic is slow to import, and only the first process of a new version needs it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
