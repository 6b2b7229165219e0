"""Conversations as staff list them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, and_, case, exists, func, literal_column, select, union

from frontdesk.core.messages import Message, Person
from frontdesk.store.conversations import Route, Status
from frontdesk.store.messages import COLUMNS, from_row
from frontdesk.store.schema import ATTENDED, conversations, jobs, messages, people
from frontdesk.store.transaction import Transaction

View = Literal["all", "open", "waiting", "urgent", "mine", "failed", "closed"]

MOST_COUNTED = 100

_c, _m = conversations.c, messages.c
_OWN = _m.conversation_id == _c.id
_LAST_SAID = (
    select(_m.id).where(_OWN, _m.role != "note").order_by(_m.id.desc()).limit(1).correlate(conversations)
)
_WAITING = case(
    (_c.status == "takeover", _LAST_SAID.with_only_columns(_m.role).scalar_subquery() == "customer"),
    else_=_c.handoff_reason.is_not(None),
)
# Staff dismiss a failure by clearing its error.
_UNDELIVERED = and_(_m.error.is_not(None), _m.status.in_(("queued", "unknown", "unconfirmed", "failed")))
_FAILED_SENDS = select(_m.conversation_id).where(_UNDELIVERED)
_FAILED_JOBS = select(jobs.c.conversation_id).where(jobs.c.due_at.is_(None))


def has_failures(id: ColumnElement[str]) -> ColumnElement[bool]:
    """Whether the conversation with this id is in the view of failures."""
    sends, work = (
        _FAILED_SENDS.where(_m.conversation_id == id),
        _FAILED_JOBS.where(jobs.c.conversation_id == id),
    )
    return sends.exists() | work.exists()


_LATEST_FIRST = (_c.updated_at.desc(), _c.id.desc())
_SUMMARIES = (
    select(
        *people.c["id", "name", "phone", "email"],
        *_c["id", "assistant", "channel", "address", "status", "claimed_by", "unread", "arrivals"],
        *_c["updated_at", "urgent"],
        _WAITING,
        has_failures(_c.id),
        func.coalesce(
            _LAST_SAID.where(_m.role != "assistant").scalar_subquery(), _LAST_SAID.scalar_subquery()
        ),
    )
    .join_from(conversations, people, people.c.id == _c.person_id)
    .order_by(*_LATEST_FIRST)
)
_ATTENDED: ColumnElement[bool] = literal_column(f"({ATTENDED})")


@dataclass(frozen=True, slots=True)
class InboxQuery:
    workspace: str
    me: str
    view: View = "open"
    assistant: str = ""
    channel: str = ""
    among: Collection[str] | None = None
    """The ids that a search found."""


@dataclass(frozen=True, slots=True)
class Summary:
    person: Person
    last: Message | None
    """The last thing that a human said, which tells more than the assistant's answer to it."""
    id: str
    assistant: str
    channel: str
    address: str
    status: Status
    claimed_by: str | None
    unread: int
    arrivals: int
    updated_at: float
    has_hazard: bool
    waiting: bool
    """They asked for a person, or have written to the one who took over."""
    failed: bool

    @property
    def name(self) -> str:
        person = self.person
        unnamed = self.address.capitalize() if " " in self.address else f"Customer {self.address[-6:]}"
        return person.name or person.email or person.phone or unnamed


def find(tx: Transaction, filter: InboxQuery, limit: int, offset: int = 0) -> list[Summary]:
    """The latest first. Someone who only opened a chat is left out."""
    chosen = select(_c.id).where(*_conditions(filter)).order_by(*_LATEST_FIRST)
    ids = tx.run(chosen.where(exists().where(_OWN)).limit(limit).offset(offset)).scalars().all()
    return summaries(tx, filter.workspace, ids)


def count(tx: Transaction, filter: InboxQuery) -> int:
    """Up to `MOST_COUNTED`."""
    some = select(_c.id).where(*_conditions(filter)).limit(MOST_COUNTED).subquery()
    return int(tx.run(select(func.count()).select_from(some)).scalar_one())


def count_waiting(tx: Transaction, workspace: str) -> int:
    return count(tx, InboxQuery(workspace, "", "waiting"))


def held(tx: Transaction, route: Route) -> list[tuple[str, int]]:
    """The conversation and id of each message that waits to be tried again."""
    chosen = (
        select(_m.conversation_id, _m.id).join(conversations, _OWN).where(_UNDELIVERED, _m.status == "queued")
    )
    ours = chosen.where(_in(route.workspace), _c.assistant == route.assistant, _c.channel == route.channel)
    return [(row[0], row[1]) for row in tx.run(ours.order_by(_m.conversation_id))]


def of_person(tx: Transaction, workspace: str, person_id: str) -> list[Summary]:
    return summaries(tx, workspace, tx.run(select(_c.id).where(_c.person_id == person_id)).scalars().all())


def summaries(tx: Transaction, workspace: str, ids: Collection[str]) -> list[Summary]:
    """The latest first. Ids from another workspace are left out."""
    if not ids:
        return []
    rows = tx.run(_SUMMARIES.where(_c.id.in_(ids), _in(workspace))).all()
    said = tx.run(select(*COLUMNS).where(_m.id.in_([row[-1] for row in rows])))
    last = {message.id: message for message in map(from_row, said)}
    return [Summary(Person(*row[:4]), last.get(row[-1]), *row[4:-1]) for row in rows]


def _in(workspace: str) -> ColumnElement[bool]:
    """For a query that has ids to go by. As an expression, it keeps SQLite from walking the whole workspace."""
    return _c.workspace + "" == workspace


def _conditions(filter: InboxQuery) -> list[ColumnElement[bool]]:
    views: dict[View, list[ColumnElement[bool]]] = {
        "all": [],
        "open": [_c.status != "closed"],
        "closed": [_c.status == "closed"],
        "waiting": [_ATTENDED, _WAITING],
        "urgent": [_ATTENDED, _c.urgent],
        "mine": [_ATTENDED, _c.claimed_by == filter.me],
        "failed": [_c.id.in_(union(_FAILED_SENDS, _FAILED_JOBS))],
    }
    by_id = filter.view == "failed" or filter.among is not None
    conditions = [_in(filter.workspace) if by_id else _c.workspace == filter.workspace, *views[filter.view]]
    if filter.assistant:
        conditions.append(_c.assistant == filter.assistant)
    if filter.channel:
        conditions.append(_c.channel == filter.channel)
    if filter.among is not None:
        conditions.append(_c.id.in_(filter.among))
    return conditions
