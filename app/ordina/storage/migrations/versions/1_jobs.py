"""Create the tables for jobs and worker leases."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    if sa.inspect(op.get_bind()).has_table("ordina_format"):
        return  # The release that introduced format 1 created these tables without Alembic.
    formats = op.create_table("ordina_format", sa.Column("version", sa.Integer, nullable=False))
    op.bulk_insert(formats, [{"version": 1}])
    op.create_table(
        "ordina_workers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("alive_until", sa.Double, nullable=False),
    )
    op.create_table(
        "ordina_jobs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text),
        sa.Column("analysis", sa.Text),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("fingerprint", sa.Text),
        sa.Column("status", sa.Text, index=True),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("fraction", sa.Double, nullable=False),
        sa.Column("stage", sa.Text),
        sa.Column("best_stress", sa.Double),
        sa.Column("failure", sa.JSON),
        sa.Column("result_bytes", sa.BigInteger),
        sa.Column("created_at", sa.Double),
        sa.Column("started_at", sa.Double),
        sa.Column("finished_at", sa.Double),
        sa.Column("expires_at", sa.Double, nullable=False, index=True),
    )
    op.create_index("ordina_jobs_by_age", "ordina_jobs", ["owner", "created_at"])
    op.create_index("ordina_jobs_by_key", "ordina_jobs", ["owner", "idempotency_key"])
