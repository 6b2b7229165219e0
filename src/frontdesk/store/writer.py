"""Commits operations, in groups where the database gains by it."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import structlog
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError, IntegrityError

from frontdesk.store import counters
from frontdesk.store.connections import (
    StoreError,
    begin_if_free,
    begin_writing,
    describe,
    giving_up_if_frozen,
    never_waiting,
)
from frontdesk.store.transaction import QUICK_ALLOWANCE, NotQuick, Transaction

if TYPE_CHECKING:
    from frontdesk.store.database import Store

log = structlog.get_logger()

T = TypeVar("T")

_GROUP_SIZE = 128
_GROUP_SECONDS = 0.02
"""A group that runs on the event loop holds it up."""
_POSTGRES_WRITERS = 4
_TRIES = 3


@dataclass(slots=True)
class _Request:
    operation: Callable[[Transaction], Any]
    quick: bool
    future: asyncio.Future[Any]
    result: Any = None
    ran: bool = False


class Writer:
    def __init__(self, store: "Store") -> None:
        self._store = store
        self._loop = asyncio.get_running_loop()
        self._engine = giving_up_if_frozen(store.engine) if store.shared else store.engine
        self._on_loop = never_waiting(store.engine)
        # SQLite has one writer, so operations share a commit and its disk flush. PostgreSQL groups
        # flushes itself, and there a shared transaction would take unrelated locks in any order.
        self._group_size, self._free = (_GROUP_SIZE, 1) if self._on_loop else (1, _POSTGRES_WRITERS)
        self._threads = ThreadPoolExecutor(self._free, "store-writer")
        self._waiting: deque[_Request] = deque()
        self._tasks: set[asyncio.Task[None]] = set()

    def submit(self, operation: Callable[[Transaction], T], *, quick: bool) -> asyncio.Future[T]:
        """Cancelling the future does not withdraw the operation."""
        request = _Request(operation, quick, self._loop.create_future())
        self._waiting.append(request)
        if self._free:
            self._free -= 1
            self._tasks.add(task := self._loop.create_task(self._serve()))
            task.add_done_callback(self._tasks.remove)
        return request.future

    async def close(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)
        self._threads.shutdown()
        if self._on_loop:
            self._on_loop.close()
        if self._engine is not self._store.engine:
            self._engine.dispose()

    async def _serve(self) -> None:
        try:
            while size := min(len(self._waiting), self._group_size):
                await self._commit([self._waiting.popleft() for _ in range(size)])
        finally:
            self._free += 1

    async def _commit(self, group: list[_Request], tries: int = _TRIES) -> None:
        for request in group:
            request.ran = False
        try:
            if self._on_loop and all(each.quick for each in group) and begin_if_free(self._on_loop):
                transaction = await self._write_on_loop(self._on_loop, group)
            else:
                transaction = await self._loop.run_in_executor(self._threads, self._write_in_thread, group)
        except Exception as error:
            await self._recover(group, error, tries)
            return
        for request in group:
            if request.ran and not request.future.cancelled():
                request.future.set_result(request.result)
        try:
            for observer in self._store.observers:
                observer.committed(transaction)
        except Exception as error:  # The other writes must go on. The sweep finds what was not woken.
            log.error("wake_failed", error=type(error).__name__)
        if not group[-1].ran:  # It ran out of time.
            await self._commit([request for request in group if not request.ran])

    async def _write_on_loop(self, connection: Connection, group: list[_Request]) -> Transaction:
        try:
            transaction = self._run(connection, group, QUICK_ALLOWANCE)
            await self._loop.run_in_executor(self._threads, connection.commit)  # It waits for the disk.
        except Exception:
            connection.rollback()
            connection.connection.rollback()  # After a failed commit, SQLAlchemy leaves this to its pool.
            raise
        return transaction

    def _write_in_thread(self, group: list[_Request]) -> Transaction:
        with self._engine.begin() as connection:
            begin_writing(connection)
            return self._run(connection, group, math.inf)

    def _run(self, connection: Connection, group: list[_Request], allowance: float) -> Transaction:
        transaction, until = self._store.transaction(connection), time.monotonic() + _GROUP_SECONDS
        for request in group:
            transaction.allowance = allowance
            request.result, request.ran = request.operation(transaction), True
            if time.monotonic() > until:
                break
        transaction.allowance = math.inf
        for observer in self._store.observers:
            observer.committing(transaction)
        counters.add_tallies(transaction)
        return transaction

    async def _recover(self, group: list[_Request], error: Exception, tries: int) -> None:
        done = sum(request.ran for request in group)
        if isinstance(error, NotQuick):
            group[done].quick = False
            await self._commit(group, tries)
        elif 1 < len(group) == done:  # The commit itself failed, as each will while the disk is full.
            for request in group:
                await self._commit([request])
        elif len(group) > 1:
            # One operation's failure is not the others'. Conflicts are common, so the rest stay in groups.
            for part in filter(None, (group[:done], [group[done]], group[done + 1 :])):
                await self._commit(part)
        elif tries > 1 and _lost_a_race(error):
            await self._commit(group, tries - 1)
        elif not group[0].future.cancelled():
            group[0].future.set_exception(
                StoreError(describe(error)) if isinstance(error, DBAPIError) else error
            )


def _lost_a_race(error: Exception) -> bool:
    """Another writer inserted the same row, deadlocked with us or kept a lock. A second run sees what it did."""
    blocked = isinstance(error, DBAPIError) and getattr(error.orig, "sqlstate", None) in ("40P01", "55P03")
    return blocked or isinstance(error, IntegrityError)
