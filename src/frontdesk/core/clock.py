"""Time, passed in so that tests can move it."""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR


class Alarm(Protocol):
    def cancel(self) -> None: ...


class Clock:
    """The real time, in seconds since the epoch."""

    def now(self) -> float:
        return time.time()

    def call_at(self, when: float, callback: Callable[[], object]) -> Alarm:
        return asyncio.get_running_loop().call_later(when - self.now(), callback)
