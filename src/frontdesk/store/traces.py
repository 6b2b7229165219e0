"""Why it said that: the webhooks as they came, and each turn's steps."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

from sqlalchemy import bindparam, func, insert, select, text

from frontdesk.core.clock import DAY
from frontdesk.core.ids import digest, rising_id
from frontdesk.store.conversations import Conversation
from frontdesk.store.prepared import Prepared
from frontdesk.store.schema import conversations, messages, turns, webhooks
from frontdesk.store.transaction import Transaction

Mode = Literal["model", "guided", "fixed", "timer", "summary"]
"""Who answered. `fixed` is the runtime itself: a consent, a STOP, or silence while staff have the chat."""


@dataclass(slots=True)
class Trace:
    conversation_id: str
    started_at: float
    id: str = field(default_factory=rising_id)
    outcome: Literal["committed", "discarded"] = "committed"
    mode: Mode = "fixed"
    seconds: float = 0
    tokens: int = 0
    cost: float = 0
    """In US dollars."""
    steps: list[dict[str, Any]] = field(default_factory=list)

    def add(self, step: str, **details: object) -> None:
        self.steps.append({"step": step, **details})


BROUGHT = (messages.c.webhook_id == webhooks.c.id) & (messages.c.created_at == webhooks.c.created_at)
"""Joins a message to its raw webhook. SQLite gives a deleted body's id to the next one."""

_FIELDS = [each.name for each in fields(Trace)]
_ALL = select(*(turns.c[name] for name in _FIELDS))
_ADD_TURN = Prepared(insert(turns))
_ADD_WEBHOOK = Prepared(insert(webhooks))
_THEIRS = select(conversations.c.id).where(
    conversations.c.person_id == bindparam("person"), conversations.c.assistant == bindparam("assistant")
)
_SPENT = Prepared(
    select(func.sum(turns.c.cost), func.sum(turns.c.tokens)).where(
        turns.c.conversation_id.in_(_THEIRS), turns.c.started_at >= bindparam("since")
    )
)
_SEE = Prepared(
    text("INSERT INTO seen (channel, key, created_at) VALUES (:channel, :key, :now) ON CONFLICT DO NOTHING")
)


def first_sight(tx: Transaction, channel: str, key: str) -> bool:
    """False if the channel has delivered this before. Only a hash is kept: WhatsApp's ids spell the sender's number."""
    return _SEE.run(tx, channel=channel, key=digest(key)[:32], now=tx.now) == 1


def add_webhook(tx: Transaction, channel: str, body: str) -> int:
    return _ADD_WEBHOOK.insert(tx, channel=channel, body=body, created_at=tx.now)


def add(tx: Transaction, trace: Trace) -> None:
    _ADD_TURN.run(tx, **{name: getattr(trace, name) for name in _FIELDS})


def get(tx: Transaction, id: str) -> Trace | None:
    return tx.first(Trace, _ALL.where(turns.c.id == id))


def spent_today(tx: Transaction, conversation: Conversation) -> tuple[float, float]:
    """The dollars and tokens that its person has cost its assistant since midnight UTC, on all channels."""
    [(dollars, tokens)] = _SPENT.rows(
        tx, person=conversation.person_id, assistant=conversation.assistant, since=tx.now // DAY * DAY
    )
    return dollars or 0, tokens or 0


def of_conversation(tx: Transaction, conversation_id: str) -> list[Trace]:
    chosen = _ALL.where(turns.c.conversation_id == conversation_id)
    return [Trace(*row) for row in tx.run(chosen.order_by(turns.c.started_at))]


def latest(tx: Transaction, conversation_id: str, limit: int, offset: int) -> list[Trace]:
    chosen = _ALL.where(turns.c.conversation_id == conversation_id).order_by(turns.c.started_at.desc())
    return [Trace(*row) for row in tx.run(chosen.limit(limit).offset(offset))]


def webhooks_of(tx: Transaction, trace: Trace) -> list[str]:
    """The bodies that brought a turn's messages."""
    answered = (messages.c.conversation_id == trace.conversation_id) & (messages.c.turn_id == trace.id)
    ids = select(messages.c.webhook_id).where(answered, BROUGHT).correlate(None)
    return list(
        tx.run(select(webhooks.c.body).where(webhooks.c.id.in_(ids)).order_by(webhooks.c.id)).scalars()
    )
