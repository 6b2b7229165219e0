"""Live updates between processes: a page may be open on one while its turn runs on another."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import psycopg
import structlog
from pydantic_core import from_json, to_json

from frontdesk.core.ids import new_id
from frontdesk.engine.services.live import Activity, Live
from frontdesk.store import cluster, silence
from frontdesk.store.database import Store, StoreError
from frontdesk.store.transaction import Transaction

log = structlog.get_logger()

_FRAME_SECONDS = 0.1
_LONGEST_DRAFT = 1300
"""A notification holds 8,000 bytes, and a character may take six."""


class Relay:
    """Nothing depends on it: a page that misses a notification catches up from the store."""

    def __init__(self, store: Store, live: Live, address: str) -> None:
        self._store = store
        self._live = live
        self._address = address
        self._origin = new_id()
        self._unsent: dict[str, Activity | None] = {}
        self._changed: set[str] = set()
        self._has_news = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._live.forwards.append(self._show)
        tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self._send())]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await self._flush()

    def committed(self, tx: Transaction) -> None:
        if tx.changed:
            self._changed |= tx.changed
            self._has_news.set()

    def _show(self, conversation_id: str, activity: Activity | None) -> None:
        self._unsent[conversation_id] = activity and activity._replace(draft=activity.draft[:_LONGEST_DRAFT])
        self._has_news.set()

    async def _send(self) -> None:
        while await self._has_news.wait():
            self._has_news.clear()
            await self._flush()
            await asyncio.sleep(_FRAME_SECONDS)

    async def _flush(self) -> None:
        """All of a frame's news goes at once, so that the other processes are woken once."""
        news = [*((id, "changed") for id in self._changed), *self._unsent.items()]
        self._changed, self._unsent = set(), {}
        if payloads := [to_json([self._origin, *each]).decode() for each in news]:
            with suppress(StoreError):
                await self._store.write(cluster.notify, payloads)

    async def _listen(self) -> None:
        while True:
            try:
                async with await silence.AsyncConnection.connect(
                    self._address, autocommit=True
                ) as connection:
                    while True:  # Repeating the statement tells a quiet spell from a dead connection.
                        await connection.execute(f"LISTEN {cluster.CHANNEL}")
                        async for notification in connection.notifies(timeout=silence.PATIENCE_SECONDS):
                            self._receive(*from_json(notification.payload))
            except psycopg.Error as error:
                log.warning("relay_reconnecting", error=type(error).__name__)
                await asyncio.sleep(1)

    def _receive(self, origin: str, conversation_id: str, news: str | list[str] | None) -> None:
        if origin == self._origin:
            return
        if news == "changed":
            self._live.changed(conversation_id)
        else:
            self._live.show_here(conversation_id, Activity._make(news) if news else None)
