"""The transcript, and the customer's messages that wait in it for a turn."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import bindparam, insert, select, update

from frontdesk.core.messages import Content, Message, Role, Status
from frontdesk.store import search
from frontdesk.store.prepared import Prepared, Values
from frontdesk.store.schema import messages
from frontdesk.store.transaction import Transaction

_CONTENT = TypeAdapter(Content)
_EMPTY = Content()
_EXTRAS = tuple(field.name for field in fields(Content) if field.name != "text")

_m = messages.c
COLUMNS = tuple(_m["id", "role", "status", "text", "created_at", "sent_at", "external_id", "error", "extras"])
ID, TEXT = itemgetter(0), itemgetter(3)
"""Of a row with those columns."""
IN_CONVERSATION = _m.conversation_id == bindparam("conversation")
_INSERT = Prepared(insert(messages))
_UPDATE = Prepared(update(messages).where(_m.id == bindparam("message")))
_WAITING = Prepared(select(*COLUMNS).where(IN_CONVERSATION, _m.due_at.is_not(None), _m.role == "customer"))
_AFTER = select(*COLUMNS).where(IN_CONVERSATION, _m.id > bindparam("after"))
_LATEST = Prepared(_AFTER.order_by(_m.id.desc()).limit(bindparam("limit")))
_SAID = _AFTER.where(_m.status != "waiting", _m.status != "retracted", _m.role != "note")
_SAID_THROUGH = Prepared(
    _SAID.where(_m.id <= bindparam("through")).order_by(_m.id.desc()).limit(bindparam("limit"))
)
_LAST_ID = 2**63 - 1
_BY_EXTERNAL_ID = select(*COLUMNS).where(_m.external_id == bindparam("external"), IN_CONVERSATION)


def from_row(row: Values) -> Message:
    id, role, status, text, created_at, sent_at, external_id, error, extras = row
    return Message(
        id=id,
        role=role,
        status=status,
        text=text,
        created_at=created_at,
        sent_at=sent_at,
        external_id=external_id,
        error=error,
        **_extras(extras or "{}"),
    )


@lru_cache(256)
def _extras(stored: str) -> dict[str, Any]:
    """In a history, most extras are the same few: a language, or a menu."""
    content = _CONTENT.validate_json(stored)
    return {name: value for name in _EXTRAS if (value := getattr(content, name)) != getattr(_EMPTY, name)}


def is_only_text(extras: str | None) -> bool:
    """Whether a row quotes, refers to, attaches and cites nothing."""
    return _extras(extras or "{}").keys().isdisjoint(("quote", "about", "attachments", "sources"))


class Said(Sequence[Message]):
    """Messages, oldest first, that are built only if they are read. A prompt needs little more than their text."""

    def __init__(self, rows: Sequence[Values]) -> None:
        self.rows = rows

    @cached_property
    def _messages(self) -> list[Message]:
        return [from_row(row) for row in self.rows]

    def __getitem__(self, index: Any) -> Any:
        return self._messages[index]

    def __iter__(self) -> Iterator[Message]:
        return iter(self._messages)

    def __len__(self) -> int:
        return len(self.rows)


def _columns(content: Content) -> dict[str, object]:
    extras = _CONTENT.dump_json(content, exclude={"text"}, exclude_defaults=True).decode()
    return {"text": content.text, "extras": None if extras == "{}" else extras}


def add(
    tx: Transaction, conversation_id: str, role: Role, status: Status, content: Content, **columns: object
) -> int:
    row = {
        "created_at": tx.now,
        "urgent": False,
        "part": 0,
        "parts": 1,
        "attempts": 0,
        "doubts": 0,
        **_columns(content),
        **columns,
    }
    id = _INSERT.insert(tx, conversation_id=conversation_id, role=role, status=status, **row)
    tx.changed.add(conversation_id)
    if id % search.BATCH == 0:
        search.index_more(tx)
    return id


def change(tx: Transaction, message_id: int, **columns: object) -> None:
    _UPDATE.run(tx, message=message_id, **columns)


def retract(tx: Transaction, message_id: int) -> None:
    change(tx, message_id, **_columns(Content()), status="retracted", due_at=None)


def rewrite(tx: Transaction, message: Message, **changes: Any) -> None:
    change(tx, message.id, **_columns(replace(message, **changes)))


def waiting(tx: Transaction, conversation_id: str) -> list[Message]:
    """The unanswered messages, in the order they were written."""
    found = map(from_row, _WAITING.rows(tx, conversation=conversation_id))
    return sorted(found, key=lambda message: (message.sent_at, message.id))


def mark_answered(tx: Transaction, inputs: Sequence[Message], turn_id: str) -> None:
    for message in inputs:
        change(tx, message.id, status="answered", due_at=None, turn_id=turn_id)


def parked(tx: Transaction, conversation_id: str) -> list[int]:
    """The customer's messages whose turn failed, until staff have seen to them."""
    chosen = select(_m.id).where(IN_CONVERSATION, _m.error.is_not(None), _m.status == "answered")
    return list(tx.run(chosen, conversation=conversation_id).scalars())


def latest(tx: Transaction, conversation_id: str, limit: int, *, after: int = 0) -> list[Message]:
    """The last `limit` messages with an id above `after`, oldest first."""
    rows = _LATEST.rows(tx, conversation=conversation_id, limit=limit, after=after)
    return [from_row(row) for row in reversed(rows)]


def by_external_id(tx: Transaction, conversation_id: str, external_id: str) -> Message | None:
    row = tx.run(_BY_EXTERNAL_ID, conversation=conversation_id, external=external_id).first()
    return from_row(row) if row else None


def get(tx: Transaction, conversation_id: str, message_id: int) -> Message | None:
    row = tx.run(
        select(*COLUMNS).where(IN_CONVERSATION, _m.id == message_id), conversation=conversation_id
    ).first()
    return from_row(row) if row else None


def said(tx: Transaction, conversation_id: str, limit: int, after: int, through: int = _LAST_ID) -> Said:
    """The last `limit` messages in a range of ids, without notes and those that are retracted or waiting."""
    rows = _SAID_THROUGH.rows(tx, conversation=conversation_id, limit=limit, after=after, through=through)
    return Said(rows[::-1])
