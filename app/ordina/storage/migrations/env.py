"""Alembic's entry point. `upgrade_schema` supplies the connection and owns its transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="ordina_alembic_version")
context.run_migrations()
