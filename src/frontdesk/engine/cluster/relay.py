"""Live updates between processes: a page may be open on one while its turn runs on another."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

import psycopg
import structlog
from pydantic_core import from_json, to_json

from frontdesk.core.ids import new_id
from frontdesk.engine.live import Activity
from frontdesk.store import cluster
from frontdesk.store.database import StoreError
from frontdesk.store.transaction import Transaction

if TYPE_CHECKING:
    from frontdesk.engine.desk import Desk

log = structlog.get_logger()

_FRAME_SECONDS = 0.1
_LONGEST_DRAFT = 1300
"""A notification holds 8,000 bytes, and a character may take six."""


class Relay:
    """Nothing depends on it: a page that misses a notification catches up from the store."""

    def __init__(self, desk: "Desk", address: str) -> None:
        self._desk = desk
        self._address = address
        self._origin = new_id()
        self._unsent: dict[str, Activity | None] = {}
        self._stirred = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._desk.live.forward = self._show
        tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self._speak())]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def committing(self, tx: Transaction) -> None:
        for conversation_id in tx.changed:
            self._notify(tx, conversation_id, "changed")

    def _show(self, conversation_id: str, activity: Activity | None) -> None:
        self._unsent[conversation_id] = activity and activity._replace(draft=activity.draft[:_LONGEST_DRAFT])
        self._stirred.set()

    async def _speak(self) -> None:
        def send(tx: Transaction, activities: dict[str, Activity | None]) -> None:
            for conversation_id, activity in activities.items():
                self._notify(tx, conversation_id, activity)

        while await self._stirred.wait():
            self._stirred.clear()
            activities, self._unsent = self._unsent, {}
            with suppress(StoreError):
                await self._desk.store.write(send, activities)
            await asyncio.sleep(_FRAME_SECONDS)

    def _notify(self, tx: Transaction, conversation_id: str, news: object) -> None:
        cluster.notify(tx, to_json([self._origin, conversation_id, news]).decode())

    async def _listen(self) -> None:
        while True:
            try:
                async with await psycopg.AsyncConnection.connect(
                    self._address, autocommit=True
                ) as connection:
                    await connection.execute(f"LISTEN {cluster.CHANNEL}")
                    async for notification in connection.notifies():
                        self._hear(*from_json(notification.payload))
            except psycopg.Error as error:
                log.warning("relay_reconnecting", error=type(error).__name__)
                await asyncio.sleep(1)

    def _hear(self, origin: str, conversation_id: str, news: str | list[str] | None) -> None:
        if origin == self._origin:
            return
        if news == "changed":
            self._desk.live.changed(conversation_id)
        else:
            self._desk.live.show_here(conversation_id, Activity._make(news) if news else None)
