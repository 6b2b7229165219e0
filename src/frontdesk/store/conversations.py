"""Conversations: one person, one channel, one assistant."""

from typing import Literal, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import bindparam, case, false, insert, select, update

from frontdesk.core.ids import new_id
from frontdesk.core.state import State
from frontdesk.store import counters
from frontdesk.store.prepared import Prepared, Values
from frontdesk.store.schema import conversations, messages
from frontdesk.store.transaction import Transaction, quick

Status = Literal["bot", "closed", "handoff", "takeover"]
"""A `handoff` asks for a person; in a `takeover` one has stepped in. A `closed` one reopens by itself."""


class Route(NamedTuple):
    workspace: str
    assistant: str
    channel: str


class Conversation(NamedTuple):
    id: str
    workspace: str
    assistant: str
    channel: str
    person_id: str
    address: str
    version: int
    """Raised by turns and by staff."""
    arrivals: int
    """Raised by the customer's messages, so that a commit can tell whether it read them all."""
    restarts: int
    """How often the current turn has been discarded."""
    status: Status
    language: str | None
    state: State
    hazards: dict[str, float]
    """When each hazard was last raised."""
    summary: str | None
    summary_through: int
    opted_out: bool
    unread: int
    handoff_reason: str | None
    claimed_by: str | None
    window_opened_at: float | None
    created_at: float
    updated_at: float
    has_hazard: bool
    """A hazard was raised, and staff have not closed the conversation or handed it back since."""
    tries: int
    """How often the current turn has been started, restarts for new messages apart."""
    staff_at: float | None
    """When staff last acted here, or were asked for."""
    network: str | None
    """Set only for an anonymous visitor: a short hash of their network address, or "" if that is not known."""
    restored: bool
    """It came from a backup, which may have missed a STOP, and the person has not written since."""

    @property
    def may_write_first(self) -> bool:
        """Whether the person may be sent something that is not an answer to them."""
        return not (self.opted_out or self.restored)

    @property
    def route(self) -> Route:
        return Route(self.workspace, self.assistant, self.channel)


class Progress(NamedTuple):
    """As much of a conversation as shows whether a turn could still commit."""

    version: int
    arrivals: int


_c = conversations.c
_ALL = select(*(_c.urgent if name == "has_hazard" else _c[name] for name in Conversation._fields))
_THIS = _c.id == bindparam("conversation_id")
_ON_ROUTE = [column == bindparam(column.name) for column in (_c.person_id, _c.channel, _c.assistant)]
_BY_ID = Prepared(_ALL.where(_THIS))
_BY_PERSON = Prepared(_ALL.where(*_ON_ROUTE))
_LOCK_BY_ID = Prepared(_ALL.where(_THIS).with_for_update())
_LOCK_BY_PERSON = Prepared(_ALL.where(*_ON_ROUTE).with_for_update())
_PROGRESS = Prepared(select(_c.version, _c.arrivals).where(_THIS))
_INSERT = Prepared(insert(conversations))

_UPDATE = update(conversations).where(_THIS)
_ADVANCE = _UPDATE.values(version=_c.version + 1)
_UNCHANGED = _c.version == bindparam("read_version")
_ADVANCE_IF_UNCHANGED = Prepared(_ADVANCE.where(_UNCHANGED))
_ADVANCE_IF_NO_NEWS = Prepared(_ADVANCE.where(_UNCHANGED, _c.arrivals == bindparam("read_arrivals")))
_COUNT_TRY = Prepared(_UPDATE.where(_UNCHANGED).values(tries=_c.tries + 1))
_AT = bindparam("at", type_=_c.window_opened_at.type)
_OPEN_WINDOW = _UPDATE.values(
    window_opened_at=case((_c.window_opened_at > _AT, _c.window_opened_at), else_=_AT)
)
_ARRIVE = Prepared(_OPEN_WINDOW.values(arrivals=_c.arrivals + 1, unread=_c.unread + 1, restored=false()))
_STATE = TypeAdapter(State)
_STATE_AT = Conversation._fields.index("state")


def _from_row(row: Values) -> Conversation:
    values = [*row]
    values[_STATE_AT] = _STATE.validate_python(values[_STATE_AT])
    return Conversation(*values)


def as_stored(state: State) -> object:
    return _STATE.dump_python(state, mode="json", by_alias=True, exclude_defaults=True)


def get(tx: Transaction, id: str, *, lock: bool = False) -> Conversation | None:
    """Writers lock the conversation first. That puts everything that happens to it in one order."""
    row = (_LOCK_BY_ID if lock else _BY_ID).row(tx, conversation_id=id)
    return _from_row(row) if row else None


def lock(tx: Transaction, id: str) -> None:
    """For a writer that need not read it. On SQLite a writer has the whole database to itself."""
    if not tx.sqlite:
        get(tx, id, lock=True)


@quick
def progress(tx: Transaction, id: str) -> Progress | None:
    row = _PROGRESS.row(tx, conversation_id=id)
    return Progress(*row) if row else None


def find(tx: Transaction, route: Route, person_id: str, *, lock: bool = False) -> Conversation | None:
    statement = _LOCK_BY_PERSON if lock else _BY_PERSON
    row = statement.row(tx, person_id=person_id, channel=route.channel, assistant=route.assistant)
    return _from_row(row) if row else None


def holding(tx: Transaction, message_id: int) -> Conversation | None:
    """The conversation that a message is in now, locked. A merge may have moved it."""
    id = tx.run(select(messages.c.conversation_id).where(messages.c.id == message_id)).scalar()
    return get(tx, id, lock=True) if id else None


