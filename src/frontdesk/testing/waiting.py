"""Letting time pass for a desk, without waiting for it."""

from collections.abc import Awaitable, Callable, Sequence

from frontdesk.engine.desk import Desk
from frontdesk.store import backlog
from frontdesk.testing.clock import MovableClock

_PACED_SECONDS = 0.1
"""On a fast machine a test reaches a channel's send rate. A reply that is held this briefly is waited for."""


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
            # These wait for something else: a quiet, a download, an earlier send.
            due = due[len(offered) :]
        # The clock runs by itself too: a quiet that ended during this round needs one more.
        if not due and began >= end:
            return
        clock.advance(max(min([end, *due, *clock.alarms()]) - clock.now(), 0))
