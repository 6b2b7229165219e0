"""What is done to the processes and the database. Each fault ends with everything running again."""

import asyncio
import os
import resource
import time
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM


class Havoc:
    def __init__(self, processes, postgres, provider, traps, dice, scale):
        self.times = []
        """When each fault began and ended."""
        self.problems = []
        self._processes, self._postgres = processes, postgres
        self._provider, self._traps, self._dice, self._scale = provider, traps, dice, scale

    def plan(self, kills):
        """The faults in order: the kills, one of each other kind for every 40 of them, and a lull for every 100."""
        others, traps = [self.freeze, self.drain, self.fill_disk], self._traps
        if self._postgres:
            others += [self.restart_database, traps.freeze_in_a_turn, traps.freeze_in_a_commit]
            others += [traps.kill_in_a_turn]
        others *= max(kills // 40, 1)
        faults = [self.kill] * (kills - others.count(traps.kill_in_a_turn)) + others
        faults += [self.lull] * (kills // 100)
        self._dice.shuffle(faults)
        return faults

    async def inflict(self, fault):
        await asyncio.sleep(self._dice.random() / 5)
        began = time.time()
        await fault()
        if fault != self.lull:
            self.times.append((began, time.time()))
        self._dice.thrown[fault.__name__.replace("_", " ")] += 1
        for process in self._processes:
            if not process.is_alive:
                self.problems.append(f"{process.name} ended by itself, around a {fault.__name__}")
                await process.start()

    async def kill(self):
        process = self._dice.choice(self._processes)
        await process.end(SIGKILL)
        await process.start()

    async def drain(self):
        process = self._dice.choice(self._processes)
        try:
            if code := await asyncio.wait_for(process.end(SIGTERM), 90):
                self.problems.append(f"{process.name} ended with {code} on SIGTERM")
        except TimeoutError:
            self.problems.append(f"{process.name} did not end on SIGTERM")
            await process.end(SIGKILL)
        await process.start()

    async def freeze(self):
        """For less than it takes to be given up on, or for more."""
        process = self._dice.choice(self._processes)
        os.kill(process.pid, SIGSTOP)
        await asyncio.sleep(self._dice.choice([2, 8, 20]) * self._scale)
        os.kill(process.pid, SIGCONT)

    async def lull(self):
        """A send in doubt is held for the first 30 s after a start, and kills come every few seconds."""
        await asyncio.sleep(32 * self._scale)

    async def restart_database(self):
        await asyncio.to_thread(self._postgres.stop, self._dice.choice(["fast", "immediate"]))
        await asyncio.sleep(3 * self._scale)
        await asyncio.to_thread(self._postgres.start)

    async def fill_disk(self):
        """By a limit on file size. On SQLite it stops the server's log too, as a full disk would."""
        if self._postgres:
            await asyncio.to_thread(self._postgres.fill_disk)
            await self._let_customers_write()
            await self.restart_database()
        else:
            pid = self._processes[0].pid
            usual = resource.prlimit(pid, resource.RLIMIT_FSIZE)
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, usual[1]))
            await self._let_customers_write()
            resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)

    async def _let_customers_write(self):
        """For a while, and on a slow machine until some have."""
        enough = self._provider.attempts + 25
        await asyncio.sleep(4 * self._scale)
        while self._provider.attempts < enough:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
