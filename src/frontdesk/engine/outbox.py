"""The send lane: replies leave in order, each marked before it is tried."""

import time
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import structlog

from frontdesk.channels import Outgoing, Part, SendError
from frontdesk.core.clock import DAY, MINUTE
from frontdesk.core.draft import Alert
from frontdesk.core.events import Receipt
from frontdesk.core.messages import Content, Role, Status
from frontdesk.engine import alerts, links, receipts, window
from frontdesk.engine.cited.labels import footnotes
from frontdesk.engine.deployment import Line
from frontdesk.engine.failures import GIVE_UP_AFTER, backoff, whereabouts
from frontdesk.store import conversations, facts, messages, outbox, traces
from frontdesk.store.conversations import Conversation
from frontdesk.store.outbox import Delivery
from frontdesk.store.transaction import Transaction

if TYPE_CHECKING:
    from frontdesk.engine.desk import Desk

log = structlog.get_logger()

HOLD_SECONDS = 30
"""How long a send in doubt waits for the provider to settle it."""
_STALE_CLAIM_SECONDS = 10


@dataclass(slots=True)
class _Send:
    line: Line
    conversation: Conversation
    delivery: Delivery
    part: Part
    claimed_at: float = field(default_factory=time.monotonic)

    def is_stale(self) -> bool:
        """Whether so long has passed since the claim that another process may have taken the lane over."""
        return time.monotonic() - self.claimed_at > _STALE_CLAIM_SECONDS


def enqueue(
    tx: Transaction, line: Line, conversation_id: str, role: Role, content: Content, **columns: object
) -> int:
    if line.channel.local:
        return messages.add(tx, conversation_id, role, "sent", content, sent_at=tx.now, **columns)
    tx.wake("send", conversation_id)
    return messages.add(tx, conversation_id, role, "queued", content, due_at=tx.now, **columns)


def fault_name(line: Line) -> str:
    """The fact that holds what is wrong with a channel, while something is."""
    return f"fault:{line.channel.name}"


async def run_sends(desk: "Desk", conversation_id: str) -> None:
    send = await desk.store.quick_write(_claim_next, desk, conversation_id)
    while send:
        key = receipts.correlation_key(send.delivery.message, send.delivery.part)
        try:
            if send.is_stale():
                raise SendError("retry", "The server stalled before the send")
            outcome: str | SendError = await send.line.channel.send(send.conversation.address, send.part, key)
        except SendError as error:
            outcome = error
        except Exception as error:
            log.error("channel_crashed", channel=send.line.channel.name, **whereabouts(error))
            outcome = SendError("unknown", f"The channel raised {type(error).__name__}")
        if isinstance(outcome, SendError):
            log.warning("send_failed", channel=send.line.channel.name, kind=outcome.kind, reason=str(outcome))
        if desk.metrics:
            desk.metrics.send(
                send.line.channel.name, "accepted" if isinstance(outcome, str) else outcome.kind
            )
        send = await desk.store.quick_write(_record, desk, send, outcome)


def _record(tx: Transaction, desk: "Desk", send: _Send, outcome: str | SendError) -> _Send | None:
    """Store how a send went, and claim the next."""
    id, message_id = send.conversation.id, send.delivery.message.id
    conversations.lock(tx, id)
    if isinstance(outcome, str) and outbox.finish_if_simple(tx, id, message_id, outcome):
        tx.changed.add(id)
        return None
    conversation = conversations.get(tx, id) or conversations.holding(tx, message_id)
    if conversation is None:
        return None
    tx.changed.add(conversation.id)
    queue = outbox.unsent(tx, conversation.id)
    # Meanwhile a receipt may have settled it. Or, if we stalled or its conversation was merged into another,
    # a second run of the lane may have taken us for crashed.
    delivery = next((each for each in queue if each.message.id == message_id), None)
    doubted = delivery.doubts - send.delivery.doubts if delivery else 0
    if (
        delivery
        and delivery.part == send.delivery.part
        and (delivery.message.status, doubted) in (("sending", 0), ("unknown", 1))
    ):
        if isinstance(outcome, SendError):
            _failed(tx, send.line, conversation, replace(delivery, doubts=send.delivery.doubts), outcome)
        else:
            receipts.accepted(tx, delivery, outcome)
            if delivery.attempts:
                facts.remove(tx, fault_name(send.line))
            _let_it_arrive_first(tx, send.line, conversation)
    if doubted or conversation.id != id or send.is_stale():  # The lane is no longer ours.
        tx.wake("send", conversation.id)
        return None
    return _claim_next(tx, desk, conversation.id)


def _let_it_arrive_first(tx: Transaction, line: Line, conversation: Conversation) -> None:
    """Hold the next send a moment. A receipt for the last one lets it go."""
    if seconds := line.channel.overtaking_seconds:
        for after in outbox.unsent(tx, conversation.id)[:1]:
            if not after.urgent:
                messages.change(tx, after.message.id, due_at=max(after.due_at or 0, tx.now + seconds))


