"""The current database schema. Every change needs a revision in `migrations/versions/`.

Timestamps are Unix seconds from the database's clock, so hosts need no synchronized clocks.
"""

import sqlalchemy as sa

metadata = sa.MetaData()

formats = sa.Table("ordina_format", metadata, sa.Column("version", sa.Integer, nullable=False))

workers = sa.Table(
    "ordina_workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("alive_until", sa.Double, nullable=False),
)

jobs = sa.Table(
    "ordina_jobs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("owner", sa.Text),
    sa.Column("analysis", sa.Text),
    sa.Column("idempotency_key", sa.Text),
    sa.Column("fingerprint", sa.Text),
    # Null while the input is being written, and after deletion: a tombstone that marks objects for garbage collection.
    sa.Column("status", sa.Text, index=True),
    sa.Column("attempts", sa.Integer, nullable=False, default=0),
    sa.Column("fraction", sa.Double, nullable=False, default=0),
    sa.Column("stage", sa.Text),
    sa.Column("best_stress", sa.Double),
    sa.Column("failure", sa.JSON(none_as_null=True)),
    sa.Column("result_bytes", sa.BigInteger),  # The memory that a server reserves to load the result.
    sa.Column("created_at", sa.Double),
    sa.Column("started_at", sa.Double),
    sa.Column("finished_at", sa.Double),
    sa.Column("expires_at", sa.Double, nullable=False, index=True),
    # The owner's key group at submission, whose quota applies to a model that the job saves.
    sa.Column("owner_key_ids", sa.JSON(none_as_null=True)),
    sa.Index("ordina_jobs_by_age", "owner", "created_at"),
    sa.Index("ordina_jobs_by_key", "owner", "idempotency_key"),
)

# Data sets and models. A tombstone has only `id` and `expires_at`; a published row has all but `expires_at`.
resources = sa.Table(
    "ordina_resources",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text),
    sa.Column("owner", sa.Text),
    sa.Column("summary", sa.JSON(none_as_null=True)),
    sa.Column("byte_count", sa.BigInteger),
    sa.Column("memory_bytes", sa.BigInteger),  # The estimated size of its state, once loaded.
    sa.Column("created_at", sa.Double),
    sa.Column("expires_at", sa.Double, index=True),
    sa.Index("ordina_resources_by_age", "owner", "kind", "created_at"),
)
