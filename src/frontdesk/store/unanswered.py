"""Questions that an assistant's sources did not answer. The words stay in the transcript alone."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete, select, text

from frontdesk.store.schema import conversations, messages, unanswered
from frontdesk.store.transaction import Transaction

_ADD = text(
    "INSERT INTO unanswered (conversation_id, turn_id) VALUES (:conversation_id, :turn_id) ON CONFLICT DO NOTHING"
)


class Unanswered(NamedTuple):
    asked_at: float
    assistant: str
    conversation_id: str
    turn_id: str
    text: str


def add(tx: Transaction, conversation_id: str, turn_id: str) -> None:
    tx.run(_ADD, turn_id=turn_id, conversation_id=conversation_id)


def add_answered_by(tx: Transaction, reply_id: int) -> None:
    """The question to which this message was the reply."""
    reply = tx.run(select(*messages.c["conversation_id", "turn_id"]).where(messages.c.id == reply_id)).first()
    if reply and reply.turn_id:
        add(tx, *reply)


def latest(tx: Transaction, workspace: str, limit: int, assistant: str | None = None) -> list[Unanswered]:
    """Newest first, from the last `limit` messages. The messages of one turn are one question."""
    m, c = messages.c, conversations.c
    asked = (m.conversation_id == unanswered.c.conversation_id) & (m.turn_id == unanswered.c.turn_id)
    query = (
        select(m.created_at, c.assistant, c.id, m.turn_id, m.text)
        .join_from(unanswered, messages, asked)
        .join(conversations, c.id == m.conversation_id)
        .where(c.workspace == workspace, m.role == "customer", m.text != "")
    )
    if assistant:
        query = query.where(c.assistant == assistant)
    by_turn: dict[str, Unanswered] = {}
    for row in tx.run(query.order_by(m.id.desc()).limit(limit)):
        question, later = Unanswered(*row), by_turn.get(row.turn_id)
        by_turn[row.turn_id] = later._replace(text=f"{question.text}\n{later.text}") if later else question
    return list(by_turn.values())


def dismiss(tx: Transaction, workspace: str, assistant: str, turn_ids: Sequence[str]) -> None:
    c = conversations.c
    theirs = select(c.id).where(
        c.id == unanswered.c.conversation_id, c.workspace == workspace, c.assistant == assistant
    )
    tx.run(delete(unanswered).where(unanswered.c.turn_id.in_(turn_ids), theirs.exists()))
