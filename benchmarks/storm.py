"""5,000 people write within a minute, to a model that takes 1 s. See docs/performance.md.

STACKS picks stacks by a regular expression. SOAK_MINUTES=20 runs the soak instead:
5 messages a second, with memory read each minute. Linux only.
"""

import asyncio
import os
import random
import time
from contextlib import asynccontextmanager, nullcontext
from statistics import linear_regression, quantiles

import aiohttp
import psutil
import uvloop

from benchmarks import workload
from benchmarks.load import serving
from benchmarks.measures import cpu_seconds, peak_memory, scratch_folder
from benchmarks.stacks import GEMINI, OURS, POSTGRESQL, is_picked
from faults.postgres import Postgres
from frontdesk.testing.script import Script
from frontdesk.testing.simulator import Simulator

PEOPLE = 5000
SOAK_RATE = 5
ANSWER = workload.reply(1)


def main():
    if minutes := int(os.environ.get("SOAK_MINUTES", 0)):
        uvloop.run(soak(minutes))
        return
    for stack in (OURS, GEMINI, POSTGRESQL):
        if is_picked(stack.name):
            with Postgres(durable=True) if stack == POSTGRESQL else nullcontext() as postgres:
                uvloop.run(storm(stack, postgres and postgres.url))


async def storm(stack, database_url):
    draw = random.Random(1)
    async with crowd_and_server(stack, database_url) as (crowd, server):
        cpu = cpu_seconds(server.pid)
        await crowd.write(sorted((draw.uniform(0, 60), person) for person in range(PEOPLE)))
        print(f"\n{stack.name}\n{crowd.summary()}")
        print(f"CPU a person: {(cpu_seconds(server.pid) - cpu) / PEOPLE * 1000:.1f} ms")
        print(f"Peak memory: {peak_memory(server.pid):.0f} MB. Load average: {os.getloadavg()[0]:.1f}")


async def soak(minutes):
    """Each minute half the people are new, so that anything kept for a person would show."""
    each_minute, memory = 60 * SOAK_RATE, []
    async with crowd_and_server(OURS) as (crowd, server):
        for minute in range(minutes):
            people = [n + (n % 2) * minute * each_minute for n in range(each_minute)]
            await crowd.write([(n / SOAK_RATE, person) for n, person in enumerate(people)])
            memory.append(psutil.Process(server.pid).memory_info().rss / 2**20)
            print(f"Minute {minute + 1}: {memory[-1]:.1f} MB", flush=True)
    print(crowd.summary())
    if len(later := memory[minutes // 2 :]) > 1:
        print(f"Second half: {linear_regression(range(len(later)), later).slope:+.2f} MB a minute")


@asynccontextmanager
async def crowd_and_server(stack, database_url=None):
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=2)
    with scratch_folder() as folder:
        async with Simulator(record=False) as sim, aiohttp.ClientSession(connector=connector) as session:
            sim.model.script, sim.model.latency = Script(then=ANSWER), 1
            crowd = Crowd(sim.messenger, session)
            async with serving(stack, folder, crowd, quiet_seconds=0.5, database_url=database_url) as server:
                yield crowd, server


class Crowd:
    """People who write at set times, however far behind the server is. Waits count from those times."""

    def __init__(self, page, session):
        self.page, self.url = page, None
        self.acknowledged, self.answered = [], []
        self.by_the_model = 0
        self._session = session
        self._waiting = {}
        page.on_send = lambda sent: self._waiting.pop(sent.recipient).set_result(sent.text)

    async def write(self, schedule):
        start = time.perf_counter()
        async with asyncio.timeout(600), asyncio.TaskGroup() as group:
            for offset, person in schedule:
                await asyncio.sleep(start + offset - time.perf_counter())
                group.create_task(self._write(str(person), start + offset))

    def summary(self):
        lines = [f"{len(self.answered)} messages acknowledged and answered, {self.by_the_model} by the model"]
        for name, waits in (("Acknowledged", self.acknowledged), ("Answered", self.answered)):
            ms = [cut * 1000 for cut in quantiles(waits, n=100)]
            lines.append(f"{name}: p50 {ms[49]:.0f} ms, p99 {ms[98]:.0f} ms, most {max(waits) * 1000:.0f} ms")
        return "\n".join(lines)

    async def _write(self, person, at):
        body = self.page.body(self.page.text(person, workload.PLAIN))
        delivered = self._waiting[person] = asyncio.get_running_loop().create_future()
        async with self._session.post(self.url, data=body, headers=self.page.sign(body)) as response:
            response.raise_for_status()
        self.acknowledged.append(time.perf_counter() - at)
        text = await delivered
        self.by_the_model += text == ANSWER
        self.answered.append(time.perf_counter() - at)
