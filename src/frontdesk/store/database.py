"""Runs whole operations on the database from asyncio, and commits them in groups where that is faster."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar

import structlog
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError, IntegrityError

from frontdesk.core.clock import Clock
from frontdesk.store import counters
from frontdesk.store.connections import (
    StoreError,
    begin_if_free,
    begin_writing,
    connect,
    describe,
    giving_up_if_frozen,
    never_waiting,
)
from frontdesk.store.migrate import migrate
from frontdesk.store.transaction import QUICK_ALLOWANCE, NotQuick, Transaction, is_quick

__all__ = ["Store", "StoreError"]

P = ParamSpec("P")
T = TypeVar("T")

_READERS = 4

log = structlog.get_logger()


_GROUP_SIZE = 128
_GROUP_SECONDS = 0.02
"""A group that runs on the event loop holds it up."""
_POSTGRES_WRITERS = 4
_TRIES = 3


class Observer(Protocol):
    def committing(self, tx: Transaction) -> None:
        """Called inside each transaction that writes, once its operations have run."""

    def committed(self, tx: Transaction) -> None: ...


class Store:
    """The database. An operation is a plain function of a `Transaction`, and may be run more than once."""

    def __init__(
        self, data_dir: Path, url: str | None = None, clock: Clock | None = None, *, shared: bool = False
    ) -> None:
        self.data_dir = data_dir
        self.clock = clock or Clock()
        self.engine = connect(url or f"sqlite:///{data_dir / 'frontdesk.db'}")
        self.shared = shared
        """Whether other servers write to it too."""
        self.observers: list[Observer] = []
        self._readers = ThreadPoolExecutor(_READERS, "store-reader")

    async def __aenter__(self) -> Self:
        try:
            self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            await asyncio.to_thread(migrate, self.engine)
            self._quick_reader = never_waiting(self.engine)
            self._writer = Writer(self)
        except (DBAPIError, OSError) as error:
            raise StoreError(f"Cannot open the database at {self.engine.url}: {describe(error)}") from error
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._writer.close()
        await asyncio.to_thread(self._readers.shutdown)
        if self._quick_reader:
            self._quick_reader.close()
        self.engine.dispose()

    async def write(
        self, operation: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run an operation all or nothing. It is done once it is on disk."""
        return await self._writer.submit(lambda tx: operation(tx, *args, **kwargs), quick=is_quick(operation))

    async def read(
        self, operation: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run an operation that only reads, without holding up the writers."""
        if self._quick_reader and is_quick(operation):
            tx = self.transaction(self._quick_reader)
            tx.allowance = QUICK_ALLOWANCE
            with suppress(DBAPIError, NotQuick):  # A thread may wait for a lock, and take its time.
                return operation(tx, *args, **kwargs)

        def run() -> T:
            try:
                # It ends in a commit, because a rollback makes psycopg discard its prepared statements.
                with self.engine.begin() as connection:
                    return operation(self.transaction(connection), *args, **kwargs)
            except DBAPIError as error:
                raise StoreError(describe(error)) from error

        return await asyncio.get_running_loop().run_in_executor(self._readers, run)

    def transaction(self, connection: Connection) -> Transaction:
        return Transaction(connection, self.clock.now())


@dataclass(slots=True)
class _Request:
    operation: Callable[[Transaction], Any]
    quick: bool
    future: asyncio.Future[Any]
    result: Any = None
    ran: bool = False


class Writer:
    def __init__(self, store: Store) -> None:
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
        if not group[-1].ran:  # The group ran out of time before its last operation.
            await self._commit([request for request in group if not request.ran])

    async def _write_on_loop(self, connection: Connection, group: list[_Request]) -> Transaction:
        try:
            transaction = self._run(connection, group, QUICK_ALLOWANCE)
            await self._loop.run_in_executor(self._threads, connection.commit)  # A commit waits for the disk.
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
            # Only the failed operation is run alone. Conflicts are common, so the others stay in groups.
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
