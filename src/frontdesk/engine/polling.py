"""Asking a provider for events, for as long as the desk is open. The cursor is stored with what it brought."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

import structlog

from frontdesk.channels import Polled, SendError
from frontdesk.core.clock import MINUTE
from frontdesk.engine import inbox
from frontdesk.engine.deployment import Line
from frontdesk.engine.failures import backoff, whereabouts
from frontdesk.store import facts
from frontdesk.store.database import StoreError
from frontdesk.store.transaction import Transaction

if TYPE_CHECKING:
    from frontdesk.engine.desk import Desk

log = structlog.get_logger()

_LONGEST_HOLD = 10


class Poller:
    def __init__(self, desk: "Desk", line: Line) -> None:
        self._desk = desk
        self._line = line
        self._fact = f"cursor:{line.channel.name}"
        self._failures = 0
        self.caught_up = asyncio.Event()
        """Until the first poll, the line only sends safety texts: staff may have answered while we were down."""

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            first = tasks.create_task(self.poll())
            await asyncio.wait([first], timeout=_LONGEST_HOLD)
            self.caught_up.set()
            with suppress(StoreError):
                await self._desk.sweep()
        wait = first.result()
        while True:
            await asyncio.sleep(wait)
            wait = await self.poll()

    async def poll(self) -> float:
        """Ask once. Returns the seconds until the next time."""
        store, channel = self._desk.store, self._line.channel
        try:
            cursor = await store.read(facts.get, self._fact)
            polled = await channel.poll(cursor)
            if polled.events or polled.cursor != cursor:
                await store.write(self._keep, polled)
        except Exception as error:
            expected = error if isinstance(error, SendError) else None
            details = {"reason": str(expected)} if expected else whereabouts(error)
            log.warning("poll_failed", channel=channel.name, **details)
            self._failures += 1
            return max(backoff(self._failures, longest=MINUTE), expected.wait if expected else 0)
        self._failures = 0
        return polled.wait

    def _keep(self, tx: Transaction, polled: Polled) -> None:
        inbox.accept(tx, self._line, polled.events, None)
        facts.put(tx, self._fact, polled.cursor)
