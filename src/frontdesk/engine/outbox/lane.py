"""The send lanes: replies leave in order, each marked before it is tried. Safety texts have a lane of their own."""

import asyncio
import time
from dataclasses import dataclass, field, replace

import structlog

from frontdesk.channels import Part, SendError
from frontdesk.channels.base import Unreachable
from frontdesk.core.messages import Message, Schedule
from frontdesk.engine.outbox import receipts, rendering, retries
from frontdesk.engine.services import Services, problems
from frontdesk.engine.services.failures import error_location
from frontdesk.engine.setup.deployment import Line
from frontdesk.store import conversations, outbox
from frontdesk.store.conversations import Conversation
from frontdesk.store.outbox import Delivery
from frontdesk.store.transaction import Lane, Transaction, quick

log = structlog.get_logger()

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


async def run_sends(services: Services, conversation_id: str, lane: Lane) -> None:
    send = await services.store.write(_claim_next, services, conversation_id, lane)
    while send:
        outcome, channel = await _attempt(send), send.line.channel.name
        if isinstance(outcome, SendError):
            log.warning("send_failed", channel=channel, kind=outcome.kind, reason=str(outcome))
        else:
            problems.worked(send.line.deployment, "sending", channel, services.clock.now())
        if services.metrics:
            services.metrics.send(channel, "accepted" if isinstance(outcome, str) else outcome.kind)
        send = await services.store.write(_record, services, send, outcome)


async def _attempt(send: _Send) -> str | SendError:
    """The provider's id for the part, or why there is none."""
    channel, delivery = send.line.channel, send.delivery
    if delivery.doubts == retries.MOST_TRIES - 1 and await _is_down(send.line):
        return SendError("retry", "The provider does not answer")  # The last try is kept for when it does.
    if send.is_stale():
        return SendError("retry", "The server stalled before the send")
    try:
        key = receipts.correlation_key(delivery.message, delivery.part)
        return await channel.send(send.conversation.address, send.part, key)
    except SendError as error:
        return error
    except Exception as error:
        log.error("channel_crashed", channel=channel.name, **error_location(error))
        return SendError("unknown", f"The channel raised {type(error).__name__}")


async def _is_down(line: Line) -> bool:
    try:
        await asyncio.wait_for(line.channel.check(), _STALE_CLAIM_SECONDS / 2)
    except Exception as error:  # Any other complaint shows that the provider is there.
        return isinstance(error, Unreachable | TimeoutError)
    return False


@quick
def _record(tx: Transaction, services: Services, send: _Send, outcome: str | SendError) -> _Send | None:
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
            as_claimed = replace(delivery, doubts=send.delivery.doubts)
            retries.after_failure(tx, send.line, conversation, as_claimed, outcome)
        else:
            outbox.accept(tx, delivery, outcome)
            _let_it_arrive_first(tx, send.line, conversation)
    if doubted or conversation.id != id or send.is_stale():  # The lane is no longer ours.
        tx.wake(send.delivery.lane, conversation.id)
        return None
    return _claim_next(tx, services, conversation.id, send.delivery.lane)


def _let_it_arrive_first(tx: Transaction, line: Line, conversation: Conversation) -> None:
    """Hold the next send a moment. A receipt for the last one lets it go."""
    if seconds := line.channel.overtaking_seconds:
        for after in outbox.unsent(tx, conversation.id)[:1]:
            if not after.is_safety_text:
                outbox.reschedule(tx, after, max(after.due_at or 0, tx.now + seconds))


