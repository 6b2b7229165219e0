"""Keeps a crowd of model calls from moving in step."""

import asyncio
from collections import deque

_WIDTH = 6


class Turnstile:
    """Lets a few tasks through in each pass of the event loop.

    The loop takes every ready task one step before it takes any task two. In a crowd, no request would leave until
    all were built, and no reply until all answers were read, with webhooks waiting behind both.
    """

    def __init__(self) -> None:
        self._places = _WIDTH
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def pass_through(self) -> None:
        loop = asyncio.get_running_loop()
        if self._places == _WIDTH:
            loop.call_soon(self._turn)
        if self._places:
            self._places -= 1
        else:
            self._waiting.append(place := loop.create_future())
            await place

    def _turn(self) -> None:
        self._places = _WIDTH
        while self._places and self._waiting:
            if not (place := self._waiting.popleft()).cancelled():
                place.set_result(None)
                self._places -= 1
        if self._places < _WIDTH:
            asyncio.get_running_loop().call_soon(self._turn)
