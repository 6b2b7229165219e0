"""A person's records as one turn sees them: what is stored, under what the turn has written."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Protocol, cast

from frontdesk.core.errors import ToolError
from frontdesk.core.records import Query, R, Record, index_value


class RecordReader(Protocol):
    """The stored records of one owner."""

    async def find(self, query: Query[R]) -> list[R]: ...

    async def count(self, query: Query[Any]) -> int: ...

    async def count_by(self, query: Query[Any], index: str) -> dict[str, int]: ...


@dataclass(frozen=True)
class Change:
    before: Record | None
    after: Record | None
    """None for a deletion."""


class Records:
    """Reads are awaited. Writes are staged, shown to later reads, and stored by the turn's commit."""

    def __init__(self, reader: RecordReader, owner: str, now: datetime) -> None:
        self._reader = reader
        self._owner = owner
        self._now = now
        self._found: dict[str, list[Any]] = {}
        self.seen: dict[str, Record] = {}
        """Each stored record as it was first read. The commit checks that they are unchanged."""
        self.changes: dict[str, Change] = {}

    async def find(
        self, type: type[R], /, *, limit: int | None = None, order_by: str | None = None, **where: object
    ) -> list[R]:
        """The person's records of a type, oldest first. With `limit`, only the newest.

        With `order_by`, those that have a value in that index, lowest first. `limit` then keeps the lowest.
        """
        return await self._find(Query(type, where, limit=limit, order_by=order_by))

    async def get(self, type: type[R], id: str) -> R | None:
        if id in self.seen or id in self.changes:
            record = self._current(id)
            return record if isinstance(record, type) else None
        return next(iter(await self._find(Query(type, id=id))), None)

    async def deleted(self, type: type[R], /) -> list[R]:
        """Those deleted before this turn, as they last were. They can only be read."""
        if not type.soft_delete:
            raise TypeError(f"Set {type.__name__}.soft_delete, or a deleted record's fields are erased")
        return await self._reader.find(Query(type, deleted=True))

    async def count(self, type: type[Record], /, **where: object) -> int:
        query = Query(type, where, without=frozenset(self.changes))
        return await self._reader.count(query) + len(self._staged(query))

    async def count_by(self, type: type[Record], index: str, /, **where: object) -> Counter[Any]:
        """How many records have each value of an index. A value that is not a number is given as text."""
        query = Query(type, where, without=frozenset(self.changes))
        counts = Counter(await self._reader.count_by(query, index))
        counts.update(key for record in self._staged(query) for key in record.index_keys(index))
        return Counter({index_value(type, index, key): count for key, count in counts.items()})

    def as_stored(self, record: R) -> R | None:
        """The record without this turn's changes. None if this turn added it."""
        return cast(R | None, self.seen.get(record.id))

    def add(self, record: R) -> R:
        if record.version or record.id in self.changes:
            raise ValueError(f"{record.kind()} {record.id} already exists; use update()")
        # A microsecond apart, so that records added together keep their order.
        now = self._now + timedelta(microseconds=len(self.changes))
        record = record.model_copy(update={"owner": self._owner, "created_at": now, "updated_at": now})
        self.changes[record.id] = Change(None, record)
        return record

    def update(self, record: R, /, **changes: object) -> R:
        """Validate and stage changes. They apply on top of this turn's earlier ones."""
        current = self._existing(record)
        updated = current.changed(**changes)
        if updated != current:
            updated = updated.model_copy(update={"updated_at": self._now})
            self.changes[record.id] = Change(self.seen.get(record.id), updated)
        return updated

    def delete(self, record: Record) -> None:
        self._existing(record)
        self.changes[record.id] = Change(self.seen.get(record.id), None)

    def _current(self, id: str) -> Record | None:
        return self.changes[id].after if id in self.changes else self.seen.get(id)

    def _existing(self, record: R) -> R:
        # Only what this turn read or added can be written, and it reads only this person's records.
        if (current := self._current(record.id)) is None:
            raise ToolError(f"There is no {record.kind()} {record.id}.")
        return cast(R, current)

    def _staged(self, query: Query[R]) -> list[R]:
        written = (change.after for change in self.changes.values())
        return [cast(R, record) for record in written if record and query.matches(record)]

    async def _find(self, query: Query[R]) -> list[R]:
        # Ask for enough that the limit is still met once the staged records are taken out.
        wider = replace(query, limit=query.limit and query.limit + len(self.changes))
        if (key := repr(wider)) not in self._found:
            self._found[key] = [
                self.seen.setdefault(each.id, each) for each in await self._reader.find(wider)
            ]
        if not self.changes:
            # They came in order. Sorting them again would work out an index of each, on the event loop.
            return list(self._found[key])
        stored = [record for record in self._found[key] if record.id not in self.changes]
        return query.arrange([*stored, *self._staged(query)])
