"""Alerts, effects, downloads and summaries, kept until they are done."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from sqlalchemy import bindparam, delete, insert, select, update

from frontdesk.core.ids import new_id
from frontdesk.store.schema import jobs
from frontdesk.store.transaction import Transaction

Kind = Literal["alert", "reminder", "possible_danger", "effect", "download", "summary", "geocode", "timer"]
"""A `reminder` is an alert that a handoff is still unclaimed. A `timer` is one whose turn was parked."""


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    conversation_id: str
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
    tx: Transaction, conversation_id: str, kind: Kind, data: dict[str, Any], *, at: float | None = None
) -> None:
    id = new_id()
    row = {"id": id, "conversation_id": conversation_id, "kind": kind, "data": data, "attempts": 0}
    tx.run(insert(jobs), **row, created_at=tx.now, due_at=at or tx.now)
    tx.wake("job", id, at)


def add_given_up(tx: Transaction, conversation_id: str, kind: Kind, data: dict[str, Any], error: str) -> None:
    row = {"id": new_id(), "conversation_id": conversation_id, "kind": kind, "data": data, "attempts": 1}
    tx.run(insert(jobs), **row, created_at=tx.now, error=error)


def get(tx: Transaction, id: str) -> Job | None:
    row = tx.run(_GET, job=id).first()
    return Job(*row) if row else None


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


def remove(tx: Transaction, job: Job) -> None:
    tx.run(delete(jobs).where(_THIS), job=job.id)


def cancel(tx: Transaction, conversation_id: str, kind: Kind) -> None:
    tx.run(delete(jobs).where(_j.conversation_id == conversation_id, _j.kind == kind))
