"""Keeps each namespace's index in step with the store, which other processes may change."""

import asyncio
import hashlib
import tempfile
from pathlib import Path

import structlog

from frontdesk.knowledge.index import FORMAT, Index, IndexBuilder
from frontdesk.knowledge.prepare import PASSAGE
from frontdesk.store import knowledge as stored
from frontdesk.store.database import Store
from frontdesk.store.knowledge import Namespace
from frontdesk.store.transaction import Transaction

log = structlog.get_logger()


def _short(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:16]


class Indexes:
    """Those with one model's vectors."""

    def __init__(self, store: Store, folder: Path, model: str) -> None:
        self._store = store
        self._root = folder
        self._model = model
        self._loaded: dict[Namespace, Index] = {}
        self._loading: dict[Namespace, asyncio.Task[Index]] = {}

    def last(self, namespace: Namespace) -> Index | None:
        """The one in memory, which may be out of date, unless it is empty."""
        index = self._loaded.get(namespace)
        return index if index and len(index.ids) else None

    async def current(self, namespace: Namespace, *, patience: float | None = None) -> Index | None:
        """None if the namespace is empty. After `patience` seconds, an older index will do."""
        for _ in range(2):  # a load that was already under way may be of an earlier version
            version = await self._store.read(stored.version, namespace)
            index = self._loaded.get(namespace)
            if version is None or (index and index.version == version):
                break
            if (task := self._loading.get(namespace)) is None or task.done():
                task = self._loading[namespace] = asyncio.create_task(self._load(namespace, version))
            await asyncio.wait([task], timeout=patience if index else None)
            if not task.done():
                break
            task.result()
        return self.last(namespace) if version else None

    async def close(self) -> None:
        await asyncio.gather(*self._loading.values(), return_exceptions=True)

    async def _load(self, namespace: Namespace, version: str) -> Index:
        folder = self._root / _short(repr(namespace))
        saved_as = f"{_short(f'{FORMAT} {version}')}-{_short(self._model)}"
        index = await asyncio.to_thread(Index.load, folder / saved_as, version)
        if index is None:
            index = await self._store.read(self._build, namespace, version)
            try:
                await asyncio.to_thread(index.save, folder / saved_as)
                index = await asyncio.to_thread(Index.load, folder / saved_as, version) or index
            except OSError as error:  # it works from memory too
                log.warning("index_not_saved", namespace=namespace.name, reason=error.strerror)
        self._loaded[namespace] = index
        return index

    def _build(self, tx: Transaction, namespace: Namespace, version: str) -> Index:
        """A change made meanwhile has another version, so the next search builds this again."""
        with tempfile.TemporaryFile() as spool:
            builder = IndexBuilder(spool)
            for source in stored.list_sources(tx, *namespace):
                after = -1
                while page := stored.page(tx, source.edition, self._model, after):
                    builder.add((PASSAGE.validate_json(row.body), row.vector) for row in page)
                    after = page[-1].position
            return builder.build(version)
