"""Connections and transactions on SQLite or PostgreSQL."""

import fcntl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ordina.io.serialization import FORMAT_VERSION, UnsupportedFormatError
from ordina.schemas.jobs import JobOptions
from ordina.storage.errors import UnavailableError
from ordina.storage.migrations import upgrade_schema
from ordina.storage.tables import formats

type Cursor = tuple[float, str]  # The `created_at` and `id` of the last row of the previous page.

# Far longer than any write to the object store takes, so that garbage collection runs after the last write.
TOMBSTONE_SECONDS = 3600
# PostgreSQL terminates the session of a process that stalls inside a transaction, which releases its locks.
IDLE_TRANSACTION_TIMEOUT_SECONDS = 5
# Longer than the idle timeout, so that a statement that waits for a stalled process succeeds.
LOCK_TIMEOUT_SECONDS = 15
_ADVISORY_LOCK_ID = int.from_bytes(b"ordina")
# With these libpq options, an unreachable server causes an error within seconds instead of blocking.
_NETWORK_TIMEOUTS = {"connect_timeout": 5, "tcp_user_timeout": 10_000, "keepalives_idle": 5, "keepalives_interval": 2}


class Database:
    """The connection pool. The constructor creates or migrates the schema. `now` is the SQL for the current time."""

    def __init__(self, options: JobOptions) -> None:
        self.is_sqlite = options.database_url is None
        if options.database_url is None:
            self.engine = _create_sqlite_engine(options.data_directory)
            self.now = sa.literal_column("((julianday('now') - 2440587.5) * 86400)", sa.Double)
        else:
            self.engine = _create_postgresql_engine(options.database_url.get_secret_value())
            self.now = sa.literal_column("date_part('epoch', statement_timestamp())", sa.Double)
        self._autocommit_engine = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        self._exclusive_lock = threading.Lock()
        try:
            self._migrate_schema()
        except Exception:
            self.engine.dispose()
            raise

    def _migrate_schema(self) -> None:
        # DBOS is slow to import, so commands that open no store do not import it.
        from dbos import DBOS
        from dbos import error as dbos_errors

        with self.begin_exclusive() as connection:
            has_schema = sa.inspect(connection).has_table(formats.name)
            version = connection.execute(formats.select()).scalar_one() if has_schema else 0
            if version > FORMAT_VERSION:
                raise UnsupportedFormatError(version)
            if version < FORMAT_VERSION:
                if not self.is_sqlite:  # Alembic is imported inside the transaction.
                    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
                upgrade_schema(connection)
        try:
            DBOS.migrate(self.engine.url.render_as_string(hide_password=False))
        except dbos_errors.DBOSInitializationError as error:  # Another process holds DBOS's migration lock.
            raise UnavailableError(str(error)) from None

    @contextmanager
    def begin_exclusive(self) -> Iterator[sa.Connection]:
        """Begin a transaction that is serialized with every other exclusive transaction, in any process.

        Only one thread per process waits for the database's lock. Otherwise each waiting session of a stalled process
        would acquire the lock in turn, and hold it until its own idle timeout.
        """
        if not self._exclusive_lock.acquire(timeout=LOCK_TIMEOUT_SECONDS):
            raise sa.exc.TimeoutError(f"No exclusive transaction could begin within {LOCK_TIMEOUT_SECONDS} s")
        try:
            with self.engine.begin() as connection:
                connection.exec_driver_sql(
                    "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK_ID})"
                )
                yield connection
        finally:
            self._exclusive_lock.release()

    def execute_statement(
        self, statement: sa.Executable, connection: sa.Connection | None = None
    ) -> list[sa.RowMapping]:
        """Return the rows of `statement`. Without `connection` it autocommits, so a stalled process holds no lock."""
        if connection is None:
            with self._autocommit_engine.connect() as autocommit_connection:
                return self.execute_statement(statement, autocommit_connection)
        result = connection.execute(statement)
        return list(result.mappings()) if result.returns_rows else []


def select_page(query: sa.Select[Any], table: sa.Table, cursor: Cursor | None, limit: int) -> sa.Select[Any]:
    """Restrict `query` to the `limit` newest rows of `table` that are older than `cursor` (keyset pagination)."""
    if cursor:
        query = query.where(sa.tuple_(table.c.created_at, table.c.id) < cursor)
    return query.order_by(table.c.created_at.desc(), table.c.id.desc()).limit(limit)


def _create_sqlite_engine(data_directory: Path) -> sa.Engine:
    data_directory.mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds users' data.
    url = sa.URL.create("sqlite", database=str(data_directory / "jobs.sqlite"))
    engine = sa.create_engine(url, connect_args={"timeout": 30}, hide_parameters=True)
    # Processes that enable the write-ahead log concurrently get lock errors.
    with (data_directory / "setup.lock").open("w") as lock_file, engine.connect() as connection:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    return engine


def _create_postgresql_engine(database_url: str) -> sa.Engine:
    url = sa.make_url(database_url).set(drivername="postgresql+psycopg")
    timeouts = {name: value for name, value in _NETWORK_TIMEOUTS.items() if name not in url.query}
    engine = sa.create_engine(url, connect_args=timeouts, pool_pre_ping=True, pool_timeout=5, hide_parameters=True)

    # Set by statement, because connection poolers reject libpq's `options` parameter.
    @sa.event.listens_for(engine, "connect")
    def set_session_timeouts(connection: Any, _: object) -> None:
        connection.execute(f"SET idle_in_transaction_session_timeout = '{IDLE_TRANSACTION_TIMEOUT_SECONDS}s'")
        connection.execute(f"SET lock_timeout = '{LOCK_TIMEOUT_SECONDS}s'")
        connection.commit()

    return engine
