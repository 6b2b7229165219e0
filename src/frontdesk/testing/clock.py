"""A clock that runs like the real one, and can be pushed ahead."""

import time
from collections.abc import Callable

from frontdesk.core.clock import Alarm, Clock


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
