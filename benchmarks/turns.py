"""A turn beside the peers', from a signed webhook to the delivered reply. See docs/performance.md.

ROUNDS sets the number of rounds, STACKS picks rows by a regular expression, and QUICK=1 shrinks it all.
"""

import asyncio
import os
import shutil
import sys
import time
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from statistics import median

import aiohttp
import uvloop

from benchmarks import growth, prompts, targets
from benchmarks.databases import database
from benchmarks.load import Load, serving, think
from benchmarks.measures import QUICK, cpu_seconds, peak_memory, print_table, scratch_folder, spread
from benchmarks.stacks import OWN_CODE, STACKS, is_picked
from faults.postgres import Postgres
from frontdesk.testing.script import Script
from frontdesk.testing.simulator import Simulator

CUSTOMERS = range(6 if QUICK else 100)
IDLERS = range(100, 102 if QUICK else 110)
"""For idle latency, so that the others' history is the same in every round."""
NEWCOMERS = range(200, 200 + len(CUSTOMERS))
"""For warming up: they open as many connections as the customers will need."""
REGULARS = CUSTOMERS[:40]
"""The customers whose history is at the budget, in the stores that have such."""
STORED_TURNS = 10
MEASURED_TURNS = 4


@dataclass
class Result:
    turns_a_second: float
    cpu_ms: float
    harness_cpu_ms: float
    memory_mb: float
    idle_ms: float | None = None


def main():
    stacks = [stack for stack in STACKS if is_picked(stack.name)]
    started, rounds = time.monotonic(), int(os.environ.get("ROUNDS", 1 if QUICK else 3))
    with scratch_folder() as folder, ExitStack() as running:
        wanted = any(stack.store == "postgresql" for stack in stacks)
        postgres = running.enter_context(Postgres(durable=True)).url if wanted else None
        results = uvloop.run(run(Stores(folder, postgres, running), stacks, rounds))
    conversations = asyncio.run(prompts.converse("Sarah", "PERM, quoting")) if is_picked("Prompts") else {}

    targets.print_targets(results, conversations)
    columns = {"turns_a_second": 0, "cpu_ms": 2, "idle_ms": 1, "memory_mb": 0, "harness_cpu_ms": 2}
    print_table(
        ["Stack", "Turns a second", "CPU a turn, ms", "Idle latency, ms", "Peak memory, MB", "Harness CPU a turn, ms"],
        [
            [stack.name, *(cell([getattr(each, name) for each in rounds], n) for name, n in columns.items())]
            for stack, rounds in results.items()
        ],
    )  # fmt: skip
    print(
        f"\nRounds: {rounds}, in {time.monotonic() - started:.0f} s. Load average: {os.getloadavg()[1]:.1f}"
    )


def cell(values, digits):
    return "" if None in values else spread(values, digits)


async def run(stores, stacks, rounds):
    connector = aiohttp.TCPConnector(keepalive_timeout=2)  # Less than the server waits before it closes one.
    async with Simulator(record=False) as sim, aiohttp.ClientSession(connector=connector) as session:
        sim.model.script = Script(then=think)
        load, results = Load(sim, session), {stack: [] for stack in stacks}
        for number in range(rounds):
            for stack in stacks:
                async with stores.serving_a_copy(stack, load) as server:
                    results[stack].append(result := await measure(stack, server, load))
                progress = f"{result.turns_a_second:.0f} turns a second, {result.cpu_ms:.2f} ms of CPU"
                print(f"Round {number + 1}, {stack.name}: {progress}", file=sys.stderr, flush=True)
        return results


async def measure(stack, server, load):
    model, at_budget = load.page.sim.model, stack.store in ("small", "long", "large")
    customers, first = (REGULARS, growth.WINDOW // 2) if at_budget else (CUSTOMERS, STORED_TURNS)
    await load.together(NEWCOMERS, [0])
    await asyncio.sleep(0.1)  # The last sends are still being recorded.

    model.latency, turns = stack.model_seconds, len(customers) * MEASURED_TURNS
    cpu, harness, start = cpu_seconds(server.pid), time.process_time(), time.perf_counter()
    await load.together(customers, range(first, first + MEASURED_TURNS))
    seconds, harness = time.perf_counter() - start, time.process_time() - harness
    await asyncio.sleep(0.1)
    model.latency, cpu = 0, cpu_seconds(server.pid) - cpu
    result = Result(turns / seconds, cpu / turns * 1000, harness / turns * 1000, peak_memory(server.pid))
    if not (stack.model_seconds or at_budget):
        result.idle_ms = 1000 * await idle_latency(load)
    return result


async def idle_latency(load):
    waits = []
    for number in range(STORED_TURNS, STORED_TURNS + MEASURED_TURNS):
        for customer in IDLERS:
            await asyncio.sleep(0.01)
            waits.append(await load.turn(customer, number))
    return median(waits)


class Stores:
    """Each stack's stored conversations, which its own turns write once."""

    def __init__(self, folder, postgres, cleanup):
        self._folder, self._postgres = folder, postgres
        self._template = cleanup.enter_context(database(postgres))

    @asynccontextmanager
    async def serving_a_copy(self, stack, load):
        copy = shutil.copytree(await self._stored(stack, load), self._folder / "round")
        with database(self._postgres if stack.store == "postgresql" else None, self._template) as url:
            os.sync()  # Or the first commits would wait for the copy to reach the disk.
            async with serving(stack, copy, load, database_url=url) as server:
                yield server
        shutil.rmtree(copy)

    async def _stored(self, stack, load):
        folder = self._folder / (stack.peer or stack.store)
        if folder.exists():
            return folder
        if stack.store in ("usual", "postgresql"):
            url = self._template if stack.store == "postgresql" else None
            async with serving(stack if stack.peer else OWN_CODE, folder, load, database_url=url):
                await load.turn(CUSTOMERS[0], 0, tools=False)  # Some peers make their tables on first use.
                await load.together([*CUSTOMERS[1:], *IDLERS], [0], tools=False)
                await load.together([*CUSTOMERS, *IDLERS], range(1, STORED_TURNS), tools=False)
        else:
            shutil.copytree(await self._stored(replace(stack, store="usual"), load), folder)
            growth.grow(folder / "data/frontdesk.db", stack.store, REGULARS, 10_000 if QUICK else 1_000_000)
        return folder
