"""The turn lane: read, think with no transaction open, and commit. A turn that cannot finish is parked."""

import asyncio
import random
import time
from collections.abc import Awaitable
from contextlib import nullcontext, suppress

import structlog

from frontdesk.channels import SendError
from frontdesk.engine.services import Services
from frontdesk.engine.services.failures import error_location
from frontdesk.engine.services.live import Activity
from frontdesk.engine.turn import snapshot as snapshots
from frontdesk.engine.turn.attempt import Attempt, Decision, Superseded
from frontdesk.engine.turn.commit import commit, discard, result_of
from frontdesk.engine.turn.respond import apologize, respond
from frontdesk.engine.turn.snapshot import Snapshot
from frontdesk.engine.turn.timers import fire
from frontdesk.store import conversations
from frontdesk.store.database import StoreError
from frontdesk.store.traces import Trace
from frontdesk.store.transaction import Conflict, Transaction, quick

log = structlog.get_logger()

MOST_TRIES = 5
_PROMPT_TRIES = 2
_TRIES_ALONE = 2
_PAUSE_SECONDS = 4
_TYPING_AFTER_SECONDS = 0.5
_LONGEST_TURN_SECONDS = 300


class NeverFinishes(Exception):
    """Each try ended with its process, or with a commit that failed."""


async def run_turn(services: Services, conversation_id: str) -> None:
    """The try is counted beforehand, since one that kills its process cannot say so afterwards.

    A crash counts against every turn under way. So later tries start at a random moment, and the last ones
    run one at a time: a crash then counts against only one of the turns that are about to be parked.
    """
    snapshot = await services.store.write(_load, services, conversation_id, _PROMPT_TRIES)
    if snapshot is None:
        return
    if not _PROMPT_TRIES <= (tries := snapshot.conversation.tries) < MOST_TRIES:
        await _take_turn(services, snapshot)
        return
    await asyncio.sleep(random.random() * _PAUSE_SECONDS)
    async with services.last_tries if tries >= MOST_TRIES - _TRIES_ALONE else nullcontext():
        if snapshot := await services.store.write(_load, services, conversation_id, MOST_TRIES):
            await _take_turn(services, snapshot)


@quick
def _load(tx: Transaction, services: Services, conversation_id: str, counted_below: int) -> Snapshot | None:
    snapshot = snapshots.load(tx, services, conversation_id)
    if snapshot and snapshot.conversation.tries < counted_below:
        conversations.count_try(tx, snapshot.conversation)
    return snapshot


async def _take_turn(services: Services, snapshot: Snapshot) -> None:
    trace = Trace(snapshot.conversation.id, services.clock.now())
    try:
        await _answer_or_park(services, snapshot, trace)
    except (Conflict, Superseded):
        trace.outcome = "discarded"
        await services.store.write(discard, snapshot, trace)
    finally:
        services.live.show(snapshot.conversation.id, None)
    if services.metrics:
        services.metrics.turn(snapshot.line.deployment.name, trace)


async def _answer_or_park(services: Services, snapshot: Snapshot, trace: Trace) -> None:
    try:
        attempt, started = Attempt.begin(services, snapshot, trace), time.monotonic()
        async with asyncio.timeout(_LONGEST_TURN_SECONDS):
            decision = await _decide(attempt)
        trace.seconds = time.monotonic() - started
        await services.store.write(commit, result_of(attempt, decision))
    except (Conflict, Superseded, StoreError):
        raise
    except Exception as error:
        log.error("turn_failed", conversation=snapshot.conversation.id, **error_location(error))
        trace.add("error", **error_location(error))
        attempt = Attempt.begin(services, snapshot, trace)  # Nothing that the failed one staged is kept.
        await services.store.write(commit, result_of(attempt, apologize(attempt), type(error).__name__))


def _decide(attempt: Attempt) -> Awaitable[Decision]:
    if attempt.conversation.tries >= MOST_TRIES:
        raise NeverFinishes
    if timer := attempt.snapshot.timer:
        return fire(attempt, timer)
    return respond(attempt) if attempt.turn.with_staff else _respond_typing(attempt)


async def _respond_typing(attempt: Attempt) -> Decision:
    """Show that a reply is coming, unless it comes at once."""
    conversation, channel, inputs = (
        attempt.conversation,
        attempt.snapshot.line.channel,
        attempt.snapshot.inputs,
    )
    attempt.services.live.show(conversation.id, Activity("typing"))
    shown: list[asyncio.Task[None]] = []

    async def show() -> None:
        with suppress(SendError):
            await channel.show_typing(conversation.address, inputs[-1].external_id)

    def start() -> None:
        shown.append(asyncio.create_task(show()))

    delay = inputs[0].created_at + _TYPING_AFTER_SECONDS - attempt.services.clock.now()
    alarm = asyncio.get_running_loop().call_later(delay, start)
    try:
        return await respond(attempt)
    finally:
        alarm.cancel()
        if delay <= 0 and not shown:
            start()
        if shown and not shown[0].done():  # If it landed after the reply, it would promise another.
            await asyncio.wait(shown, timeout=0.5)
            shown[0].cancel()
