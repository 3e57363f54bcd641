"""Add data sets and models, and record the key group of a job's owner."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "ordina_resources",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text),
        sa.Column("owner", sa.Text),
        sa.Column("summary", sa.JSON),
        sa.Column("byte_count", sa.BigInteger),
        sa.Column("memory_bytes", sa.BigInteger),
        sa.Column("created_at", sa.Double),
        sa.Column("expires_at", sa.Double, index=True),
    )
    op.create_index("ordina_resources_by_age", "ordina_resources", ["owner", "kind", "created_at"])
    op.add_column("ordina_jobs", sa.Column("owner_key_ids", sa.JSON))
    op.execute("UPDATE ordina_format SET version = 2")
