"""The audit trail: who did what in a workspace. It holds no message and no record's fields."""

from dataclasses import dataclass, fields

from sqlalchemy import insert, select

from frontdesk.store.schema import audit
from frontdesk.store.transaction import Transaction

COMMAND_LINE = "command line"


@dataclass(frozen=True, slots=True)
class AuditLine:
    actor: str
    """An account's email, or `COMMAND_LINE`."""
    action: str
    """In the past tense, to be read before the subject: "took over"."""
    subject: str
    path: str | None
    """The subject's page."""
    created_at: float


def add(
    tx: Transaction, workspace: str, actor: str, action: str, subject: str = "", path: str | None = None
) -> None:
    row = {"actor": actor, "action": action, "subject": subject, "path": path}
    tx.run(insert(audit), workspace=workspace, created_at=tx.now, **row)


def latest(
    tx: Transaction, workspace: str, *, actor: str = "", limit: int, offset: int = 0
) -> list[AuditLine]:
    statement = select(*(audit.c[field.name] for field in fields(AuditLine))).where(
        audit.c.workspace == workspace
    )
    if actor:
        statement = statement.where(audit.c.actor == actor)
    return [
        AuditLine(*row) for row in tx.run(statement.order_by(audit.c.id.desc()).limit(limit).offset(offset))
    ]
