"""Runs whole operations on the database from asyncio, committing them in groups."""

import asyncio
import queue
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from sqlalchemy.exc import DBAPIError, IntegrityError

from frontdesk.core.clock import Clock
from frontdesk.core.errors import FrontdeskError
from frontdesk.store.connections import begin_writing, connect, describe, give_up_if_frozen
from frontdesk.store.migrate import migrate
from frontdesk.store.transaction import Transaction

P = ParamSpec("P")
T = TypeVar("T")

_GROUP_SIZE = 64
_POSTGRES_WRITERS = 4
_READERS = 4
_TRIES = 3


class StoreError(FrontdeskError):
    """The database cannot be read or written."""


@dataclass(slots=True)
class _Request:
    operation: Callable[[Transaction], Any]
    future: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None


class Store:
    """The database. An operation is a plain function of a `Transaction`, and may be run more than once."""

    def __init__(self, data_dir: Path, url: str | None = None, clock: Clock | None = None) -> None:
        self.data_dir = data_dir
        self.clock = clock or Clock()
        self.engine = connect(url or f"sqlite:///{data_dir / 'frontdesk.db'}")
        self.shared = False
        """Whether other servers write to it too."""
        self.before_commit: Callable[[Transaction], None] = lambda transaction: None
        self.on_commit: Callable[[Transaction], None] = lambda transaction: None
        self._requests: queue.SimpleQueue[_Request | None] = queue.SimpleQueue()
        self._readers = ThreadPoolExecutor(_READERS, "store-reader")
        # SQLite has one writer, so operations share a commit and its disk flush. PostgreSQL groups
        # flushes itself, and there a shared transaction would take unrelated locks in any order.
        sqlite = self.engine.dialect.name == "sqlite"
        self._group_size = _GROUP_SIZE if sqlite else 1
        self._writers = [
            threading.Thread(target=self._serve, name="store-writer", daemon=True)
            for _ in range(1 if sqlite else _POSTGRES_WRITERS)
        ]

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        try:
            self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            await asyncio.to_thread(migrate, self.engine)
        except (DBAPIError, OSError) as error:
            raise StoreError(f"Cannot open the database at {self.engine.url}: {describe(error)}") from error
        for writer in self._writers:
            writer.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        for _writer in self._writers:
            self._requests.put(None)
        for writer in self._writers:
            await asyncio.to_thread(writer.join)
        await asyncio.to_thread(self._readers.shutdown)
        self.engine.dispose()

    async def write(
        self, operation: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run an operation all or nothing, and return once it is on disk."""
        future: asyncio.Future[T] = self._loop.create_future()
        self._requests.put(_Request(lambda transaction: operation(transaction, *args, **kwargs), future))
        return await future

    async def read(
        self, operation: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run an operation that only reads, without holding up the writers."""

        def run() -> T:
            try:
                with self.engine.connect() as connection:
                    return operation(Transaction(connection, self.clock.now()), *args, **kwargs)
            except DBAPIError as error:
                raise StoreError(describe(error)) from error

        return await self._loop.run_in_executor(self._readers, run)

    def _serve(self) -> None:
        while request := self._requests.get():
            group = [request]
            while len(group) < self._group_size and not self._requests.empty():
                if (request := self._requests.get()) is None:
                    self._requests.put(None)
                    break
                group.append(request)
            self._commit(group)

    def _commit(self, group: list[_Request], tries: int = _TRIES) -> None:
        done = 0
        try:
            with self.engine.begin() as connection:
                begin_writing(connection)
                if self.shared:
                    give_up_if_frozen(connection)
                transaction = Transaction(connection, self.clock.now())
                for request in group:
                    request.result = request.operation(transaction)
                    done += 1
                self.before_commit(transaction)
        except Exception as error:
            self._recover(group, done, error, tries)
        else:
            self._loop.call_soon_threadsafe(self._resolve, group, transaction)

    def _recover(self, group: list[_Request], done: int, error: Exception, tries: int) -> None:
        if 1 < len(group) == done:  # The commit itself failed, as each will while the disk is full.
            for request in group:
                self._commit([request])
        elif len(group) > 1:
            # One operation's failure is not the others'. Conflicts are common, so the rest stay in groups.
            for part in filter(None, (group[:done], [group[done]], group[done + 1 :])):
                self._commit(part)
        elif tries > 1 and _lost_a_race(error):
            self._commit(group, tries - 1)
        else:
            group[0].error = StoreError(describe(error)) if isinstance(error, DBAPIError) else error
            self._loop.call_soon_threadsafe(self._resolve, group, None)

    def _resolve(self, group: list[_Request], committed: Transaction | None) -> None:
        for request in group:
            if request.future.cancelled():
                continue
            if request.error:
                request.future.set_exception(request.error)
            else:
                request.future.set_result(request.result)
        if committed:
            self.on_commit(committed)


def _lost_a_race(error: Exception) -> bool:
    """Another writer inserted the same row, or we deadlocked with it. A second run sees what it did."""
    deadlock = isinstance(error, DBAPIError) and getattr(error.orig, "sqlstate", None) == "40P01"
    return deadlock or isinstance(error, IntegrityError)
