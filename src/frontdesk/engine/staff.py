"""What staff do to a conversation. Each is a store operation: `await store.write(staff.reply, ...)`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from frontdesk.channels import Template
from frontdesk.core.clock import DAY, HOUR, MINUTE
from frontdesk.core.draft import Alert, Handoff, Timer
from frontdesk.core.errors import FrontdeskError
from frontdesk.core.messages import Content, Message
from frontdesk.engine.outbox import enqueue, retries
from frontdesk.engine.services import alerts, problems
from frontdesk.engine.setup.deployment import Deployment, Line
from frontdesk.store import conversations, counters, inbox, jobs, messages, outbox, people, timers
from frontdesk.store.conversations import Conversation
from frontdesk.store.transaction import Transaction

_REMINDERS = (15 * MINUTE, 2 * HOUR)
LEFT_AFTER = DAY
"""With no sign of staff for this long, the assistant answers again."""
_MOST_RESUMED = 20


def ask_for(tx: Transaction, deployment: Deployment, conversation: Conversation, handoff: Handoff) -> None:
    alerts.queue(
        tx, deployment, conversation, Alert(f"A person is needed ({handoff.reason})", handoff.details)
    )
    jobs.cancel(tx, conversation.id, "reminder")
    for delay in _REMINDERS:
        reminder = Alert(f"Still waiting for a person ({handoff.reason})", handoff.details)
        alerts.queue(tx, deployment, conversation, reminder, remind_at=tx.now + delay)
    counters.count_today(tx, "handoffs", deployment.name)


def take_over(tx: Transaction, conversation_id: str, by: str | None = None) -> Conversation:
    """Silence the assistant: its turn will not commit, and what it had queued is not sent."""
    conversation = locked(tx, conversation_id)
    conversations.take_over(tx, conversation, by or conversation.claimed_by)
    _drop_replies(tx, conversation_id)
    timers.cancel_follow_ups(tx, conversation_id)
    jobs.cancel(tx, conversation_id, "reminder", "resume")
    return conversation


def reply(tx: Transaction, line: Line, conversation_id: str, text: str, by: str) -> int:
    """Write to the customer, which takes the conversation over."""
    if not text.strip():
        raise FrontdeskError("The reply is empty.")
    if line.window_is_closed(take_over(tx, conversation_id, by), tx.now):
        instead = "send a template, or wait" if line.channel.templates else "wait"
        raise FrontdeskError(f"{retries.WINDOW_CLOSED}: {instead} until they write again.")
    return enqueue(tx, line, conversation_id, "staff", Content(text=text, author=by))


def send_template(
    tx: Transaction, line: Line, conversation_id: str, template: Template, values: Mapping[str, str], by: str
) -> int:
    """Send one of `line.channel.templates`, with a value for each of its `blanks`. It needs no open window."""
    text, filled = template.fill(values)
    conversation = take_over(tx, conversation_id, by)
    if conversation.opted_out and line.window_is_closed(conversation, tx.now):
        raise FrontdeskError("They asked not to be contacted: wait until they write again.")
    return enqueue(tx, line, conversation_id, "staff", Content(text=text, author=by, template=filled))


def hand_back(tx: Transaction, conversation_id: str, *, close: bool = False) -> None:
    """Let the assistant answer the customer's next message. It will know what staff said."""
    if locked(tx, conversation_id).status == "takeover":  # What was under way then must not go out now.
        _drop_replies(tx, conversation_id, even_under_way=True)
    conversations.hand_back(tx, conversation_id, close=close)
    jobs.cancel(tx, conversation_id, "reminder", "resume")
    for message_id in messages.parked(tx, conversation_id):
        messages.set_error(tx, message_id, None)


def retry_turn(tx: Transaction, conversation_id: str) -> None:
    """Hand back, and have the assistant answer the messages whose turn was parked."""
    locked(tx, conversation_id)
    if not (parked := messages.parked(tx, conversation_id)):
        raise FrontdeskError("No message is waiting to be tried again.")
    hand_back(tx, conversation_id)
    for message_id in parked:
        messages.reopen(tx, message_id)
    tx.wake("turn", conversation_id)


def retry(tx: Transaction, conversation_id: str, message_id: int) -> None:
    """Send a message that failed, was never confirmed, or is waiting out a channel fault."""
    conversation = locked(tx, conversation_id)
    delivery = outbox.get(tx, conversation_id, message_id)
    if delivery is None or delivery.message.status not in ("failed", "unconfirmed", "queued"):
        raise FrontdeskError("That message has nothing to retry.")
    if (
        conversation.status == "takeover"
        and delivery.message.role == "assistant"
        and not delivery.is_safety_text
    ):
        raise FrontdeskError("The assistant is paused here. Write it yourself, or hand back first.")
    outbox.requeue(tx, delivery)
    tx.wake(delivery.lane, conversation_id)
    tx.changed.add(conversation_id)


def have_left(conversation: Conversation, now: float) -> bool:
    return conversation.status in ("handoff", "takeover") and now >= (conversation.staff_at or 0) + LEFT_AFTER


def leave_to_assistant(tx: Transaction, conversation_id: str) -> Conversation:
    if have_left(locked(tx, conversation_id), tx.now):
        conversations.leave_to_assistant(tx, conversation_id)
        jobs.cancel(tx, conversation_id, "resume")
    return locked(tx, conversation_id)


