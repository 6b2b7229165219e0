"""A turn that cannot finish is parked: the customer is told, and staff can have it tried again."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import asdict
from typing import TYPE_CHECKING

from frontdesk.engine import snapshot as snapshots
from frontdesk.engine.commit import commit
from frontdesk.engine.respond import with_staff
from frontdesk.engine.run import Run
from frontdesk.engine.snapshot import Snapshot
from frontdesk.store import conversations, jobs, messages
from frontdesk.store.transaction import Transaction

if TYPE_CHECKING:
    from frontdesk.engine.desk import Desk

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
