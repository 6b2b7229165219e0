"""A clock that runs like the real one and can be pushed ahead, so that a test need not wait."""

import time
from collections.abc import Awaitable, Callable, Sequence

from frontdesk.core.clock import Alarm, Clock
from frontdesk.engine.desk import Desk
from frontdesk.store import backlog

_PACED_SECONDS = 0.1
"""On a fast machine a test reaches a channel's send rate. A reply that is held this briefly is waited for."""


class MovableClock(Clock):
    def __init__(self, start: float | None = None) -> None:
        self._offset = start - time.time() if start else 0.0
        self._alarms: set[_Alarm] = set()

    def now(self) -> float:
        return time.time() + self._offset

    def call_at(self, when: float, callback: Callable[[], object]) -> Alarm:
        alarm = _Alarm(self, when, callback)
        self._alarms.add(alarm)
        return alarm

    def alarms(self) -> list[float]:
        """The times that something is waiting for."""
        return [alarm.when for alarm in self._alarms]

    def advance(self, seconds: float) -> None:
        self._offset += seconds
        for alarm in self._alarms:
            alarm.reset()


class _Alarm:
    def __init__(self, clock: MovableClock, when: float, callback: Callable[[], object]) -> None:
        self._clock = clock
        self.when = when
        self._callback = callback
        self._handle = Clock.call_at(clock, when, self._ring)

    def reset(self) -> None:
        self._handle.cancel()
        self._handle = Clock.call_at(self._clock, self.when, self._ring)

    def cancel(self) -> None:
        self._handle.cancel()
        self._clock._alarms.discard(self)

    def _ring(self) -> None:
        self.cancel()
        self._callback()


async def pass_time(
    desk: Desk, clock: MovableClock, seconds: float, outside: Sequence[Callable[[], Awaitable[bool]]] = ()
) -> None:
    """Move the clock on, stopping for each timer and retry on the way.

    Each of `outside` finishes what a provider has under way, and says whether there was anything.
    """
    end = clock.now() + seconds

    async def due_times() -> list[float]:
        until = max(end, clock.now())
        wakes = await desk.store.read(backlog.due, desk.routes, until + _PACED_SECONDS)
        return sorted(at for work, at in wakes if at <= until or work.lane in ("send", "safety"))

    while True:
        began, before = clock.now(), await due_times()
        await desk.sweep()
        await desk.dispatcher.idle()
        if any([await settle() for settle in outside]):
            continue
        due = await due_times()
        if offered := [at for at in due if at <= began]:
            if offered != [at for at in before if at <= began]:
                continue
            # This work waits for something else: the end of a burst, a download or an earlier send.
            due = due[len(offered) :]
        # The clock also runs by itself, so a burst that ended during this round needs another round.
        if not due and began >= end:
            return
        clock.advance(max(min([end, *due, *clock.alarms()]) - clock.now(), 0))