def await_reply(
    tx: Transaction, deployment: Deployment, conversation: Conversation, written: Sequence[Message]
) -> None:
    """The customer has written to the staff who took over. Their reply cancels what this sets up."""
    if not _needs_reply(tx, deployment, conversation, written) or jobs.is_waiting(
        tx, conversation.id, "resume", {}
    ):
        return
    staff_at = conversation.staff_at or tx.now
    said = "\n".join(each.describe() for each in written)[:1000]
    alert = Alert("A customer is waiting for a reply", f"The assistant is paused here. They wrote: {said}")
    for at in (max(staff_at + _REMINDERS[0], tx.now), tx.now + _REMINDERS[1]):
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
            messages.reopen(tx, message.id)
    tx.wake("turn", conversation_id)


def _needs_reply(
    tx: Transaction, deployment: Deployment, conversation: Conversation, written: Sequence[Message]
) -> bool:
    """A "thanks" or a thumbs-up ends a conversation, unless it answers a question from staff."""
    from_staff = [
        each for each in messages.latest(tx, conversation.id, _MOST_RESUMED) if each.role == "staff"
    ]
    asked = bool(from_staff) and "?" in from_staff[-1].text
    return bool(asked and written) or any(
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
        if (
            message.role == "assistant"
            and not delivery.is_safety_text
            and (even_under_way or message.status != "sending")
        ):
            outbox.end(tx, delivery, None)
            tx.wake("send", conversation_id)


def claim(tx: Transaction, conversation_id: str, by: str) -> None:
    """Say who is seeing to it. That stops the reminders, but not the assistant."""
    if (holder := locked(tx, conversation_id).claimed_by) not in (None, by):
        raise FrontdeskError(f"{holder} has already claimed this conversation.")
    conversations.set_claim(tx, conversation_id, by)
    conversations.note_staff_activity(tx, conversation_id)
    jobs.cancel(tx, conversation_id, "reminder")
    tx.changed.add(conversation_id)


def release(tx: Transaction, conversation_id: str) -> None:
    conversations.set_claim(tx, conversation_id, None)
    tx.changed.add(conversation_id)


def add_note(tx: Transaction, conversation_id: str, text: str, by: str) -> None:
    if not text.strip():
        raise FrontdeskError("The note is empty.")
    locked(tx, conversation_id)
    conversations.note_staff_activity(tx, conversation_id)
    messages.receive(tx, conversation_id, "note", Content(text=text, author=by), messages.Origin(tx.now))


def mark_read(tx: Transaction, conversation_id: str, arrivals: int) -> None:
    """`arrivals` is the count that the page showed. What came after it stays unread."""
    conversation = locked(tx, conversation_id)
    unread = min(conversation.unread, max(conversation.arrivals - arrivals, 0))
    conversations.set_unread(tx, conversation_id, unread)
    tx.changed.add(conversation_id)


def check_seen(tx: Transaction, conversation_id: str, arrivals: int) -> None:
    """Staff must not put away a message that they have not seen: nobody would answer it."""
    if locked(tx, conversation_id).arrivals > arrivals:
        raise FrontdeskError("They have just written again. Read it first.")


def dismiss(tx: Transaction, conversation_id: str, message_id: int) -> None:
    """Take a message out of the failed view. The transcript still shows that it did not arrive."""
    locked(tx, conversation_id)
    message = messages.get(tx, conversation_id, message_id)
    if message is None or message.status not in ("failed", "unconfirmed"):
        raise FrontdeskError("That message has not failed.")
    messages.set_error(tx, message_id, None)
    tx.changed.add(conversation_id)


def settle_jobs(tx: Transaction, conversation_id: str, *, retry: bool) -> None:
    """Try again, or drop, the alerts, timers and other jobs that were given up on."""
    locked(tx, conversation_id)
    for job in jobs.given_up(tx, conversation_id):
        if retry and job.kind != "timer":  # Under the same id, which is an effect's key.
            jobs.postpone(tx, job, tx.now, job.error or "")
            continue
        jobs.remove(tx, job)
        if retry and not timers.is_set(tx, conversation_id, job.data["name"]):  # A newer timer is kept.
            timers.put(tx, conversation_id, replace(Timer(**job.data), due_at=tx.now))
    tx.changed.add(conversation_id)


def retry_channel(tx: Transaction, line: Line) -> int:
    """Try now what a fault is holding. Returns how many messages that is."""
    held = inbox.held(tx, line.route)
    for conversation_id, message_id in held:
        locked(tx, conversation_id)
        if (delivery := outbox.get(tx, conversation_id, message_id)) and delivery.message.status == "queued":
            outbox.reschedule(tx, delivery, tx.now)
            tx.wake(delivery.lane, conversation_id)
    if not held:  # The next send will open the problem again if it is still there.
        problems.worked(line.deployment, "sending", line.channel.name, tx.now)
    return len(held)


def link(tx: Transaction, conversation_id: str, other_id: str, *, is_admin: bool) -> None:
    """Make the people in two conversations one. The first conversation keeps its id."""
    both = {id: locked(tx, id) for id in sorted((conversation_id, other_id))}
    kept, other = (people.get(tx, both[id].person_id) for id in (conversation_id, other_id))
    if kept.id == other.id:
        raise FrontdeskError("They are already the same person.")
    if kept.email and other.email:
        raise FrontdeskError("Each of them has an account, and two accounts cannot be linked.")
    if (kept.email or other.email) and not is_admin:
        raise FrontdeskError(
            "This would open an account's records to someone else, so an admin has to do it."
        )
    people.merge(tx, other, into=kept.id)
    tx.changed.add(conversation_id)
