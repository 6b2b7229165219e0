"""Importing this takes one turn, and so does the imports and schema building that a server does as it goes."""

import asyncio
import gc
import tempfile
from pathlib import Path

from faults import tally, tampering  # noqa: F401
from frontdesk.testing import Rig
from frontdesk.testing.script import Call, Fail, Script


async def _take_a_turn(folder):
    async with Rig(tally.assistant, folder, model=tally.MODELS) as rig:
        rig.sim.model.script = Script(Call("note", words=[]), Fail(400), Call("note", words=[]), "Noted")
        # No alert: a thread pool that has been used does not survive a fork.
        await rig.customer().say("Hello")


with tempfile.TemporaryDirectory() as folder:
    asyncio.run(_take_a_turn(Path(folder)))
gc.collect()
gc.freeze()
