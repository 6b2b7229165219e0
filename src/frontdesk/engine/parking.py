"""A turn that cannot finish is parked: the customer is told, and staff can have it tried again."""

import asyncio
import random
from typing import TYPE_CHECKING

from frontdesk.engine import snapshot as snapshots
from frontdesk.engine.commit import commit
from frontdesk.engine.respond import with_staff
from frontdesk.engine.run import Run
from frontdesk.engine.snapshot import Snapshot
from frontdesk.store import conversations, messages
from frontdesk.store.transaction import Transaction

if TYPE_CHECKING:
    from frontdesk.engine.desk import Desk

MOST_TRIES = 5
_PROMPT_TRIES = 2
_FIRST_PAUSE_SECONDS = 4


class NeverFinishes(Exception):
    """Each try ended with its process, or with a commit that failed."""


async def begin(desk: "Desk", conversation_id: str) -> Snapshot | None:
    """Load a turn, and count the try beforehand: one that kills its process cannot say so afterwards."""
    snapshot = await desk.store.quick_write(_load, desk, conversation_id)
    if snapshot and _PROMPT_TRIES <= (tries := snapshot.conversation.tries) < MOST_TRIES:
        # A crash counts against every turn under way. Spreading them out lets the innocent ones finish.
        await asyncio.sleep(random.random() * _FIRST_PAUSE_SECONDS * 2 ** (tries - _PROMPT_TRIES))
        await desk.store.write(conversations.count_try, snapshot.conversation)
    return snapshot


def _load(tx: Transaction, desk: "Desk", conversation_id: str) -> Snapshot | None:
    snapshot = snapshots.load(tx, desk, conversation_id)
    if snapshot and snapshot.conversation.tries < _PROMPT_TRIES:
        conversations.count_try(tx, snapshot.conversation)
    return snapshot


async def park(run: Run) -> None:
    """End a turn with none of the assistant's own code. A person has to take it from here."""
    if run.snapshot.timer:
        run.turn.alert(f"The timer {run.snapshot.timer.name} failed")
    elif not with_staff(run):
        run.turn.hand_off("the assistant failed", notice="trouble")
    await run.desk.store.write(_commit_parked, run)


def _commit_parked(tx: Transaction, run: Run) -> None:
    commit(tx, run)
    if run.status != "takeover":
        for message in run.snapshot.inputs:
            messages.change(tx, message.id, error="The assistant could not answer this")
