"""Dispatchers decide when work runs. What the work is, and whether it may commit, is the store's to say."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Protocol

import structlog

from frontdesk.core.clock import MINUTE, Alarm, Clock
from frontdesk.engine.services.failures import backoff, error_location
from frontdesk.store.database import Observer
from frontdesk.store.transaction import Transaction, Wake, Work

log = structlog.get_logger()

Runner = Callable[[Work], Awaitable[None]]
DRAIN_SECONDS = 10
"""How long work that is under way may take to finish when we stop."""
_HORIZON = MINUTE
_LONGEST_PAUSE = 30


class Dispatcher(Observer, Protocol):
    """Runs each piece of work at its time or soon after, and not twice at once.

    A needless run does no harm, and a wake may be forgotten: the desk's sweep offers it again.
    """

    def running(self, run: Runner) -> AbstractAsyncContextManager[None]:
        """Dispatch for the length of a block."""

    async def offer(self, due: Sequence[Wake]) -> None:
        """Take what a sweep found."""

    async def idle(self) -> None:
        """Wait until this process is running nothing."""


class Attempts:
    """Runs work, and keeps work that fails from being tried again at once."""

    def __init__(self, run: Runner, clock: Clock) -> None:
        self._run = run
        self._clock = clock
        self._failing: dict[Work, tuple[int, float]] = {}

    def not_before(self, work: Work) -> float:
        at = self._failing.get(work, (0, 0))[1]
        return at if at <= self._clock.now() + _LONGEST_PAUSE else 0  # The clock may have been set back.

    async def run(self, work: Work) -> bool:
        """False if it failed."""
        try:
            await self._run(work)
        except Exception as error:
            failures = self._failing.get(work, (0, 0))[0]
            self._failing[work] = failures + 1, self._clock.now() + backoff(failures, longest=_LONGEST_PAUSE)
            log.error("work_failed", lane=work.lane, id=work.id, **error_location(error))
            return False
        self._failing.pop(work, None)
        return True


class LocalDispatcher:
    """Runs work as asyncio tasks, in the one process that has the database."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._attempts: Attempts | None = None
        self._running: dict[Work, asyncio.Task[None]] = {}
        self._begun: dict[Work, float] = {}
        self._again: set[Work] = set()
        self._alarms: dict[Work, tuple[float, Alarm]] = {}

    @asynccontextmanager
    async def running(self, run: Runner) -> AsyncIterator[None]:
        self._attempts = Attempts(run, self._clock)
        try:
            yield
        finally:
            await self._cancel()

    def committing(self, tx: Transaction) -> None:
        pass

    def committed(self, tx: Transaction) -> None:
        for wake in tx.wakes:
            self.wake(*wake)

    async def offer(self, due: Sequence[Wake]) -> None:
        for work, at in due:
            if at >= self._begun.get(work, 0):  # A run under way has seen what was due when it began.
                self.wake(work, at)

    async def idle(self) -> None:
        while self._running:
            await asyncio.wait(self._running.values())

    def wake(self, work: Work, at: float) -> None:
        if self._attempts is None:
            return
        at = max(at, self._attempts.not_before(work))
        delay = at - self._clock.now()
        if delay <= 0 and work in self._running:
            self._again.add(work)
        elif delay <= 0:
            self._running[work] = asyncio.create_task(self._work(self._attempts, work))
        elif delay < _HORIZON:
            self._set_alarm(work, at)

    async def _cancel(self) -> None:
        """Whatever is left is in the store for the next start."""
        if self._running:
            log.warning("stopped_with_work_under_way", count=len(self._running))
        self._attempts = None
        for _, alarm in self._alarms.values():
            alarm.cancel()
        for task in self._running.values():
            task.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)

    def _set_alarm(self, work: Work, at: float) -> None:
        if earlier := self._alarms.get(work):
            if earlier[0] <= at:
                return
            earlier[1].cancel()

        def ring() -> None:
            del self._alarms[work]
            self.wake(work, at)

        self._alarms[work] = at, self._clock.call_at(at, ring)

    async def _work(self, attempts: Attempts, work: Work) -> None:
        self._begun[work] = self._clock.now()
        try:
            succeeded = await attempts.run(work)
        finally:
            del self._running[work], self._begun[work]
        if work in self._again or not succeeded:
            self._again.discard(work)
            self.wake(work, 0)