@quick
def _claim_next(tx: Transaction, services: Services, conversation_id: str, lane: Lane) -> _Send | None:
    """Mark the next send that may start now. The lock puts this wholly before or after a takeover."""
    conversation = conversations.get(tx, conversation_id, lock=True)
    line = services.routes.get(conversation.route) if conversation else None
    if (
        not (conversation and line)
        or services.stopping.is_set()
        or (lane == "send" and line.channel.name in services.catching_up)
    ):
        return None
    while first := _next_in(tx, conversation_id, lane):
        message = first.message
        if message.status == "sending":
            retries.doubt(tx, line, first, "The server stopped during the send")
        elif _is_withdrawn(conversation, first, tx.now):
            outbox.end(tx, first, None)
        elif (due_at := _due_at(services, line, conversation, first, tx.now)) > tx.now:
            if due_at != first.due_at:
                outbox.reschedule(tx, first, due_at)
            tx.wake(lane, conversation_id, due_at)
            return None
        elif message.status == "unknown" and first.doubts >= retries.MOST_TRIES:
            retries.give_up(tx, line, conversation, first, message.error or "")
        elif line.window_is_closed(conversation, tx.now) and not message.template:
            retries.after_window(tx, line, conversation, first)
        elif later := line.channel.pacer.admit(
            conversation.address, services.clock.now(), is_safety_text=first.is_safety_text
        ):
            outbox.reschedule(tx, first, later)
        elif send := _claim(tx, services, line, conversation, first):
            return send
        tx.changed.add(conversation_id)
    return None


def _next_in(tx: Transaction, conversation_id: str, lane: Lane) -> Delivery | None:
    """Replies wait for one another and for safety texts. A safety text waits for nothing."""
    if not (queue := outbox.unsent(tx, conversation_id)):
        return None
    if lane == "send":
        return None if queue[0].is_safety_text else queue[0]
    if not queue[0].is_safety_text:
        tx.wake("send", conversation_id)
    return min(
        (each for each in queue if each.is_safety_text), key=lambda each: each.due_at or 0, default=None
    )


def _schedule_of(message: Message) -> Schedule:
    return message.schedule or Schedule(message.created_at)


def _is_withdrawn(conversation: Conversation, delivery: Delivery, now: float) -> bool:
    """Whether it should no longer be sent, although nothing failed."""
    message = delivery.message
    if conversation.status == "takeover" and message.role == "assistant" and not delivery.is_safety_text:
        return True
    if not message.proactive:
        return False
    schedule, written_at = _schedule_of(message), conversation.window_opened_at or 0
    answered = schedule.follow_up and written_at > message.created_at
    return not conversation.may_write_first or answered or schedule.has_expired(now)


def _due_at(
    services: Services, line: Line, conversation: Conversation, delivery: Delivery, now: float
) -> float:
    message, due_at = delivery.message, delivery.due_at or 0
    if message.proactive and (quiet := line.deployment.quiet_period(now)):
        (evening, morning), schedule = quiet, _schedule_of(message)
        awake = (conversation.window_opened_at or 0) >= evening
        now_or_never = schedule.has_expired(morning) and not schedule.follow_up
        if schedule.due_at < evening and not (awake or now_or_never):
            return morning
        due_at = now if due_at == morning else due_at
    before_start = message.status == "unknown" and (message.sent_at or 0) < services.started_at <= now
    last_try = delivery.doubts == retries.MOST_TRIES - 1 and not delivery.is_safety_text
    if before_start and (retries.awaits_receipt(line, delivery) or last_try):
        # Receipts that came while we were down are delivered again, which takes a while. And a server that
        # keeps crashing must not spend the last try.
        return max(due_at, services.started_at + retries.HOLD_AFTER_START_SECONDS)
    return due_at


def _claim(
    tx: Transaction, services: Services, line: Line, conversation: Conversation, delivery: Delivery
) -> _Send | None:
    outgoing = rendering.outgoing(
        tx, conversation.id, delivery.message, line.deployment.texts, services.config.base_url
    )
    try:
        parts = line.channel.render(outgoing)
        part = parts[delivery.part]
    except Exception as error:  # It would fail the same way for ever, with the whole conversation behind it.
        log.error("render_failed", channel=line.channel.name, **error_location(error))
        retries.give_up(tx, line, conversation, delivery, "The channel cannot show this message")
        return None
    outbox.start(tx, delivery, len(parts))
    return _Send(line, conversation, delivery, part)
