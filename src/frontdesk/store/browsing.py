"""Many records, a page at a time. Indexes choose the page, and only its records are read."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from sqlalchemy import ColumnElement, CompoundSelect, Select, bindparam, exists, func, intersect, select

from frontdesk.core.records import Condition, Query, R, Record
from frontdesk.store import records as stored
from frontdesk.store.prepared import Prepared
from frontdesk.store.records import Scope
from frontdesk.store.schema import conversations, record_keys, records
from frontdesk.store.transaction import Transaction

_FEW = 2000
_r, _k = records.c, record_keys.c
_LATEST_CONVERSATION = Prepared(
    select(conversations.c.id)
    .where(
        conversations.c.person_id == bindparam("owner"), conversations.c.assistant == bindparam("assistant")
    )
    .order_by(conversations.c.updated_at.desc())
    .limit(1)
)


@dataclass(frozen=True)
class Selection(Generic[R]):
    scope: Scope
    type: type[R]
    conditions: Sequence[Condition] = ()
    words: Sequence[str] = ()
    """To be found in the stored text, for a type with no index to search."""


def page(tx: Transaction, chosen: Selection[R], order: str | None, limit: int, offset: int = 0) -> list[R]:
    """`order` is an index, with a leading "-" for highest first. Default: the newest first."""
    ids: Select[Any]
    keys: tuple[ColumnElement[Any], ...]
    if order:
        id = _k.record_id
        keys = (_k.key.desc(), id.desc()) if order.startswith("-") else (_k.key, id)
        ids = select(id).where(*stored.in_index(chosen.scope, chosen.type, order.removeprefix("-")))
    else:
        id, keys = _r.id, (_r.created_at.desc(), _r.id)
        ids = select(id).where(*stored.matching(chosen.scope, Query(chosen.type)))
    ids = ids.where(*(_has(chosen, each, id) for each in chosen.conditions), *_with_words(tx, chosen, id))
    # Walking the order soon fills a page if matches are common. If they are rare, start from them.
    if (few := _few(tx, chosen)) is not None:
        ids, keys = ids.where(id.in_(few)), (_unindexed(order), keys[1])
    found = tx.run(ids.order_by(*keys).limit(limit).offset(offset)).scalars().all()
    by_id = get_all(tx, chosen.type, found)
    return [by_id[each] for each in found if each in by_id]


def every(tx: Transaction, chosen: Selection[R]) -> list[R]:
    """The oldest first."""
    found = select(records).where(*stored.matching(chosen.scope, Query(chosen.type)))
    found = found.where(*(_has(chosen, each, _r.id) for each in chosen.conditions))
    rows = tx.run(found.where(*_with_words(tx, chosen, _r.id)).order_by(_r.created_at))
    # Row by row, Python's lock would be dropped too briefly for the event loop to take, and too often to demand.
    return [stored.from_row(chosen.type, row) for some in rows.partitions(500) for row in some]


def count(tx: Transaction, chosen: Selection[Any], most: int) -> int:
    """Stops at `most`."""
    first, *rest = chosen.conditions
    ids = _ids(chosen, first).where(*(_has(chosen, each, _k.record_id) for each in rest))
    ids = ids.where(*_with_words(tx, chosen, _k.record_id))
    return int(tx.run(select(func.count()).select_from(ids.limit(most).subquery())).scalar_one())


def points(tx: Transaction, chosen: Selection[Any], index: str) -> str:
    """A line of `KEY,ID` for each record that has a key. Joined by the database, as there may be very many."""
    lines = select(func.aggregate_strings(_k.key + "," + _k.record_id, "\n")).where(
        *stored.in_index(chosen.scope, chosen.type, index),
        # As an expression, so that the points are read in one pass and not looked up one by one.
        *((_k.record_id + "").in_(_ids(chosen, each).correlate(None)) for each in chosen.conditions),
        *_with_words(tx, chosen, _k.record_id),
    )
    return tx.run(lines).scalar() or ""


def shared_keys(
    tx: Transaction, chosen: Selection[Any], index: str, limit: int, offset: int
) -> Sequence[str]:
    """Keys that more than one record has."""
    keys = select(_k.key).where(*stored.in_index(chosen.scope, chosen.type, index)).group_by(_k.key)
    return tx.run(keys.having(func.count() > 1).order_by(_k.key).limit(limit).offset(offset)).scalars().all()


def groups(
    tx: Transaction, chosen: Selection[R], index: str, keys: Collection[str], largest: int
) -> dict[str, list[R]]:
    """The records that have each key, for keys that at least two and at most `largest` have."""
    within = list(stored.in_index(chosen.scope, chosen.type, index))
    shared = select(_k.key).where(*within, _k.key.in_(keys)).group_by(_k.key)
    shared = shared.having(func.count().between(2, largest)).correlate(None)
    rows = tx.run(select(_k.key, _k.record_id).where(*within, _k.key.in_(shared))).all()
    by_id = get_all(tx, chosen.type, {id for _, id in rows})
    found: dict[str, list[R]] = defaultdict(list)
    for key, id in rows:
        found[key] += [by_id[id]] if id in by_id else []
    return found


def get_all(tx: Transaction, type: type[R], ids: Collection[str]) -> dict[str, R]:
    """For ids that were found within a scope."""
    rows = tx.run(select(records).where(_r.id.in_(ids), _r.deleted_at.is_(None)))
    return {row.id: stored.from_row(type, row) for row in rows}


def conversation_about(tx: Transaction, scope: Scope, record: Record) -> str | None:
    """The owner's latest with this assistant."""
    id: str | None = _LATEST_CONVERSATION.value(tx, owner=record.owner, assistant=scope.assistant)
    return id


def _ids(chosen: Selection[Any], condition: Condition) -> Select[Any]:
    return select(_k.record_id).where(*stored.meeting(chosen.scope, chosen.type, condition))


def _few(tx: Transaction, chosen: Selection[Any]) -> Sequence[str] | None:
    """Some ids that include every match. Two common conditions may still be rare together."""
    each = [_ids(chosen, condition) for condition in chosen.conditions]
    # Text is the slowest to match, and the least likely to rule out another condition.
    exact = [ids for ids, condition in zip(each, chosen.conditions, strict=True) if not condition.part]
    tries: list[Select[Any] | CompoundSelect[Any]] = [*each, *([intersect(*exact)] if len(exact) > 1 else [])]
    for statement in tries:
        if len(ids := tx.run(statement.limit(_FEW)).scalars().all()) < _FEW:
            return ids
    return None


def _unindexed(order: str | None) -> ColumnElement[Any]:
    """The same order as an expression, which keeps SQLite from walking its index."""
    if order is None:
        return (_r.created_at + 0).desc()
    return (_k.key + "").desc() if order.startswith("-") else _k.key + ""


def _has(chosen: Selection[Any], condition: Condition, id: ColumnElement[str]) -> ColumnElement[bool]:
    other = record_keys.alias().c
    return exists().where(
        other.record_id == id,
        other.index_name == chosen.scope.index(chosen.type, condition.index),
        other.key >= condition.low,
        other.key <= condition.high,
        *([other.key.contains(condition.part, autoescape=True)] if condition.part else []),
    )


def _with_words(tx: Transaction, chosen: Selection[Any], id: ColumnElement[str]) -> list[ColumnElement[bool]]:
    if not chosen.words:
        return []
    other = records.alias().c
    # SQLite's own LIKE ignores case, and is much faster than lowering every record.
    like = other.data.contains if tx.sqlite else other.data.icontains
    return [exists().where(other.id == id, *(like(word, autoescape=True) for word in chosen.words))]
