"""What providers tell us about our sends, in whatever order it comes."""

import re

from frontdesk.core.events import Receipt
from frontdesk.core.messages import Message, Status
from frontdesk.store import outbox
from frontdesk.store.conversations import Conversation
from frontdesk.store.outbox import Delivery
from frontdesk.store.transaction import Transaction

_FORWARD: list[Status] = ["sent", "delivered", "read"]
_KEY = re.compile(r"frontdesk:(\d{1,18}):\d+:(\d{1,4})")


def correlation_key(message: Message, part: int) -> str:
    """The time tells our message from one with the same id in another installation."""
    return f"frontdesk:{message.id}:{int(message.created_at * 1000)}:{part}"


def apply(tx: Transaction, conversation: Conversation, receipt: Receipt) -> None:
    """Record a receipt with any status but `failed`."""
    tx.changed.add(conversation.id)
    earlier = _FORWARD[: _FORWARD.index(receipt.status)]
    if receipt.through:
        outbox.advance_through(tx, conversation.id, receipt.through, receipt.status, over=earlier)
        return
    delivery, part = named(tx, conversation, receipt)
    if delivery is None:
        return
    message = delivery.message
    last = delivery.part + 1 == delivery.parts
    if part == delivery.part:
        in_doubt = message.status in ("sending", "unknown", "queued") or (
            last and message.status == "unconfirmed"
        )
        if in_doubt:
            outbox.accept(tx, delivery, receipt.message_id)
        if last and earlier and (in_doubt or message.status in earlier):
            outbox.advance(tx, delivery, receipt.status)
    if delivery.due_at:
        tx.wake(delivery.lane, conversation.id)


def release_next(tx: Transaction, conversation: Conversation) -> None:
    """A message has arrived, so the one behind it can no longer overtake it."""
    for after in outbox.unsent(tx, conversation.id)[:1]:
        if after.message.status == "queued" and not after.attempts:
            outbox.reschedule(tx, after, tx.now)
            tx.wake("send", conversation.id)


def named(tx: Transaction, conversation: Conversation, receipt: Receipt) -> tuple[Delivery | None, int]:
    """The message that a receipt is about, and which part of it."""
    if match := _KEY.fullmatch(receipt.key or ""):
        delivery, part = outbox.get(tx, conversation.id, int(match[1])), int(match[2])
        if delivery and correlation_key(delivery.message, part) == receipt.key:
            return delivery, part
    delivery = outbox.by_external_id(tx, conversation.id, receipt.message_id) if receipt.message_id else None
    # Until the last part is accepted, the id that we hold is the previous part's.
    return delivery, (delivery.part - (delivery.due_at is not None) if delivery else 0)
