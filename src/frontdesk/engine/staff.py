"""What staff do to a conversation. Each is a store operation: `await desk.store.write(staff.reply, ...)`."""

from collections.abc import Mapping

from frontdesk.channels import Template
from frontdesk.core.errors import FrontdeskError
from frontdesk.core.messages import Content, Status
from frontdesk.engine import window
from frontdesk.engine.deployment import Line
from frontdesk.engine.outbox import enqueue
from frontdesk.store import conversations, jobs, messages, outbox, timers
from frontdesk.store.conversations import Conversation
from frontdesk.store.transaction import Transaction


def take_over(tx: Transaction, conversation_id: str, by: str | None = None) -> Conversation:
    """Silence the assistant: its turn will not commit, and what it had queued is not sent."""
    conversation = locked(tx, conversation_id)
    claimed_by = by or conversation.claimed_by
    conversations.forget_question(tx, conversation, status="takeover", unread=0, claimed_by=claimed_by)
    _drop_replies(tx, conversation_id, {"queued": "cancelled"})
    timers.cancel_follow_ups(tx, conversation_id)
    jobs.cancel(tx, conversation_id, "reminder")
    return conversation


def reply(tx: Transaction, line: Line, conversation_id: str, text: str, by: str) -> int:
    """Write to the customer, which takes the conversation over."""
    if not text.strip():
        raise FrontdeskError("The reply is empty.")
    if window.is_closed(line, take_over(tx, conversation_id, by), tx.now):
        instead = "send a template, or wait" if line.channel.templates else "wait"
        raise FrontdeskError(f"{window.CLOSED}: {instead} until they write again.")
    return enqueue(tx, line, conversation_id, "staff", Content(text=text, author=by))


def send_template(
    tx: Transaction, line: Line, conversation_id: str, template: Template, values: Mapping[str, str], by: str
) -> int:
    """Send one of `line.channel.templates`, with a value for each of its `blanks`. It needs no open window."""
    text, filled = template.fill(values)
    conversation = take_over(tx, conversation_id, by)
    if conversation.opted_out and window.is_closed(line, conversation, tx.now):
        raise FrontdeskError("They asked not to be contacted: wait until they write again.")
    return enqueue(tx, line, conversation_id, "staff", Content(text=text, author=by, template=filled))


def hand_back(tx: Transaction, conversation_id: str, *, close: bool = False) -> None:
    """Let the assistant answer the customer's next message. It will know what staff said."""
    if locked(tx, conversation_id).status == "takeover":  # What was under way then must not go out now.
        _drop_replies(tx, conversation_id, {"queued": "cancelled", "unknown": "unconfirmed"})
        tx.wake("send", conversation_id)
    status = "closed" if close else "bot"
    conversations.interrupt(tx, conversation_id, status=status, handoff_reason=None, claimed_by=None)
    # Its hazards are dealt with, and may have been false alarms: the next mention raises them afresh.
    conversations.note(tx, conversation_id, unread=0, urgent=False, hazards={})
    jobs.cancel(tx, conversation_id, "reminder")
    for message_id in messages.parked(tx, conversation_id):
        messages.change(tx, message_id, error=None)


def retry_turn(tx: Transaction, conversation_id: str) -> None:
    """Hand back, and have the assistant answer the messages whose turn was parked."""
    locked(tx, conversation_id)
    if not (parked := messages.parked(tx, conversation_id)):
        raise FrontdeskError("No message is waiting to be tried again.")
    hand_back(tx, conversation_id)
    for message_id in parked:
        messages.change(tx, message_id, status="waiting", due_at=tx.now)
    tx.wake("turn", conversation_id)


def retry(tx: Transaction, conversation_id: str, message_id: int) -> None:
    """Send a message that failed, was never confirmed, or is waiting out a channel fault."""
    conversation = locked(tx, conversation_id)
    delivery = outbox.get(tx, conversation_id, message_id)
    if delivery is None or delivery.message.status not in ("failed", "unconfirmed", "queued"):
        raise FrontdeskError("That message has nothing to retry.")
    if conversation.status == "takeover" and delivery.message.role == "assistant" and not delivery.urgent:
        raise FrontdeskError("The assistant is paused here. Write it yourself, or hand back first.")
    # One that is waiting keeps its count: its success is what shows that a channel's fault is over.
    afresh = {} if delivery.message.status == "queued" else {"attempts": 0, "error": None}
    messages.change(tx, message_id, status="queued", due_at=tx.now, **afresh)
    tx.wake("send", conversation_id)
    tx.changed.add(conversation_id)


def locked(tx: Transaction, conversation_id: str) -> Conversation:
    if (conversation := conversations.get(tx, conversation_id, lock=True)) is None:
        raise FrontdeskError("There is no such conversation.")
    return conversation


def _drop_replies(tx: Transaction, conversation_id: str, endings: Mapping[str, Status]) -> None:
    """End the assistant's unsent replies, safety texts apart. `endings` gives the new status for the old."""
    for delivery in outbox.unsent(tx, conversation_id):
        message = delivery.message
        if message.role == "assistant" and message.status in endings and not delivery.urgent:
            messages.change(tx, message.id, status=delivery.ending(endings[message.status]), due_at=None)
