"""Turns a second, CPU and memory, from a signed webhook to the delivered reply. See docs/performance.md.

ROUNDS sets the number of rounds, and STACKS picks stacks by a regular expression. Linux only.
"""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import aiohttp
import psutil
import uvloop

from benchmarks import workload
from frontdesk.testing import ServerProcess
from frontdesk.testing.script import Call, Script
from frontdesk.testing.simulator import Simulator

ROOT = Path(__file__).parents[1]
AGNO = ROOT / ".peers/agno/bin/python"
AGNO_PACKAGES = [
    "agno==3.1.10",
    "openai[aiohttp]==3.77.0",
    "sqlalchemy==2.1.10",
    "aiosqlite",
    "greenlet",
    "uvloop",
]

CUSTOMERS = range(100)
SPARE_CUSTOMERS = range(100, 120)
"""For warming up and for idle latency, so that the others' history is the same in every round."""
STORED_TURNS = 10
MEASURED_TURNS = 4


@dataclass(frozen=True)
class Stack:
    name: str
    model: str = f"openai:{workload.MODEL}"
    assistant: str = "english"
    in_process: bool = False
    peer: bool = False


OURS = Stack("Frontdesk, OpenAI")
OWN_CODE = Stack("Frontdesk, in-process model", in_process=True)
PEER = Stack("Agno, OpenAI", peer=True)
STACKS = [
    OURS,
    PEER,
    Stack("Frontdesk, OpenAI, language detection", assistant="bilingual"),
    Stack("Frontdesk, Gemini", "google:gemini-3.5-flash-lite"),
    OWN_CODE,
]


def main():
    stacks = [stack for stack in STACKS if re.search(os.environ.get("STACKS", ""), stack.name)]
    if PEER in stacks:
        install_agno()
    # Not in the system's temporary folder, which may be in memory: a commit has to reach a disk.
    (ROOT / ".peers").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT / ".peers") as folder:
        results = uvloop.run(run(Path(folder), stacks, int(os.environ.get("ROUNDS", 3))))
    print("| Stack | Turns a second | CPU a turn, ms | Idle latency, ms | Peak memory, MB |")
    print("| --- | --- | --- | --- | --- |")
    for stack, rounds in results.items():
        cells = map(summary, zip(*rounds, strict=True), (0, 2, 1, 0))
        print(f"| {stack.name} | {' | '.join(cells)} |")
    if OURS in results and PEER in results:
        ratios = [ours[0] / theirs[0] for ours, theirs in zip(results[OURS], results[PEER], strict=True)]
        print(f"\nOn OpenAI, {summary(ratios, 1)} times Agno's turns a second.")


def summary(values, digits):
    return f"{median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def install_agno():
    if not AGNO.exists():
        subprocess.run([sys.executable, "-m", "venv", AGNO.parents[1]], check=True)
    if subprocess.run([AGNO, "-c", "import agno, uvloop"], capture_output=True).returncode:
        subprocess.run([AGNO, "-m", "pip", "install", "--quiet", *AGNO_PACKAGES], check=True)


async def run(folder, stacks, rounds):
    connector = aiohttp.TCPConnector(keepalive_timeout=2)  # Less than the server waits before it closes one.
    async with Simulator(record=False) as sim, aiohttp.ClientSession(connector=connector) as session:
        sim.model.script = Script(then=think)
        load = Load(sim, session)
        for peer in {stack.peer for stack in stacks}:
            async with serving(PEER if peer else OWN_CODE, folder / f"stored-{peer}", load):
                await load.together([*CUSTOMERS, *SPARE_CUSTOMERS], range(STORED_TURNS))
        results = {stack: [] for stack in stacks}
        for _ in range(rounds):
            for stack in stacks:
                shutil.copytree(folder / f"stored-{stack.peer}", folder / "round")
                async with serving(stack, folder / "round", load) as server:
                    results[stack].append(await measure(server, load))
                shutil.rmtree(folder / "round")
        return results


def think(request):
    if request.last_user_text.endswith(workload.LOOKUP) and not request.returned:
        return Call("get_order", order_id="A1")
    heard = sum(text.endswith((workload.PLAIN, workload.LOOKUP)) for _, text in request.messages)
    return workload.reply(heard, workload.ORDER if workload.ORDER in str(request.returned) else "")


@asynccontextmanager
async def serving(stack, folder, load, quiet_seconds=0):
    assistant = {
        "use": f"benchmarks.shop:{stack.assistant}",
        "model": stack.model,
        "daily_budget": {"dollars": 1e9, "tokens": 1e12},
    }
    channel = {**load.page.settings, "assistant": "shop", "quiet_seconds": quiet_seconds}
    environment = {
        **load.page.sim.environment,
        "PYTHONPATH": str(ROOT),
        "MODEL_IN_PROCESS": "1" if stack.in_process else "",
        "AGNO_TELEMETRY": "false",
    }
    config = {"assistants": {"shop": assistant}, "channels": {"page": channel}, "limits": {"enabled": False}}
    server = ServerProcess(folder, config, environment=environment)
    if stack.peer:
        server.program = [str(AGNO), "-m", "benchmarks.peers.agno_server"]
    async with server:
        load.url = f"{server.url}/webhooks/page"
        try:
            yield server
        except Exception as error:
            error.add_note(server.output[-2000:])
            raise


async def measure(server, load):
    await load.together(SPARE_CUSTOMERS, [STORED_TURNS])
    idle = []
    for number in (STORED_TURNS + 1, STORED_TURNS + 2):
        for customer in SPARE_CUSTOMERS:
            await asyncio.sleep(0.01)
            idle.append(await load.turn(customer, number))

    process, turns = psutil.Process(server.pid), len(CUSTOMERS) * MEASURED_TURNS
    cpu, start = sum(process.cpu_times()[:2]), time.perf_counter()
    await load.together(CUSTOMERS, range(STORED_TURNS, STORED_TURNS + MEASURED_TURNS))
    seconds = time.perf_counter() - start
    await asyncio.sleep(0.1)  # The last sends are still being recorded.
    cpu = sum(process.cpu_times()[:2]) - cpu
    return turns / seconds, cpu / turns * 1000, median(idle) * 1000, peak_memory(server.pid)


def peak_memory(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


class Load:
    """Customers who each write again as soon as they are answered."""

    def __init__(self, sim, session):
        self.page = sim.messenger
        self.page.on_send = lambda sent: self._waiting.pop(sent.recipient).set_result(sent.text)
        self.url = None
        self._session = session
        self._waiting = {}

    async def together(self, customers, numbers):
        async def converse(customer):
            for number in numbers:
                await self.turn(customer, number)

        async with asyncio.timeout(300):
            await asyncio.gather(*map(converse, customers))

    async def turn(self, customer, number):
        """Returns the seconds it took. The reply must show that the model had the whole history."""
        looks_up = (customer + number) % 2
        body = self.page.body(self.page.text(str(customer), workload.LOOKUP if looks_up else workload.PLAIN))
        delivered = self._waiting[str(customer)] = asyncio.get_running_loop().create_future()
        start = time.perf_counter()
        async with self._session.post(self.url, data=body, headers=self.page.sign(body)) as response:
            response.raise_for_status()
        if (text := await delivered) != workload.reply(number + 1, workload.ORDER if looks_up else ""):
            raise AssertionError(f"Turn {number + 1} was answered with {text!r}")
        return time.perf_counter() - start