def of_person(tx: Transaction, person_id: str) -> list[Conversation]:
    """All of a person's conversations, locked."""
    return [_from_row(row) for row in tx.run(_ALL.where(_c.person_id == person_id).with_for_update())]


def at_address(tx: Transaction, address: str) -> list[Conversation]:
    return [_from_row(row) for row in tx.run(_ALL.where(_c.address == address))]


def ensure(tx: Transaction, route: Route, person_id: str, address: str) -> Conversation:
    """The person's conversation on this route, locked, and begun if need be."""
    if conversation := find(tx, route, person_id, lock=True):
        return conversation
    zeros = dict.fromkeys(("version", "arrivals", "restarts", "summary_through", "unread"), 0)
    row = {
        "id": new_id(),
        "person_id": person_id,
        "address": address,
        "status": "bot",
        **route._asdict(),
        **zeros,
    }
    _INSERT.run(
        tx,
        **row,
        state={},
        hazards={},
        opted_out=False,
        created_at=tx.now,
        updated_at=tx.now,
    )
    counters.count_today(tx, "conversations", route.assistant)
    return ensure(tx, route, person_id, address)


# A turn depends on nothing that these change, so they do not stop one that is under way.


def set_address(tx: Transaction, id: str, address: str) -> None:
    tx.run(_UPDATE, conversation_id=id, address=address)


def set_network(tx: Transaction, id: str, network: str | None) -> None:
    tx.run(_UPDATE, conversation_id=id, network=network)


def set_summary(tx: Transaction, id: str, summary: str, through: int) -> None:
    tx.run(_UPDATE, conversation_id=id, summary=summary, summary_through=through)


def set_unread(tx: Transaction, id: str, unread: int) -> None:
    tx.run(_UPDATE, conversation_id=id, unread=unread)


def set_hazards(tx: Transaction, id: str, hazards: dict[str, float]) -> None:
    tx.run(_UPDATE, conversation_id=id, hazards=hazards, urgent=bool(hazards))


def set_claim(tx: Transaction, id: str, by: str | None) -> None:
    tx.run(_UPDATE, conversation_id=id, claimed_by=by)


def note_staff_activity(tx: Transaction, id: str) -> None:
    tx.run(_UPDATE, conversation_id=id, staff_at=tx.now)


def count_restart(tx: Transaction, read: Conversation, current: Conversation) -> None:
    """A try that a new message cut short does not count towards parking."""
    tries = current.tries if current.arrivals == read.arrivals else read.tries
    tx.run(_UPDATE, conversation_id=read.id, restarts=read.restarts + 1, tries=tries)


def open_window(tx: Transaction, id: str, at: float) -> None:
    tx.run(_OPEN_WINDOW, conversation_id=id, at=at)


def count_arrival(tx: Transaction, id: str, written_at: float, address: str) -> None:
    _ARRIVE.run(tx, conversation_id=id, at=written_at, address=address, updated_at=tx.now)


def count_try(tx: Transaction, read: Conversation) -> None:
    _COUNT_TRY.run(tx, conversation_id=read.id, read_version=read.version)


def advance(
    tx: Transaction,
    read: Conversation,
    *,
    status: Status,
    state: State,
    language: str | None,
    opted_out: bool,
    handoff_reason: str | None,
    despite_arrivals: bool,
) -> bool:
    """Commit a turn's changes, if the conversation is still as the turn read it."""
    columns = {"status": status, "state": as_stored(state), "language": language, "opted_out": opted_out}
    columns |= {"conversation_id": read.id, "read_version": read.version, "restarts": 0, "tries": 0}
    if handoff_reason is not None:
        columns |= {"handoff_reason": handoff_reason, "staff_at": tx.now, "unread": max(read.unread, 1)}
    if despite_arrivals:
        return _ADVANCE_IF_UNCHANGED.run(tx, **columns) == 1
    return _ADVANCE_IF_NO_NEWS.run(tx, read_arrivals=read.arrivals, **columns) == 1


# These raise the version, so a turn that is under way will not commit.


def interrupt(tx: Transaction, id: str) -> None:
    change(tx, id)


def forget_question(tx: Transaction, conversation: Conversation) -> None:
    """The customer's next words will not be taken as an answer to what the assistant last asked."""
    change(tx, conversation.id, state=as_stored(conversation.state.without_question()))


def take_over(tx: Transaction, conversation: Conversation, by: str | None) -> None:
    state = as_stored(conversation.state.taken_over())
    change(tx, conversation.id, status="takeover", state=state, unread=0, claimed_by=by, staff_at=tx.now)


def hand_back(tx: Transaction, id: str, *, close: bool) -> None:
    """Its hazards are dealt with, and may have been false alarms: the next mention alerts staff afresh."""
    change(tx, id, status="closed" if close else "bot", handoff_reason=None, claimed_by=None, unread=0)
    set_hazards(tx, id, {})


def leave_to_assistant(tx: Transaction, id: str) -> None:
    """Unlike a hand-back, this settles nothing: a hazard and a request for a person still stand."""
    change(tx, id, status="bot", claimed_by=None)


def change(tx: Transaction, id: str, **columns: object) -> None:
    """For the store's own modules. The engine uses the named changes above."""
    tx.run(_ADVANCE, conversation_id=id, updated_at=tx.now, **columns)
    tx.changed.add(id)
