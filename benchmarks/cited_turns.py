"""What knowledge adds to one of Sara's turns, on Messenger, with a model that answers at once."""

import asyncio
import tempfile
import time
from pathlib import Path

from frontdesk.testing.rig import Rig
from frontdesk.testing.script import Script

TURNS = 100
CASES = [
    ("intake, no knowledge", "", "Denise Carter, it's a house", "Thanks. What's the address?"),
    ("intake", "storm", "Denise Carter, it's a house", "Thanks. What's the address?"),
    (
        "question, no knowledge",
        "",
        "Is this FEMA?",
        "This is not FEMA, and a damage report is not a FEMA application.",
    ),
    (
        "question",
        "storm",
        "Is this FEMA?",
        "This is not FEMA, and a damage report is not a FEMA application [1].",
    ),
]


async def measure(name, namespace, message, reply):
    with tempfile.TemporaryDirectory() as folder:
        async with Rig(
            "damage",
            Path(folder),
            model="openai:gpt-6.1-terra",
            knowledge=namespace,
            site={"limits": {"enabled": False}},
        ) as rig:
            rig.sim.model.script = Script(then=reply)
            await rig.customer("1").say(message)
            calls, started = rig.sim.model.count, time.process_time()
            for number in range(TURNS):
                await rig.customer(str(100 + number)).say(message)
            milliseconds = 1000 * (time.process_time() - started) / TURNS
            [trace] = await rig.traces("100")
            print(f"{name:24}{(rig.sim.model.count - calls) / TURNS:7.1f}{trace.tokens:8}{milliseconds:8.1f}")


def main():
    print(f"{'':24}{'calls':>7}{'tokens':>8}{'CPU ms':>8}  (the simulator's included)")
    for case in CASES:
        asyncio.run(measure(*case))
