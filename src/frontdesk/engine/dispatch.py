"""Dispatchers decide when work runs. What the work is, and whether it may commit, is the store's to say."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Protocol

import structlog

from frontdesk.core.clock import MINUTE, Alarm, Clock
from frontdesk.core.work import Wake, Work
from frontdesk.engine.failures import backoff, whereabouts

log = structlog.get_logger()

Runner = Callable[[Work], Awaitable[None]]
_HORIZON = MINUTE
_DRAIN_SECONDS = 10


class Dispatcher(Protocol):
    def start(self, run: Runner) -> None: ...

    def wake(self, wake: Wake) -> None:
        """Run the work at that time or soon after, never twice at once. A needless run does no harm."""

    async def idle(self) -> None:
        """Wait until nothing is running."""

    async def stop(self) -> None: ...


class LocalDispatcher:
    """Runs work as asyncio tasks. It forgets what is far off: the desk's sweep offers that again."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._run: Runner | None = None
        self._running: dict[Work, asyncio.Task[None]] = {}
        self._again: set[Work] = set()
        self._alarms: dict[Work, tuple[float, Alarm]] = {}
        self._failing: dict[Work, tuple[int, float]] = {}

    def start(self, run: Runner) -> None:
        self._run = run

    def wake(self, wake: Wake) -> None:
        work, at = wake
        if self._run is None:
            return
        if work in self._failing:
            at = max(at, self._failing[work][1])
        delay = at - self._clock.now()
        if delay <= 0 and work in self._running:
            self._again.add(work)
        elif delay <= 0:
            self._running[work] = asyncio.create_task(self._work(self._run, work))
        elif delay < _HORIZON:
            self._set_alarm(work, at)

    async def idle(self) -> None:
        while self._running:
            await asyncio.wait(self._running.values())

    async def stop(self) -> None:
        self._run = None
        for _, alarm in self._alarms.values():
            alarm.cancel()
        if self._running:
            _, unfinished = await asyncio.wait(self._running.values(), timeout=_DRAIN_SECONDS)
            for task in unfinished:
                task.cancel()
            await self.idle()

    def _set_alarm(self, work: Work, at: float) -> None:
        if earlier := self._alarms.get(work):
            if earlier[0] <= at:
                return
            earlier[1].cancel()

        def ring() -> None:
            del self._alarms[work]
            self.wake(Wake(work, at))

        self._alarms[work] = at, self._clock.call_at(at, ring)

    async def _work(self, run: Runner, work: Work) -> None:
        try:
            await run(work)
            self._failing.pop(work, None)
        except Exception as error:
            failures = self._failing.get(work, (0, 0))[0]
            self._failing[work] = failures + 1, self._clock.now() + backoff(failures, longest=30)
            self._again.add(work)
            log.error("work_failed", lane=work.lane, id=work.id, **whereabouts(error))
        finally:
            del self._running[work]
        if work in self._again:
            self._again.remove(work)
            self.wake(Wake(work, 0))
