"""What staff do to a conversation. Each is a store operation: `await desk.store.write(staff.reply, ...)`."""

from collections.abc import Mapping, Sequence

from frontdesk.channels import Template
from frontdesk.core.clock import DAY, HOUR, MINUTE
from frontdesk.core.draft import Alert
from frontdesk.core.errors import FrontdeskError
from frontdesk.core.messages import Content, Message
from frontdesk.engine import alerts, retries, window
from frontdesk.engine.deployment import Deployment, Line
from frontdesk.engine.outbox import enqueue
from frontdesk.store import conversations, jobs, messages, outbox, timers
from frontdesk.store.conversations import Conversation
from frontdesk.store.transaction import Transaction

REMINDERS = (15 * MINUTE, 2 * HOUR)
LEFT_AFTER = DAY
"""With no sign of staff for this long, the assistant answers again."""
_MOST_RESUMED = 20


def take_over(tx: Transaction, conversation_id: str, by: str | None = None) -> Conversation:
    """Silence the assistant: its turn will not commit, and what it had queued is not sent."""
    conversation = locked(tx, conversation_id)
    claimed_by = by or conversation.claimed_by
    conversations.forget_question(
        tx, conversation, status="takeover", unread=0, claimed_by=claimed_by, staff_at=tx.now
    )
    _drop_replies(tx, conversation_id)
    timers.cancel_follow_ups(tx, conversation_id)
    jobs.cancel(tx, conversation_id, "reminder", "resume")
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
        _drop_replies(tx, conversation_id, even_under_way=True)
    status = "closed" if close else "bot"
    conversations.interrupt(tx, conversation_id, status=status, handoff_reason=None, claimed_by=None)
    # Its hazards are dealt with, and may have been false alarms: the next mention raises them afresh.
    conversations.note(tx, conversation_id, unread=0, urgent=False, hazards={})
    jobs.cancel(tx, conversation_id, "reminder", "resume")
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
    messages.change(
        tx, message_id, status="queued", due_at=tx.now, attempts=0, doubts=min(delivery.doubts, 1)
    )
    tx.wake(delivery.lane, conversation_id)
    tx.changed.add(conversation_id)


def have_left(conversation: Conversation, now: float) -> bool:
    return conversation.status in ("handoff", "takeover") and now >= (conversation.staff_at or 0) + LEFT_AFTER


def leave_to_assistant(tx: Transaction, conversation_id: str) -> Conversation:
    """Unlike a hand-back, this settles nothing: a hazard and a request for a person still stand."""
    if have_left(locked(tx, conversation_id), tx.now):
        conversations.interrupt(tx, conversation_id, status="bot", claimed_by=None)
        jobs.cancel(tx, conversation_id, "resume")
    return locked(tx, conversation_id)


def await_reply(
    tx: Transaction, deployment: Deployment, conversation: Conversation, written: Sequence[Message]
) -> None:
    """The customer has written to the staff who took over. Their reply cancels what this sets up."""
    if not _needing_reply(deployment, written) or jobs.is_waiting(tx, conversation.id, "resume", {}):
        return
    staff_at = conversation.staff_at or tx.now
    said = "\n".join(each.describe() for each in written)[:1000]
    alert = Alert("A customer is waiting for a reply", f"The assistant is paused here. They wrote: {said}")
    for at in (max(staff_at + REMINDERS[0], tx.now), tx.now + REMINDERS[1]):
        alerts.queue(tx, deployment, conversation, alert, remind_at=at)
    jobs.add(tx, conversation.id, "resume", {}, at=staff_at + LEFT_AFTER)


def resume(tx: Transaction, deployment: Deployment, conversation_id: str) -> None:
    """Have the assistant answer what staff left unanswered."""
    conversation = conversations.get(tx, conversation_id, lock=True)
    if conversation is None or conversation.status != "takeover":
        return
    if not have_left(conversation, tx.now):
        jobs.add(tx, conversation_id, "resume", {}, at=(conversation.staff_at or 0) + LEFT_AFTER)
        return
    leave_to_assistant(tx, conversation_id)
    latest = messages.latest(tx, conversation_id, _MOST_RESUMED)
    replied = max(
        (each.id for each in latest if each.role in ("staff", "assistant") and not each.hazards), default=0
    )
    for message in latest:
        if message.id > replied and message.status == "answered":
            messages.change(tx, message.id, status="waiting", due_at=tx.now)
    tx.wake("turn", conversation_id)


def _needing_reply(deployment: Deployment, written: Sequence[Message]) -> bool:
    """A "thanks" or a thumbs-up ends a conversation."""
    return any(
        any(each.kind != "sticker" for each in message.attachments)
        or (any(map(str.isalnum, message.text)) and not deployment.texts.says(message.text, "words.padding"))
        for message in written
    )


def locked(tx: Transaction, conversation_id: str) -> Conversation:
    if (conversation := conversations.get(tx, conversation_id, lock=True)) is None:
        raise FrontdeskError("There is no such conversation.")
    return conversation


def _drop_replies(tx: Transaction, conversation_id: str, *, even_under_way: bool = False) -> None:
    """Withdraw the assistant's unsent replies, safety texts apart."""
    for delivery in outbox.unsent(tx, conversation_id):
        message = delivery.message
        if message.status == "sending" and even_under_way:
            delivery.doubts += 1  # It may yet arrive. If it fails, it must not be tried again.
        elif message.status == "sending":
            continue
        if message.role == "assistant" and not delivery.urgent:
            retries.withdraw(tx, delivery)
            tx.wake("send", conversation_id)
