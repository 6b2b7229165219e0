"""Turns to be run later."""

from sqlalchemy import bindparam, delete, insert, select

from frontdesk.core.draft import Timer
from frontdesk.store.prepared import Prepared
from frontdesk.store.schema import timers
from frontdesk.store.transaction import Transaction

_t = timers.c
_IN_CONVERSATION = _t.conversation_id == bindparam("conversation")
_FIRST = Prepared(
    select(_t.name, _t.due_at, _t.data, _t.follow_up, _t.expires_at)
    .where(_IN_CONVERSATION)
    .order_by(_t.due_at)
    .limit(1)
)
_INSERT = insert(timers)
_CANCEL = delete(timers).where(_IN_CONVERSATION, _t.name == bindparam("timer"))
_CANCEL_FOLLOW_UPS = delete(timers).where(_IN_CONVERSATION, _t.follow_up)


def first(tx: Transaction, conversation_id: str) -> Timer | None:
    row = _FIRST.row(tx, conversation=conversation_id)
    return Timer(*row) if row else None


def is_set(tx: Transaction, conversation_id: str, name: str) -> bool:
    named = select(_t.name).where(_IN_CONVERSATION, _t.name == name)
    return tx.run(named, conversation=conversation_id).first() is not None


def put(tx: Transaction, conversation_id: str, timer: Timer) -> None:
    cancel(tx, conversation_id, timer.name)
    tx.run(_INSERT, conversation_id=conversation_id, **vars(timer))
    tx.wake("turn", conversation_id, timer.due_at)


def cancel(tx: Transaction, conversation_id: str, name: str) -> None:
    tx.run(_CANCEL, conversation=conversation_id, timer=name)


def cancel_follow_ups(tx: Transaction, conversation_id: str) -> None:
    tx.run(_CANCEL_FOLLOW_UPS, conversation=conversation_id)
