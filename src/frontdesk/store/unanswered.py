"""Questions that an assistant's sources did not answer. The words stay in the transcript alone."""

from typing import NamedTuple

from sqlalchemy import insert, select

from frontdesk.store.schema import conversations, messages, unanswered
from frontdesk.store.transaction import Transaction


class Unanswered(NamedTuple):
    asked_at: float
    assistant: str
    conversation_id: str
    text: str


def add(tx: Transaction, conversation_id: str, turn_id: str) -> None:
    tx.run(insert(unanswered), turn_id=turn_id, conversation_id=conversation_id)


def latest(tx: Transaction, workspace: str, limit: int, assistant: str | None = None) -> list[Unanswered]:
    m, c = messages.c, conversations.c
    asked = (m.conversation_id == unanswered.c.conversation_id) & (m.turn_id == unanswered.c.turn_id)
    query = (
        select(m.created_at, c.assistant, c.id, m.text)
        .join_from(unanswered, messages, asked)
        .join(conversations, c.id == m.conversation_id)
        .where(c.workspace == workspace, m.role == "customer", m.text != "")
    )
    if assistant:
        query = query.where(c.assistant == assistant)
    return [Unanswered(*row) for row in tx.run(query.order_by(m.id.desc()).limit(limit))]
