"""Records: validated JSON with an owner, a version, a history, indexes and private links."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any, TypeVar

from pydantic_core import from_json, to_json
from sqlalchemy import ColumnElement, bindparam, delete, func, insert, select, update

from frontdesk.core.ids import digest, new_link_token
from frontdesk.core.records import KEY_FORMAT, Condition, Query, R, Record
from frontdesk.core.staging import Change
from frontdesk.store import facts
from frontdesk.store.database import Store
from frontdesk.store.schema import links, record_changes, record_keys, records
from frontdesk.store.transaction import AnyRow, Conflict, Transaction

T = TypeVar("T")
_r, _k = records.c, record_keys.c


@dataclass(frozen=True, slots=True)
class Scope:
    workspace: str
    assistant: str
    owner: str | None = None
    """None is everyone's records, which only staff and exports may read."""

    def index(self, type: type[Record], name: str) -> str:
        return f"{self.workspace}/{self.assistant}/{type.kind()}/{name}"


@dataclass(frozen=True, slots=True)
class Reader:
    """A scope's records, for a turn to read."""

    store: Store
    scope: Scope

    async def find(self, query: Query[R]) -> list[R]:
        return await self.store.read(find, self.scope, query)

    async def count(self, query: Query[Any]) -> int:
        return await self.store.read(count, self.scope, query)

    async def count_by(self, query: Query[Any], index: str) -> dict[str, int]:
        return await self.store.read(count_by, self.scope, query, index)


def find(tx: Transaction, scope: Scope, query: Query[R]) -> list[R]:
    chosen = select(_r.id, _r.owner, _r.version, _r.created_at, _r.updated_at, _r.data)
    if query.order_by:
        lowest = func.min(_k.key).label("lowest")
        keyed = select(_k.record_id, lowest).where(*_keyed(scope, query)).group_by(_k.record_id)
        first = keyed.order_by(lowest, _k.record_id).limit(query.limit).subquery()
        rows = tx.run(chosen.join(first, first.c.record_id == _r.id).order_by(first.c.lowest, _r.id)).all()
    else:
        newest = chosen.where(*matching(scope, query)).order_by(_r.created_at.desc()).limit(query.limit)
        rows = tx.run(newest).all()[::-1]
    return [from_row(query.type, row) for row in rows]


def count(tx: Transaction, scope: Scope, query: Query[Any]) -> int:
    if query.conditions():
        counted = select(func.count(_k.record_id.distinct())).where(*_keyed(scope, query))
    else:
        counted = select(func.count()).where(*matching(scope, query))
    return int(tx.run(counted).scalar_one())


def count_by(tx: Transaction, scope: Scope, query: Query[Any], index: str) -> dict[str, int]:
    if index not in query.type.indexes:
        raise TypeError(f"Add {index} to {query.type.__name__}.indexes to count by it")
    counts = select(_k.key, func.count()).where(
        *in_index(scope, query.type, index), *_narrowed(scope, query, _k.record_id)
    )
    return {row[0]: row[1] for row in tx.run(counts.group_by(_k.key))}


def history(tx: Transaction, record_id: str) -> Sequence[AnyRow]:
    """Each version's `actor`, `created_at` and changed `fields`, which are None for a deletion."""
    return tx.run(
        select(record_changes).where(record_changes.c.record_id == record_id).order_by("version")
    ).all()


def check_unchanged(tx: Transaction, seen: Collection[Record]) -> None:
    """Lock records that were read earlier. Raises `Conflict` if one has changed since."""
    for some in _batches(sorted(seen, key=lambda record: record.id)):
        versions = select(_r.id, _r.version).where(_r.id.in_([record.id for record in some]))
        current = {row.id: row.version for row in tx.run(versions.order_by(_r.id).with_for_update())}
        if any(current.get(record.id) != record.version for record in some):
            raise Conflict


@dataclass
class Rows:
    """Changes as the rows that store them."""

    added: list[dict[str, Any]] = field(default_factory=list)
    updated: list[dict[str, Any]] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)
    keys: list[dict[str, str]] = field(default_factory=list)
    deleted: list[Record] = field(default_factory=list)


def prepare(scope: Scope, changes: Iterable[Change]) -> Rows:
    """The slow part of storing many records, to be done before other writers have to wait."""
    rows = Rows()
    for change in changes:
        before, after = change.before, change.after
        if after is None:
            rows.deleted += [before] if before else []
            continue
        data, old = after.data(), before.data() if before else {}
        version = before.version + 1 if before else 1
        row = {"version": version, "data": to_json(data).decode(), "updated_at": after.updated_at.timestamp()}
        if before:
            rows.updated.append({"record": after.id, **row})
        else:
            place = {"workspace": scope.workspace, "assistant": scope.assistant, "kind": after.kind()}
            created = {"id": after.id, "owner": after.owner, "created_at": after.created_at.timestamp()}
            rows.added.append({**created, **place, **row})
        fields = {name: data.get(name) for name in data | old if data.get(name) != old.get(name)}
        rows.history.append({"record_id": after.id, "version": version, "fields": fields})
        rows.keys += _keys(scope, after)
    # In the order of their tables' keys, many rows are written in far fewer pages.
    rows.keys.sort(key=itemgetter("record_id"))
    rows.history.sort(key=itemgetter("record_id"))
    return rows


