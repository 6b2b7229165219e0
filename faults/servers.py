"""Requests to whichever server is up, made again until one of them succeeds."""

import asyncio
from collections import Counter

from aiohttp import ClientError

_MOST_OPEN = 48
"""To one server. A slow machine would otherwise spend itself on requests that had already timed out."""
_MOST_ERRORS = 20
"""To one request. A page that is broken would otherwise hold the run for ever."""


class Servers:
    def __init__(self, processes, session, dice):
        self._processes, self._session, self._dice = processes, session, dice
        self._open = Counter()
        """Requests, by server."""

    async def insist(self, method, path, *, statuses, wanted=200, **request):
        """Gives the response, already read. Every status on the way is counted in `statuses`."""
        errors = 0
        while errors < _MOST_ERRORS:
            if response := await self._try(method, path, **request):
                statuses[response.status] += 1
                if response.status == wanted:
                    return response
                errors += response.status != 503
            await asyncio.sleep(0.1 + self._dice.random() / 2)
        raise RuntimeError(f"{method} {path} keeps getting {response.status}: {await response.text()}")

    async def _try(self, method, path, **request):
        if not (
            up := [each.url for each in self._processes if each.url and self._open[each.url] < _MOST_OPEN]
        ):
            return None
        server = self._dice.choice(up)
        self._open[server] += 1
        try:
            async with self._session.request(
                method, server + path, allow_redirects=False, **request
            ) as response:
                await response.read()
                return response
        except (ClientError, TimeoutError):
            return None
        finally:
            self._open[server] -= 1
