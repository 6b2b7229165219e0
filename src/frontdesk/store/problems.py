"""What is going wrong, for as long as it is."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, fields
from typing import Literal

from sqlalchemy import ColumnElement, delete, insert, select, update

from frontdesk.store import inbox
from frontdesk.store.schema import problems
from frontdesk.store.transaction import Transaction

Kind = Literal["model", "budget", "storage", "sending", "receiving", "alerts", "undelivered"]
State = Literal["suspected", "open", "reopened", "over"]
"""Staff know nothing of a `suspected` one. One that is `over` is kept a while, to tell if it comes back."""


@dataclass(frozen=True, slots=True)
class Problem:
    assistant: str
    kind: Kind
    subject: str
    """The name of the model or channel, or the id of the conversation."""
    conversation_id: str | None
    state: State
    title: str
    detail: str
    since: float
    failed_at: float
    ends_at: float | None
    """When it will be over by itself."""

    @property
    def is_open(self) -> bool:
        return self.state in ("open", "reopened")


_p = problems.c
_ALL = select(*(_p[field.name] for field in fields(Problem))).order_by(_p.since)


def get(tx: Transaction, assistant: str, kind: Kind, subject: str) -> Problem | None:
    """Locked, so that two processes do not both alert."""
    named = _ALL.where(_p.assistant == assistant, _p.kind == kind, _p.subject == subject)
    return tx.first(Problem, named.with_for_update())


def open_for(tx: Transaction, assistants: Collection[str]) -> list[Problem]:
    chosen = _ALL.where(_p.assistant.in_(assistants), _p.state.in_(("open", "reopened")))
    return [Problem(*row) for row in tx.run(chosen)]


_MAY_END = _ALL.where(_p.conversation_id.is_(None) | ~inbox.has_failures(_p.conversation_id))


def that_may_end(tx: Transaction) -> list[Problem]:
    """All but those of conversations whose failures staff have yet to see to."""
    return [Problem(*row) for row in tx.run(_MAY_END)]


def add(tx: Transaction, problem: Problem) -> None:
    tx.run(insert(problems), **asdict(problem))


def change(tx: Transaction, problem: Problem) -> None:
    tx.run(update(problems).where(*_named(problem)).values(asdict(problem)))


def remove(tx: Transaction, problem: Problem) -> None:
    tx.run(delete(problems).where(*_named(problem)))


def _named(problem: Problem) -> list[ColumnElement[bool]]:
    return [column == getattr(problem, column.name) for column in problems.primary_key]
