"""How staff share out conversations and tidy them. The customer sees none of it. Each is a store operation."""

from dataclasses import replace

from frontdesk.core.draft import Timer
from frontdesk.core.errors import FrontdeskError
from frontdesk.core.messages import Content
from frontdesk.engine import problems
from frontdesk.engine.deployment import Line
from frontdesk.engine.staff import locked
from frontdesk.store import conversations, inbox, jobs, merging, messages, people, timers
from frontdesk.store.transaction import Transaction


def claim(tx: Transaction, conversation_id: str, by: str) -> None:
    """Say who is seeing to it. That stops the reminders, but not the assistant."""
    if (holder := locked(tx, conversation_id).claimed_by) not in (None, by):
        raise FrontdeskError(f"{holder} has already claimed this conversation.")
    conversations.note(tx, conversation_id, claimed_by=by, staff_at=tx.now)
    jobs.cancel(tx, conversation_id, "reminder")
    tx.changed.add(conversation_id)


def release(tx: Transaction, conversation_id: str) -> None:
    conversations.note(tx, conversation_id, claimed_by=None)
    tx.changed.add(conversation_id)


def add_note(tx: Transaction, conversation_id: str, text: str, by: str) -> None:
    if not text.strip():
        raise FrontdeskError("The note is empty.")
    locked(tx, conversation_id)
    conversations.note(tx, conversation_id, staff_at=tx.now)
    messages.add(tx, conversation_id, "note", "sent", Content(text=text, author=by), sent_at=tx.now)


def mark_read(tx: Transaction, conversation_id: str, arrivals: int) -> None:
    """`arrivals` is the count that the page showed. What came after it stays unread."""
    conversation = locked(tx, conversation_id)
    unread = min(conversation.unread, max(conversation.arrivals - arrivals, 0))
    conversations.note(tx, conversation_id, unread=unread)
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
    messages.change(tx, message_id, error=None)
    tx.changed.add(conversation_id)


def settle_jobs(tx: Transaction, conversation_id: str, *, retry: bool) -> None:
    """Try again, or drop, the alerts, timers and other jobs that were given up on."""
    locked(tx, conversation_id)
    for job in jobs.given_up(tx, conversation_id):
        if retry and job.kind != "timer":  # Under the same id, which is an effect's key.
            jobs.postpone(tx, job, tx.now, job.error or "")
            continue
        jobs.remove(tx, job)
        if retry and not timers.is_set(tx, conversation_id, job.data["name"]):  # A newer one stands.
            timers.put(tx, conversation_id, replace(Timer(**job.data), due_at=tx.now))
    tx.changed.add(conversation_id)


def retry_channel(tx: Transaction, line: Line) -> int:
    """Try now what a fault is holding. Returns how many messages that is."""
    held = inbox.held(tx, line.route)
    for conversation_id, message_id in held:
        locked(tx, conversation_id)
        if (message := messages.get(tx, conversation_id, message_id)) and message.status == "queued":
            messages.change(tx, message_id, due_at=tx.now)
            tx.wake("send", conversation_id)
            tx.wake("safety", conversation_id)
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
    merging.merge(tx, other, into=kept.id)
    tx.changed.add(conversation_id)
