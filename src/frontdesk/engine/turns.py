"""The turn lane: read, think with no transaction open, and commit."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import structlog

from frontdesk.channels import SendError
from frontdesk.engine import parking
from frontdesk.engine.commit import commit, discard
from frontdesk.engine.failures import whereabouts
from frontdesk.engine.live import Activity
from frontdesk.engine.respond import respond
from frontdesk.engine.run import Run, Superseded
from frontdesk.engine.snapshot import Snapshot
from frontdesk.engine.timers import fire
from frontdesk.store.database import StoreError
from frontdesk.store.traces import Trace
from frontdesk.store.transaction import Conflict

if TYPE_CHECKING:
    from frontdesk.engine.desk import Desk

log = structlog.get_logger()

_TYPING_AFTER_SECONDS = 0.5
_FEW_RECORDS = 20
_LONGEST_TURN_SECONDS = 300


def run_turn(desk: "Desk", conversation_id: str) -> Awaitable[None]:
    return parking.attempt(desk, conversation_id, partial(_take_turn, desk))


async def _take_turn(desk: "Desk", snapshot: Snapshot) -> None:
    conversation_id = snapshot.conversation.id
    trace = Trace(conversation_id, desk.clock.now())
    try:
        try:
            await _attempt(Run(desk, snapshot, trace))
        except (Conflict, Superseded, StoreError):
            raise
        except Exception as error:
            log.error("turn_failed", conversation=conversation_id, **whereabouts(error))
            trace.add("error", **whereabouts(error))
            await parking.park(Run(desk, snapshot, trace), error)
    except (Conflict, Superseded):
        trace.outcome = "discarded"
        await desk.store.quick_write(discard, snapshot, trace)
    finally:
        desk.live.show(conversation_id, None)
    if desk.metrics:
        desk.metrics.turn(snapshot.line.deployment.name, trace)


async def _attempt(run: Run) -> None:
    if run.conversation.tries >= parking.MOST_TRIES:
        raise parking.NeverFinishes
    started = time.monotonic()
    async with asyncio.timeout(_LONGEST_TURN_SECONDS):
        if run.snapshot.timer:
            await fire(run, run.snapshot.timer)
        elif run.status in ("handoff", "takeover"):
            await respond(run)
        else:
            await _respond_typing(run)
    run.trace.seconds = time.monotonic() - started
    store, records = run.desk.store, run.turn.records
    write = store.quick_write if len(records.seen) + len(records.changes) <= _FEW_RECORDS else store.write
    await write(commit, run)


async def _respond_typing(run: Run) -> None:
    """Show that a reply is coming, unless it comes at once."""
    desk, conversation, inputs = run.desk, run.conversation, run.snapshot.inputs
    desk.live.show(conversation.id, Activity("typing"))
    shown: list[asyncio.Task[None]] = []

    async def show() -> None:
        with suppress(SendError):
            await run.line.channel.show_typing(conversation.address, inputs[-1].external_id)

    def start() -> None:
        shown.append(asyncio.create_task(show()))

    delay = inputs[0].created_at + _TYPING_AFTER_SECONDS - desk.clock.now()
    alarm = asyncio.get_running_loop().call_later(delay, start)
    try:
        await respond(run)
    finally:
        alarm.cancel()
        if delay <= 0 and not shown:
            start()
        if shown and not shown[0].done():  # If it landed after the reply, it would promise another.
            await asyncio.wait(shown, timeout=0.5)
            shown[0].cancel()
