"""Runs whole operations on the database from asyncio."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, Protocol, Self, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from frontdesk.core.clock import Clock
from frontdesk.store.connections import StoreError, connect, describe, never_waiting
from frontdesk.store.migrate import migrate
from frontdesk.store.transaction import QUICK_ALLOWANCE, NotQuick, Transaction, is_quick
from frontdesk.store.writer import Writer

__all__ = ["Store", "StoreError"]

P = ParamSpec("P")
T = TypeVar("T")

_READERS = 4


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