def write(tx: Transaction, rows: Rows, actor: str) -> None:
    """Store changes to records that `check_unchanged` has passed in this transaction."""
    for record in rows.deleted:
        _delete(tx, record, actor)
    tx.run_many(_ADD, rows.added)
    tx.run_many(_UPDATE, rows.updated)
    tx.run_many(_ADD_CHANGE, [{**row, "actor": actor, "created_at": tx.now} for row in rows.history])
    tx.run_many(_UNINDEX, [{"record": row["record"]} for row in rows.updated])
    tx.run_many(_ADD_KEY, rows.keys)


def reindex(tx: Transaction, scope: Scope, type: type[Record]) -> None:
    """Rebuild a type's indexes if it declares other ones than it last did, or keys have a new format."""
    fact = f"indexes:{scope.index(type, '')}"
    declared = [*sorted(type.indexes), f"version {type.index_version}", f"format {KEY_FORMAT}"]
    if (built := facts.get(tx, fact) or []) != declared:
        names = [scope.index(type, name) for name in (*built, *declared)]
        tx.run(delete(record_keys).where(_k.index_name.in_(names)))
        tx.run_many(_ADD_KEY, [row for each in find(tx, scope, Query(type)) for row in _keys(scope, each)])
        facts.put(tx, fact, declared)


_ADD = insert(records)
_UPDATE = update(records).where(_r.id == bindparam("record"))
_ADD_CHANGE = insert(record_changes)
_ADD_KEY = insert(record_keys)
_UNINDEX = delete(record_keys).where(_k.record_id == bindparam("record"))


def from_row(type: type[R], row: AnyRow) -> R:
    times = {name: datetime.fromtimestamp(getattr(row, name), UTC) for name in ("created_at", "updated_at")}
    values = {**from_json(row.data), "id": row.id, "owner": row.owner, "version": row.version, **times}
    return type.model_validate(values, by_name=True)


def matching(scope: Scope, query: Query[Any]) -> Iterator[ColumnElement[bool]]:
    yield from (
        _r.workspace == scope.workspace,
        _r.assistant == scope.assistant,
        _r.kind == query.type.kind(),
    )
    yield _r.deleted_at.is_not(None) if query.deleted else _r.deleted_at.is_(None)
    if scope.owner is not None:
        yield _r.owner == scope.owner
    yield from _narrowed(scope, query, _r.id)


def _keyed(scope: Scope, query: Query[Any]) -> Iterator[ColumnElement[bool]]:
    """The keys that meet the first condition, of the records that match. No record has to be read."""
    yield from meeting(scope, query.type, query.conditions()[0])
    yield from _narrowed(scope, query, _k.record_id, skip=1)


def _narrowed(
    scope: Scope, query: Query[Any], id: ColumnElement[str], skip: int = 0
) -> Iterator[ColumnElement[bool]]:
    if query.id is not None:
        yield id == query.id.replace("\0", "")
    if query.without:
        yield id.not_in(query.without)
    for condition in query.conditions()[skip:]:
        yield id.in_(select(_k.record_id).where(*meeting(scope, query.type, condition)).correlate(None))


def meeting(scope: Scope, type: type[Record], condition: Condition) -> Iterator[ColumnElement[bool]]:
    yield from in_index(scope, type, condition.index)
    yield from (_k.key >= condition.low, _k.key <= condition.high)
    if condition.part:
        yield _k.key.contains(condition.part, autoescape=True)


def in_index(scope: Scope, type: type[Record], name: str) -> Iterator[ColumnElement[bool]]:
    yield _k.index_name == scope.index(type, name)
    if scope.owner is not None:
        yield _k.owner == scope.owner


def _keys(scope: Scope, record: Record) -> list[dict[str, str]]:
    owned = {"record_id": record.id, "owner": record.owner}
    return [
        {**owned, "index_name": scope.index(type(record), name), "key": key}
        for name, key in record.index_entries()
    ]


def _delete(tx: Transaction, record: Record, actor: str) -> None:
    version = record.version + 1
    erased = {} if record.soft_delete else {"data": "{}"}
    tx.run(_UPDATE, record=record.id, version=version, deleted_at=tx.now, **erased)
    for table in (record_keys, links, *([record_changes] if erased else [])):
        tx.run(delete(table).where(table.c.record_id == record.id))
    tx.run(_ADD_CHANGE, record_id=record.id, version=version, actor=actor, fields=None, created_at=tx.now)


def _batches(items: Sequence[T], size: int = 1000) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def add_link(tx: Transaction, record_id: str, conversation_id: str, expires_at: float) -> str:
    """Returns the token. Only its hash is kept."""
    token = new_link_token()
    row = {"record_id": record_id, "conversation_id": conversation_id, "expires_at": expires_at}
    tx.run(insert(links), token_hash=digest(token), **row)
    return token


def find_link(tx: Transaction, token: str) -> tuple[str, str, str] | None:
    """The conversation, record kind and record id behind a token that is still good."""
    alive = (
        select(links.c.conversation_id, records.c.kind, records.c.id)
        .join(records, records.c.id == links.c.record_id)
        .where(
            links.c.token_hash == digest(token), links.c.expires_at > tx.now, records.c.deleted_at.is_(None)
        )
    )
    row = tx.run(alive).first()
    return (row.conversation_id, row.kind, row.id) if row else None
