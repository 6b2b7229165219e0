"""Alerts, effects, downloads and summaries, kept until they are done."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from sqlalchemy import bindparam, delete, insert, select, update

from frontdesk.core.ids import new_id
from frontdesk.store.schema import jobs
from frontdesk.store.transaction import Transaction, quick

Kind = Literal[
    "alert",
    "reminder",
    "possible_hazard",
    "digest",
    "effect",
    "download",
    "summary",
    "geocode",
    "timer",
    "resume",
]
"""A `reminder` is an alert that a customer still waits for staff, and `resume` has the assistant answer them in the
end. A `timer` is one whose turn was parked. A `digest` sends the alerts that were folded into it. A
`possible_hazard` is an alert that waits for an answer to the safety question."""


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    conversation_id: str | None
    """None for an alert about a problem of the whole assistant."""
    kind: Kind
    data: dict[str, Any]
    attempts: int
    created_at: float
    due_at: float | None
    """None once it has failed for good. It then stays for staff to see."""
    error: str | None


_j = jobs.c
_THIS = _j.id == bindparam("job")
_ALL = select(*(_j[field.name] for field in fields(Job)))
_GET = _ALL.where(_THIS)


def add(
    tx: Transaction,
    conversation_id: str | None,
    kind: Kind,
    data: dict[str, Any],
    *,
    at: float | None = None,
    id: str | None = None,
    digest: str | None = None,
) -> None:
    id = id or new_id()
    row = {"id": id, "conversation_id": conversation_id, "kind": kind, "data": data, "attempts": 0}
    tx.run(insert(jobs), **row, digest=digest, created_at=tx.now, due_at=at or tx.now)
    tx.wake("job", id, at)


def add_given_up(tx: Transaction, conversation_id: str, kind: Kind, data: dict[str, Any], error: str) -> None:
    row = {"id": new_id(), "conversation_id": conversation_id, "kind": kind, "data": data, "attempts": 1}
    tx.run(insert(jobs), **row, created_at=tx.now, error=error)


def get(tx: Transaction, id: str, *, lock: bool = False) -> Job | None:
    return tx.first(Job, _GET.with_for_update() if lock else _GET, job=id)


def folded_into(tx: Transaction, digest: str, limit: int) -> list[Job]:
    """The alerts in a digest, grouped by conversation and oldest first."""
    chosen = _ALL.where(_j.digest == digest).order_by(_j.conversation_id, _j.created_at)
    return [Job(*row) for row in tx.run(chosen.limit(limit))]


def given_up(tx: Transaction, conversation_id: str) -> list[Job]:
    chosen = _ALL.where(_j.conversation_id == conversation_id, _j.due_at.is_(None))
    return [Job(*row) for row in tx.run(chosen.order_by(_j.created_at))]


def is_waiting(tx: Transaction, conversation_id: str, kind: Kind, data: dict[str, Any]) -> bool:
    alike = select(_j.data).where(_j.conversation_id == conversation_id, _j.kind == kind)
    return data in tx.run(alike.where(_j.due_at.is_not(None))).scalars().all()


def postpone(tx: Transaction, job: Job, due_at: float | None, error: str) -> None:
    tx.run(update(jobs).where(_THIS), job=job.id, attempts=job.attempts + 1, due_at=due_at, error=error)
    if due_at:
        tx.wake("job", job.id, due_at)


@quick
def remove(tx: Transaction, job: Job) -> None:
    tx.run(delete(jobs).where(_THIS), job=job.id)


def cancel(tx: Transaction, conversation_id: str, *kinds: Kind) -> None:
    tx.run(delete(jobs).where(_j.conversation_id == conversation_id, _j.kind.in_(kinds)))
