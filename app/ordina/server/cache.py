"""The cache of loaded data sets and models. It uses the part of the memory budget that requests leave free."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from ordina.storage.resources import ResourceRecord


@dataclass
class CacheEntry:
    record: ResourceRecord
    value: Any
    byte_count: int
    verified_at: float  # On the monotonic clock: the start of the last query that found the resource's row.


class ResourceCache:
    """A least-recently-used cache, bounded in bytes. It is modified only on the event loop."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes, self.byte_count = max_bytes, 0
        self._entries: OrderedDict[tuple[str, str], CacheEntry] = OrderedDict()

    def get_entry(self, key: tuple[str, str]) -> CacheEntry | None:
        """`key` is the resource id, and the name of the form in which it was loaded."""
        if entry := self._entries.get(key):
            self._entries.move_to_end(key)
        return entry

    def add_entry(self, key: tuple[str, str], entry: CacheEntry, available_bytes: int) -> None:
        """Add `entry` under a new `key`, unless it exceeds `max_bytes` or `available_bytes` by itself."""
        capacity = min(self.max_bytes, available_bytes)
        if entry.byte_count <= capacity:
            self.evict_entries(capacity - entry.byte_count)
            self._entries[key] = entry
            self.byte_count += entry.byte_count

    def remove_resource(self, resource_id: str) -> None:
        for key in [key for key in self._entries if key[0] == resource_id]:
            self.byte_count -= self._entries.pop(key).byte_count

    def evict_entries(self, max_bytes: int) -> None:
        """Evict the least recently used entries until at most `max_bytes` remain."""
        while self._entries and self.byte_count > max_bytes:
            self.byte_count -= self._entries.popitem(last=False)[1].byte_count
