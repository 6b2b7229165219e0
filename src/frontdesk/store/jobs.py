"""Alerts, effects and downloads, kept until they are done."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import bindparam, delete, insert, select, update

from frontdesk.core.ids import new_id
from frontdesk.store.schema import jobs
from frontdesk.store.transaction import Transaction

Kind = Literal["alert", "reminder", "effect", "download"]
"""A `reminder` is an alert that a handoff is still unclaimed."""


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    kind: Kind
    data: dict[str, Any]
    attempts: int
    created_at: float
    due_at: float


_j = jobs.c
_IN_CONVERSATION = _j.conversation_id == bindparam("conversation")
_THIS = _j.id == bindparam("job")
_PENDING = (
    select(_j.id, _j.kind, _j.data, _j.attempts, _j.created_at, _j.due_at)
    .where(_IN_CONVERSATION, _j.due_at.is_not(None))
    .order_by(_j.created_at)
)


def add(
    tx: Transaction, conversation_id: str, kind: Kind, data: dict[str, Any], *, at: float | None = None
) -> None:
    row = {"id": new_id(), "conversation_id": conversation_id, "kind": kind, "data": data, "attempts": 0}
    tx.run(insert(jobs), **row, created_at=tx.now, due_at=at or tx.now)
    tx.wake("job", conversation_id, at)


def pending(tx: Transaction, conversation_id: str) -> list[Job]:
    return [Job(*row) for row in tx.run(_PENDING, conversation=conversation_id)]


def postpone(tx: Transaction, job: Job, due_at: float | None, error: str | None = None) -> None:
    """Count a try. With no `due_at` the job has failed for good, and stays for staff to see."""
    tx.run(update(jobs).where(_THIS), job=job.id, attempts=job.attempts + 1, due_at=due_at, error=error)


def remove(tx: Transaction, job: Job) -> None:
    tx.run(delete(jobs).where(_THIS), job=job.id)


def cancel(tx: Transaction, conversation_id: str, kind: Kind) -> None:
    tx.run(delete(jobs).where(_IN_CONVERSATION, _j.kind == kind), conversation=conversation_id)
