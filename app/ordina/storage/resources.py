"""Stored data sets and models: a row in the database, and two immutable documents in the object store.

Creation has three steps: insert a tombstone row, write the documents, and publish the row. A resource is visible only
after the last step, and garbage collection deletes the documents of a tombstone, so a crash leaves all or nothing.
"""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypedDict

import sqlalchemy as sa

from ordina.io.serialization import count_bytes, estimate_loaded_bytes, serialize_document
from ordina.schemas.jobs import JobOptions
from ordina.storage.database import TOMBSTONE_SECONDS, Cursor, Database, select_page
from ordina.storage.errors import OBJECT_STORE_ERRORS, QuotaExceededError
from ordina.storage.objects import ObjectStore
from ordina.storage.owners import Owner
from ordina.storage.tables import resources

type ResourceKind = Literal["dataset", "model"]
type DocumentName = Literal["description", "state"]
DOCUMENT_NAMES: tuple[DocumentName, ...] = ("description", "state")


class ResourceValues(TypedDict):
    """The columns of a resource's row that follow from its content."""

    summary: dict[str, Any]
    byte_count: int
    memory_bytes: int


class ResourceContent(NamedTuple):
    summary: dict[str, Any]  # A few small JSON values for listings.
    documents: Mapping[DocumentName, Mapping[str, Any]]

    def serialize_documents(self) -> tuple[ResourceValues, dict[DocumentName, list[memoryview]]]:
        chunks_by_name = {name: serialize_document(document) for name, document in self.documents.items()}
        values = ResourceValues(
            summary=self.summary,
            byte_count=sum(map(count_bytes, chunks_by_name.values())),
            memory_bytes=estimate_loaded_bytes(self.documents["state"], count_bytes(chunks_by_name["state"])),
        )
        return values, chunks_by_name


class ResourceRecord(NamedTuple):
    """A published row of the resources table."""

    id: str
    kind: ResourceKind
    owner: str
    summary: dict[str, Any]
    byte_count: int
    memory_bytes: int
    created_at: float


_RECORD_COLUMNS = [resources.c[name] for name in ResourceRecord._fields]


class ResourceStore:
    def __init__(self, database: Database, objects: ObjectStore, options: JobOptions) -> None:
        self.database, self.objects, self.options = database, objects, options

    def create_resource(self, kind: ResourceKind, owner: Owner, content: ResourceContent) -> ResourceRecord:
        resource_id = secrets.token_hex(16)
        values, chunks_by_name = content.serialize_documents()
        self.validate_quota(owner, values["byte_count"])
        self.insert_tombstone(resource_id)
        try:
            for name, chunks in chunks_by_name.items():
                self.objects.save_chunks(get_document_key(resource_id, name), chunks)
            with self.database.begin_exclusive() as connection:
                return self.publish_resource(connection, resource_id, kind, owner, values)
        except (QuotaExceededError, *OBJECT_STORE_ERRORS):
            # Not after a database error, because a commit can succeed although its reply is lost.
            self.delete_documents(resource_id)
            raise

    def insert_tombstone(self, resource_id: str) -> None:
        """Do nothing if the row exists, which happens when a job that saves a model runs twice."""
        with suppress(sa.exc.IntegrityError):
            expires_at = self.database.now + TOMBSTONE_SECONDS
            self.database.execute_statement(resources.insert().values(id=resource_id, expires_at=expires_at))

    def publish_resource(
        self, connection: sa.Connection, resource_id: str, kind: ResourceKind, owner: Owner, values: ResourceValues
    ) -> ResourceRecord:
        """Make a tombstone visible. `connection` is in an exclusive transaction, so the quota check has no race."""
        self.validate_quota(owner, values["byte_count"], connection)
        update = resources.update().where(resources.c.id == resource_id).returning(*_RECORD_COLUMNS)
        update = update.values(kind=kind, owner=owner.key_id, created_at=self.database.now, expires_at=None, **values)
        return ResourceRecord._make(connection.execute(update).one())

    def validate_quota(self, owner: Owner, byte_count: int, connection: sa.Connection | None = None) -> None:
        """Raise `QuotaExceededError` unless `owner` can store another resource of `byte_count` bytes."""
        query = sa.select(sa.func.count().label("count"), sa.func.sum(resources.c.byte_count).label("bytes"))
        (usage,) = self.database.execute_statement(query.where(resources.c.owner.in_(owner.key_ids)), connection)
        used_bytes, options = int(usage["bytes"] or 0), self.options
        if usage["count"] >= options.max_stored_resources:
            raise QuotaExceededError(
                f"You have {usage['count']:,} data sets and models, and the quota is {options.max_stored_resources:,}. "
                "Delete some, or have the operator raise ORDINA_MAX_STORED_RESOURCES."
            )
        if used_bytes + byte_count > options.max_stored_bytes:
            raise QuotaExceededError(
                f"Your data sets and models take {used_bytes:,} bytes, this one needs at least {byte_count:,}, and the "
                f"quota is {options.max_stored_bytes:,}. "
                "Delete some, or have the operator raise ORDINA_MAX_STORED_BYTES."
            )

    def get_resource(self, kind: ResourceKind, owner: Owner, resource_id: str) -> ResourceRecord | None:
        rows = self.database.execute_statement(_select_resources(kind, owner).where(resources.c.id == resource_id))
        return ResourceRecord(**rows[0]) if rows else None

    def list_resources(
        self, kind: ResourceKind, owner: Owner, cursor: Cursor | None, limit: int
    ) -> list[ResourceRecord]:
        query = select_page(_select_resources(kind, owner), resources, cursor, limit)
        return [ResourceRecord(**row) for row in self.database.execute_statement(query)]

    def load_document(self, record: ResourceRecord, name: DocumentName) -> dict[str, Any] | None:
        """Return None if the resource was deleted concurrently."""
        try:
            return self.objects.load_document(get_document_key(record.id, name))
        except FileNotFoundError:
            if self.get_resource(record.kind, Owner(record.owner, [record.owner]), record.id):
                raise
            return None

    def delete_resource(self, resource_id: str) -> None:
        """Reduce the row to a tombstone, and delete the documents."""
        null_values = dict.fromkeys(ResourceRecord._fields[1:])
        update = resources.update().where(resources.c.id == resource_id)
        update = update.values(expires_at=self.database.now + TOMBSTONE_SECONDS, **null_values)
        self.database.execute_statement(update)
        self.delete_documents(resource_id)

    def delete_documents(self, resource_id: str) -> None:
        with suppress(*OBJECT_STORE_ERRORS):  # Remaining documents are collected when the tombstone expires.
            self.objects.delete_prefix(_get_prefix(resource_id))

    def collect_garbage(self) -> None:
        """Delete expired tombstones. Rows are deleted last, so that the next call completes an interrupted one."""
        query = sa.select(resources.c.id).where(resources.c.expires_at <= self.database.now).limit(100)
        while resource_ids := [row["id"] for row in self.database.execute_statement(query)]:
            for resource_id in resource_ids:
                self.objects.delete_prefix(_get_prefix(resource_id))
            self.database.execute_statement(resources.delete().where(resources.c.id.in_(resource_ids)))


def get_document_key(resource_id: str, name: DocumentName) -> str:
    return f"{_get_prefix(resource_id)}/{name}"


def _get_prefix(resource_id: str) -> str:
    return f"resources/{resource_id}"


def _select_resources(kind: ResourceKind, owner: Owner) -> sa.Select[Any]:
    return sa.select(*_RECORD_COLUMNS).where(resources.c.kind == kind, resources.c.owner.in_(owner.key_ids))
