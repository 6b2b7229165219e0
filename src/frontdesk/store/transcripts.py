"""A conversation's messages as staff read them, each with the turn that it belongs to."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Select, select

from frontdesk.core.messages import Message
from frontdesk.store.messages import COLUMNS, from_row
from frontdesk.store.schema import messages
from frontdesk.store.transaction import Transaction

_m = messages.c


class Said(NamedTuple):
    message: Message
    turn_id: str | None


@dataclass(frozen=True, slots=True)
class Excerpt:
    said: list[Said]
    has_earlier: bool
    has_later: bool


def excerpt(tx: Transaction, conversation_id: str, size: int, around: int | None) -> Excerpt:
    """The last `size` messages or, with an id, that many on each side of it."""
    own = _own(conversation_id).limit(size + 1)
    earlier = _read(tx, (own if around is None else own.where(_m.id <= around)).order_by(_m.id.desc()))
    later = [] if around is None else _read(tx, own.where(_m.id > around).order_by(_m.id))
    return Excerpt([*reversed(earlier[:size]), *later[:size]], len(earlier) > size, len(later) > size)


def of_turns(tx: Transaction, conversation_id: str, turn_ids: Collection[str]) -> list[Said]:
    return _read(tx, _own(conversation_id).where(_m.turn_id.in_(turn_ids)).order_by(_m.id))


def _own(conversation_id: str) -> Select[*tuple[object, ...]]:
    return select(*COLUMNS, _m.turn_id).where(_m.conversation_id == conversation_id)


def _read(tx: Transaction, statement: Select[*tuple[object, ...]]) -> list[Said]:
    return [Said(from_row(row[:-1]), row.turn_id) for row in tx.run(statement)]
