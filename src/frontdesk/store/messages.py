"""The transcript, and the customer's messages that wait in it for a turn."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Select, bindparam, insert, select, update

from frontdesk.core.messages import IN_DOUBT, NEVER_SENT, Content, Message, Role, Status
from frontdesk.store import search
from frontdesk.store.prepared import Prepared, Values
from frontdesk.store.schema import messages
from frontdesk.store.transaction import Transaction, quick

_CONTENT = TypeAdapter(Content)
_EMPTY = Content()
_EXTRAS = tuple(field.name for field in fields(Content) if field.name != "text")

_m = messages.c
COLUMNS = tuple(_m["id", "role", "status", "text", "created_at", "sent_at", "external_id", "error", "extras"])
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


class History(Sequence[Message]):
    """Messages, oldest first, that are built only if they are read. A prompt needs little more than their text."""

    def __init__(self, rows: Sequence[Values]) -> None:
        self._rows = rows

    @cached_property
    def _messages(self) -> list[Message]:
        return [from_row(row) for row in self._rows]

    def __getitem__(self, index: Any) -> Any:
        return self._messages[index]

    def __iter__(self) -> Iterator[Message]:
        return iter(self._messages)

    def __len__(self) -> int:
        return len(self._rows)

    def last(self, count: int) -> "History":
        return History(self._rows[-count:])

    def id_at(self, index: int) -> int:
        return int(self._rows[index][0])

    def lengths(self) -> list[int]:
        return [len(row[3]) for row in self._rows]

    def texts_or_messages(self) -> Iterator[tuple[Role, str] | Message]:
        """Only the role and text of those that have nothing else to tell, which most do not."""
        for row in self._rows:
            _, role, status, text, _, _, _, _, extras = row
            yield (role, text) if _is_only_text(role, status, extras) else from_row(row)


@lru_cache(256)
def _is_only_text(role: Role, status: Status, extras: str | None) -> bool:
    plain = _extras(extras or "{}").keys().isdisjoint(("quote", "about", "attachments", "sources"))
    return plain and role != "staff" and status not in IN_DOUBT + NEVER_SENT


def _columns(content: Content) -> dict[str, object]:
    extras = _CONTENT.dump_json(content, exclude={"text"}, exclude_defaults=True).decode()
    return {"text": content.text, "extras": None if extras == "{}" else extras}


class Origin(NamedTuple):
    """Where a message that we did not send came from."""

    sent_at: float
    external_id: str | None = None
    webhook_id: int | None = None


def receive(
    tx: Transaction,
    conversation_id: str,
    role: Role,
    content: Content,
    origin: Origin,
    due_at: float | None = None,
) -> int:
    """A message that is not ours to send. With `due_at`, it waits for a turn."""
    status: Status = "waiting" if due_at else "answered" if role == "customer" else "sent"
    return add(tx, conversation_id, role, status, content, due_at=due_at, **origin._asdict())


def add(
    tx: Transaction, conversation_id: str, role: Role, status: Status, content: Content, **columns: object
) -> int:
    """This and `change` are for the store's own modules. The engine uses the named operations."""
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


def reopen(tx: Transaction, message_id: int) -> None:
    """Have a customer's message wait for a turn again."""
    change(tx, message_id, status="waiting", due_at=tx.now)


def set_error(tx: Transaction, message_id: int, error: str | None) -> None:
    """Staff see a message with an error as one that failed."""
    change(tx, message_id, error=error)


def make_note(tx: Transaction, message: Message, text: str) -> None:
    change(tx, message.id, role="note", status="sent", due_at=None, **_columns(replace(message, text=text)))


def free_external_id(tx: Transaction, message_id: int) -> None:
    change(tx, message_id, external_id=None)


def withdraw(tx: Transaction, message_id: int) -> None:
    """No turn will answer it. Unlike one that its sender took back, it keeps its content."""
    change(tx, message_id, status="retracted", due_at=None)


@quick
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


def history(
    tx: Transaction, conversation_id: str, limit: int, after: int, through: int = _LAST_ID
) -> History:
    """The last `limit` messages in a range of ids, without notes and those that are retracted or waiting."""
    rows = _SAID_THROUGH.rows(tx, conversation=conversation_id, limit=limit, after=after, through=through)
    return History(rows[::-1])


class MessageInTurn(NamedTuple):
    message: Message
    turn_id: str | None


@dataclass(frozen=True, slots=True)
class Excerpt:
    entries: list[MessageInTurn]
    has_earlier: bool
    has_later: bool


def excerpt(tx: Transaction, conversation_id: str, size: int, around: int | None) -> Excerpt:
    """The last `size` messages or, with an id, that many on each side of it."""
    own = _own(conversation_id).limit(size + 1)
    earlier = _read(tx, (own if around is None else own.where(_m.id <= around)).order_by(_m.id.desc()))
    later = [] if around is None else _read(tx, own.where(_m.id > around).order_by(_m.id))
    return Excerpt([*reversed(earlier[:size]), *later[:size]], len(earlier) > size, len(later) > size)


def of_turns(tx: Transaction, conversation_id: str, turn_ids: Collection[str]) -> list[MessageInTurn]:
    return _read(tx, _own(conversation_id).where(_m.turn_id.in_(turn_ids)).order_by(_m.id))


def _own(conversation_id: str) -> Select[*tuple[object, ...]]:
    return select(*COLUMNS, _m.turn_id).where(_m.conversation_id == conversation_id)


def _read(tx: Transaction, statement: Select[*tuple[object, ...]]) -> list[MessageInTurn]:
    return [MessageInTurn(from_row(row[:-1]), row.turn_id) for row in tx.run(statement)]
