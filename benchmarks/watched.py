"""The `frontdesk` command, with a route that tells how long the server's event loop was held up."""

import asyncio
import os
import time

from frontdesk import cli
from frontdesk.web import server
from frontdesk.web.app import create_app

_TICK = 0.005
_BY_CPU = bool(os.environ.get("BUSY"))


class Watcher:
    """A timer is late whether the loop is busy, asleep in a call, or waiting for a thread to give up Python's lock."""

    def __init__(self):
        self._longest, self._last = 0, _clocks()

    def tick(self):
        now = _clocks()
        elapsed, cpu = (after - before for before, after in zip(self._last, now, strict=True))
        late = min(elapsed - _TICK, cpu) if _BY_CPU else elapsed - _TICK
        self._longest, self._last = max(self._longest, late), now
        asyncio.get_running_loop().call_later(_TICK, self.tick)

    async def take(self):
        """The longest since it was last asked."""
        await asyncio.sleep(2 * _TICK)
        longest, self._longest = self._longest, 0
        return longest


def _clocks():
    return time.perf_counter(), time.process_time()


def _watched_app(desk, demo):
    app, watcher = create_app(desk, demo=demo), Watcher()
    app.add_api_route("/longest-stall", watcher.take)
    watcher.tick()
    return app


if __name__ == "__main__":
    server.create_app = _watched_app
    cli.main()
