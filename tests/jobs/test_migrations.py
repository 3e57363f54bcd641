"""Schema migrations, on SQLite and PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from ordina.io.serialization import FORMAT_VERSION
from ordina.schemas.jobs import JobOptions
from ordina.storage.database import Database
from ordina.storage.tables import formats, metadata, resources
from testkit.clients import run_in_process
from tests.jobs.helpers import execute_statement, submit_job


def is_application_table(name, kind, _):
    return kind != "table" or (name.startswith("ordina_") and name != "ordina_alembic_version")


def test_concurrent_migrations_produce_the_declared_schema(any_store):
    with ThreadPoolExecutor(3) as executor:
        databases = list(executor.map(Database, [JobOptions(**any_store)] * 3))
    with databases[0].engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_application_table})
        assert compare_metadata(context, metadata) == []
        assert connection.scalars(formats.select()).all() == [FORMAT_VERSION]
    for database in databases:
        database.engine.dispose()


def test_format_1_database_is_migrated_with_its_jobs(any_store):
    """The frozen fixture covers SQLite only, so this test reverts a current database to the schema of format 1."""
    with run_in_process(**any_store) as server:
        path = submit_job(server)
        job = server.get(path).json()
        for statement in (
            "DROP TABLE ordina_alembic_version",
            "DROP TABLE ordina_resources",
            "ALTER TABLE ordina_jobs DROP COLUMN owner_key_ids",
            "UPDATE ordina_format SET version = 1",
        ):
            execute_statement(server, sa.text(statement))
    with run_in_process(**any_store) as server:
        assert server.get(path).json() == job
        assert execute_statement(server, resources.select()) == []