def bounce(tx: Transaction, line: Line, conversation: Conversation, receipt: Receipt) -> None:
    """The provider accepted a message, and now says that it failed."""
    name = line.channel.name
    delivery, part = receipts.named(tx, conversation, receipt)
    if delivery is None or delivery.message.status in ("delivered", "read"):
        return
    # Our key is the same on a second try, so the first one's failure must count only once.
    if receipt.message_id and not traces.first_sight(tx, name, f"{receipt.message_id}:failed"):
        return
    message, error = delivery.message, receipt.error or "Not delivered"
    messages.change(tx, message.id, status="failed", due_at=None, part=part, error=error)
    if receipt.refusal == "fault" and traces.first_sight(tx, name, f"{error}:{tx.now // DAY}"):
        alerts.queue(tx, line, conversation, Alert(f"{name} cannot send", f"{error}. Replies are failing."))
    elif receipt.refusal in ("retry", "closed") and not outbox.overtaken(tx, conversation.id, message.id):
        _failed(tx, line, conversation, delivery, SendError(receipt.refusal, error, wait=1, growth=4))
    tx.changed.add(conversation.id)
    tx.wake("send", conversation.id)


def _failed(
    tx: Transaction, line: Line, conversation: Conversation, delivery: Delivery, error: SendError
) -> None:
    if error.kind == "unknown":
        _doubt(tx, delivery, str(error))
    elif error.kind == "closed":
        window.replace_or_fail(tx, line, conversation, delivery.message)
    elif error.kind == "permanent" or (
        delivery.attempts and tx.now - delivery.message.created_at > GIVE_UP_AFTER
    ):
        _end(tx, delivery, "failed", str(error))
    else:
        asked = error.wait * error.growth ** min(delivery.attempts, 4)
        wait = MINUTE if error.kind == "fault" else max(asked, backoff(delivery.attempts))
        attempts = delivery.attempts + 1
        messages.change(
            tx,
            delivery.message.id,
            status="queued",
            due_at=tx.now + wait,
            attempts=attempts,
            error=str(error),
        )
    if error.kind == "fault" and facts.get(tx, fault_name(line)) is None:
        facts.put(tx, fault_name(line), {"error": str(error), "since": tx.now})
        alerts.queue(
            tx,
            line,
            conversation,
            Alert(f"{line.channel.name} cannot send", f"{error}. Replies are being held."),
        )


def _claim_next(tx: Transaction, desk: "Desk", conversation_id: str) -> _Send | None:
    """Mark the next send that may start now. The lock puts this wholly before or after a takeover."""
    conversation = conversations.get(tx, conversation_id, lock=True)
    line = desk.routes.get(conversation.route) if conversation else None
    while conversation and line and (queue := outbox.unsent(tx, conversation_id)):
        first, message = queue[0], queue[0].message
        # Only uptime counts towards a hold: while we were down, no receipt could reach us.
        due_at = max(first.due_at or 0, desk.opened_at + HOLD_SECONDS if message.status == "unknown" else 0)
        silenced = conversation.status == "takeover" and message.role == "assistant" and not first.urgent
        if desk.is_catching_up(line) and not first.urgent:
            return None
        if message.status == "sending":
            _doubt(tx, first, "The server stopped during the send")
        elif due_at > tx.now and not (silenced and message.status == "queued"):
            tx.wake("send", conversation_id, due_at)
            return None
        elif message.status == "unknown":
            newer = any(other.message.id > message.id and other.urgent == first.urgent for other in queue)
            if line.channel.correlates and first.doubts == 1 and not newer and not silenced:
                messages.change(tx, message.id, status="queued")
            else:
                _end(tx, first, "unconfirmed", message.error)
        elif silenced or (message.proactive and conversation.opted_out):
            _end(tx, first, "cancelled", message.error if first.doubts else None)
        elif window.is_closed(line, conversation, tx.now) and not message.template:
            window.replace_or_fail(tx, line, conversation, message)
        elif later := line.channel.pacer.admit(conversation.address, desk.clock.now(), urgent=first.urgent):
            messages.change(tx, message.id, due_at=later)
        elif send := _claim(tx, desk, line, conversation, first):
            return send
        tx.changed.add(conversation_id)
    return None


def _claim(
    tx: Transaction, desk: "Desk", line: Line, conversation: Conversation, delivery: Delivery
) -> _Send | None:
    message = delivery.message
    markdown = links.as_markdown(tx, conversation.id, message, desk.site_url)
    if message.sources:
        markdown += f"\n\n{footnotes(message, line.deployment.texts)}"
    texts = line.deployment.texts
    choose = texts.render("choose", message.language or texts.languages[0])
    try:
        parts = line.channel.render(
            Outgoing(markdown, message.choices, message.proactive, message.template, choose)
        )
        part = parts[delivery.part]
    except Exception as error:  # It would fail the same way for ever, with the whole conversation behind it.
        log.error("render_failed", channel=line.channel.name, **whereabouts(error))
        _end(tx, delivery, "failed", "The channel cannot show this message")
        return None
    # After a doubt the customer may have had it since the first try, so that time stands.
    sent_at = message.sent_at if delivery.doubts else tx.now
    messages.change(tx, message.id, status="sending", parts=len(parts), sent_at=sent_at)
    return _Send(line, conversation, delivery, part)


def _doubt(tx: Transaction, delivery: Delivery, reason: str) -> None:
    due_at = tx.now + HOLD_SECONDS
    messages.change(
        tx, delivery.message.id, status="unknown", due_at=due_at, doubts=delivery.doubts + 1, error=reason
    )


def _end(tx: Transaction, delivery: Delivery, status: Status, error: str | None) -> None:
    messages.change(tx, delivery.message.id, status=delivery.ending(status), due_at=None, error=error)
