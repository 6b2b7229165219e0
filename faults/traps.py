"""Faults that stop a process in the middle of one customer's turn, to see another take it over."""

import asyncio
import itertools
import os
import time
from contextlib import ExitStack, asynccontextmanager
from signal import SIGCONT, SIGKILL, SIGSTOP

from faults import stored
from faults.checker import FROZEN_IN_A_TURN
from faults.evidence import Trapped

_PATIENCE_SECONDS = 120


class Traps:
    """The checker judges what came of each, from the evidence."""

    def __init__(self, processes, postgres, provider, model, evidence):
        self._processes, self._postgres = processes, postgres
        self._provider, self._model, self._evidence = provider, model, evidence
        self._customers = (f"trap{number}" for number in itertools.count(1))

    async def kill_in_a_turn(self):
        async with self._answering() as (customer, process):
            self._evidence.customers[customer].trapped = Trapped("killed in a turn", time.time())
            await process.end(SIGKILL)
        await process.start()
        await self._provider.reply(customer, 0, _PATIENCE_SECONDS)

    async def freeze_in_a_turn(self):
        """It finds the model's answer on waking, and tries to commit it."""
        async with self._answering() as (customer, process):
            self._freeze(customer, process, FROZEN_IN_A_TURN)
        await self._thaw_once_answered(customer, process)
        await _until(lambda: stored.has_had_two_turns(self._postgres.url, customer), every=0.3)

    async def freeze_in_a_commit(self):
        """Its commit is made to wait for a row that we hold. It is frozen there, and then gets the lock."""
        with ExitStack() as row:
            async with self._answering() as (customer, process):
                is_wanted = row.enter_context(self._postgres.holding(customer))
            await _until(is_wanted, every=0.02)
            self._freeze(customer, process, "frozen with a row locked")
        await self._thaw_once_answered(customer, process)

    @asynccontextmanager
    async def _answering(self):
        """Gives a new customer, and the process whose model will end their turn when the block ends."""
        caught, released = asyncio.get_running_loop().create_future(), asyncio.Event()

        async def trap(pid):
            if not caught.done():
                caught.set_result(pid)
                await released.wait()
            return pid == caught.result()

        while not caught.done():  # In guided mode, the model is not asked.
            customer = next(self._customers)
            self._provider.join(customer)
            self._model.traps[customer] = trap
            await self._provider.post(self._provider.write(customer, customer))
            answered = asyncio.create_task(self._provider.reply(customer, 0, _PATIENCE_SECONDS))
            await asyncio.wait([caught, answered], return_when=asyncio.FIRST_COMPLETED)
            answered.cancel()
        yield customer, next(each for each in self._processes if each.pid == caught.result())
        released.set()

    def _freeze(self, customer, process, how):
        os.kill(process.pid, SIGSTOP)
        self._evidence.customers[customer].trapped = Trapped(how, time.time())

    async def _thaw_once_answered(self, customer, process):
        await self._provider.reply(customer, 0, _PATIENCE_SECONDS)
        os.kill(process.pid, SIGCONT)
        await asyncio.sleep(0.5)  # It must live to try its commit.


async def _until(condition, every):
    stop_at = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < stop_at and not await asyncio.to_thread(condition):  # noqa: ASYNC110
        await asyncio.sleep(every)
