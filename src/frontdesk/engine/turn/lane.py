"""The turn lane: read, think with no transaction open, and commit."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import structlog

from frontdesk.channels import SendError
from frontdesk.engine.turn import lane
from frontdesk.engine.turn.commit import commit, discard
from frontdesk.engine.services.failures import whereabouts
from frontdesk.engine.services.live import Activity
from frontdesk.engine.turn.respond import respond
from frontdesk.engine.turn.attempt import Run, Superseded
from frontdesk.engine.turn.snapshot import Snapshot
from frontdesk.engine.turn.timers import fire
from frontdesk.store.database import StoreError
from frontdesk.store.traces import Trace
from frontdesk.store.transaction import Conflict


import asyncio
import random
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import asdict
from typing import TYPE_CHECKING

from frontdesk.engine.turn import snapshot as snapshots
from frontdesk.engine.turn.commit import commit
from frontdesk.engine.turn.respond import with_staff
from frontdesk.engine.turn.attempt import Run
from frontdesk.engine.turn.snapshot import Snapshot
from frontdesk.store import conversations, jobs, messages
from frontdesk.store.transaction import Transaction


if TYPE_CHECKING:
    from frontdesk.engine.desk import Desk
    from frontdesk.engine.desk import Desk

log = structlog.get_logger()

_TYPING_AFTER_SECONDS = 0.5
_FEW_RECORDS = 20
_LONGEST_TURN_SECONDS = 300


def run_turn(desk: "Desk", conversation_id: str) -> Awaitable[None]:
    return lane.attempt(desk, conversation_id, partial(_take_turn, desk))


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
            await lane.park(Run(desk, snapshot, trace), error)
    except (Conflict, Superseded):
        trace.outcome = "discarded"
        await desk.store.quick_write(discard, snapshot, trace)
    finally:
        desk.live.show(conversation_id, None)
    if desk.metrics:
        desk.metrics.turn(snapshot.line.deployment.name, trace)


async def _attempt(run: Run) -> None:
    if run.conversation.tries >= lane.MOST_TRIES:
        raise lane.NeverFinishes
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


MOST_TRIES = 5
_PROMPT_TRIES = 2
_PAUSE_SECONDS = 4
_TRIES_ALONE = 2


class NeverFinishes(Exception):
    """Each try ended with its process, or with a commit that failed."""


async def attempt(desk: "Desk", conversation_id: str, take: Callable[[Snapshot], Awaitable[None]]) -> None:
    """Load a turn to `take`, and count the try beforehand: one that kills its process cannot say so afterwards.

    A crash counts against every turn under way. So later tries start at a random moment, and the last ones
    run one at a time: a crash then counts against only one of the turns that are about to be parked.
    """
    snapshot = await desk.store.quick_write(_load, desk, conversation_id, _PROMPT_TRIES)
    if snapshot is None:
        return
    if not _PROMPT_TRIES <= (tries := snapshot.conversation.tries) < MOST_TRIES:
        await take(snapshot)
        return
    await asyncio.sleep(random.random() * _PAUSE_SECONDS)
    async with desk.last_tries if tries >= MOST_TRIES - _TRIES_ALONE else nullcontext():
        if snapshot := await desk.store.quick_write(_load, desk, conversation_id, MOST_TRIES):
            await take(snapshot)


def _load(tx: Transaction, desk: "Desk", conversation_id: str, counted_below: int) -> Snapshot | None:
    snapshot = snapshots.load(tx, desk, conversation_id)
    if snapshot and snapshot.conversation.tries < counted_below:
        conversations.count_try(tx, snapshot.conversation)
    return snapshot


async def park(run: Run, error: Exception) -> None:
    """End a turn with none of the assistant's own code. A person has to take it from here."""
    if run.snapshot.timer:
        run.turn.alert(f"The timer {run.snapshot.timer.name} failed")
    elif not with_staff(run):
        run.turn.hand_off("the assistant failed", notice="trouble")
    await run.desk.store.write(_commit_parked, run, type(error).__name__)


def _commit_parked(tx: Transaction, run: Run, error: str) -> None:
    commit(tx, run)
    if timer := run.snapshot.timer:
        jobs.add_given_up(tx, run.conversation.id, "timer", asdict(timer), error)
    if run.status != "takeover":
        for message in run.snapshot.inputs:
            messages.change(tx, message.id, error="The assistant could not answer this")
