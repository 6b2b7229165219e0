"""Putting sources in the store, so that each appears whole or not at all, and then embedding them."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypeVar

from frontdesk.core.confined import OUT_OF_MEMORY
from frontdesk.core.ids import new_id
from frontdesk.knowledge.document import SUFFIXES, Unreadable
from frontdesk.knowledge.embed import Embedder, EmbedderUnavailable
from frontdesk.knowledge.gather import Found, is_url, locate
from frontdesk.knowledge.prepare import PASSAGE, Details, fingerprint, prepare
from frontdesk.store import knowledge as stored
from frontdesk.store.database import Store
from frontdesk.store.knowledge import STEP, Namespace, Stored, StoredSource

Progress = Callable[[str, float], None]
"""Told which source is being worked on, and what share is done: of the reading, and then of the embedding."""

T = TypeVar("T")


@dataclass(frozen=True)
class Added:
    """What became of one source."""

    source: str
    status: Literal["added", "updated", "unchanged", "removed", "skipped", "failed"]
    passages: int = 0
    embedded: int = 0
    """How many texts went to the embedder."""
    note: str = ""
    """Why it failed or was skipped, or what part of it was left out."""


@dataclass
class Ingest:
    """One run of changes to a namespace."""

    store: Store
    namespace: Namespace
    known: dict[str, StoredSource]
    progress: Progress | None = None
    _done: int = 0
    _total: int = 1

    def __post_init__(self) -> None:
        self._names = {source.location: name for name, source in self.known.items()}

    def counting(self, sources: Collection[T]) -> Iterator[T]:
        for done, source in enumerate(sources):
            self._done, self._total = done, len(sources)
            yield source

    def _report(self, name: str, share: float) -> None:
        if self.progress:
            self.progress(name, (self._done + share) / self._total)

    async def add(self, found: Found, details: Details, *, mirror: bool) -> Added:
        name = self._name_for(found, mirror)
        self._report(name, 0)
        if found.folder and Path(name).suffix.lower() not in SUFFIXES:
            return Added(name, "skipped", note="not a format that can be read")
        try:
            data, suffix = await found.read()
        except Unreadable as error:
            return Added(name, "failed", note=str(error))
        return await self.put(
            name, found.location, data, suffix, replace(details, url=found.location if found.url else None)
        )

    def _name_for(self, found: Found, mirror: bool) -> str:
        """A file keeps the name it was first added under, and never displaces a different file."""
        same = self.known.get(self._names.get(found.location, ""))
        if same and same.location == found.location:
            return same.name
        holder = self.known.get(found.name)
        moved = holder is None or (holder.location and not Path(holder.location).exists())
        return found.name if moved or mirror else found.location

    async def put(self, name: str, location: str | None, data: bytes, suffix: str, details: Details) -> Added:
        previous, mark = self.known.get(name), await asyncio.to_thread(fingerprint, data, details)
        if previous and previous.fingerprint == mark:
            return Added(name, "unchanged", previous.passages)
        now = self.store.clock.now()
        today = datetime.fromtimestamp(now, UTC).date() if is_url(location) else None
        try:
            rows, note = await asyncio.to_thread(prepare, self.namespace, name, data, suffix, details, today)
        except Unreadable as error:
            return Added(name, "failed", note=str(error))
        except MemoryError:
            return Added(name, "failed", note=OUT_OF_MEMORY)
        source = StoredSource(self.namespace.name, name, location, len(rows), now, mark, new_id())
        await self.store.write(stored.begin_edition, self.namespace.workspace, source)
        for start in range(0, len(rows), STEP):
            await self.store.write(stored.add_passages, source.edition, rows[start : start + STEP])
        del rows
        await self.store.write(stored.publish, self.namespace, source)
        self.known[name], self._names[location] = source, name
        return Added(name, "updated" if previous else "added", source.passages, note=note)

    async def embed(
        self, embedder: Embedder, source: StoredSource, claim: Callable[[], Awaitable[bool]]
    ) -> int:
        """Give vectors to the passages that lack them, while `claim` allows. Returns how many got one.

        After a failure, the rest are found by their words.
        """
        embedded, after, size = 0, -1, embedder.batch_size

        async def work(batches: Iterator[list[Stored]]) -> bool:
            nonlocal embedded
            for batch in batches:
                if not await claim():
                    return False
                self._report(source.name, batch[0].position / source.passages)
                try:
                    vectors = await embedder.embed(
                        [PASSAGE.validate_json(row.body).indexed_text for row in batch]
                    )
                except EmbedderUnavailable:
                    return False
                by_digest = {row.digest: vector.tobytes() for row, vector in zip(batch, vectors, strict=True)}
                await self.store.write(stored.put_vectors, embedder.name, by_digest)
                embedded += len(batch)
            return True

        while page := await self.store.read(
            stored.page, source.edition, embedder.name, after, unembedded=True
        ):
            after, distinct = page[-1].position, list({row.digest: row for row in page}.values())
            # Each worker takes the next batch as soon as it is free, so that no core waits for another.
            batches = (distinct[start : start + size] for start in range(0, len(distinct), size))
            if not all(await asyncio.gather(*(work(batches) for _ in range(embedder.concurrency)))):
                break
        return embedded

    async def remove(self, given: str) -> list[Added]:
        if not given.strip():
            return []
        place = given if is_url(given) else locate(given)
        names = (
            [given]
            if given in self.known
            else [
                source.name
                for source in self.known.values()
                if source.location == place
                or (not is_url(source.location) and _within(source.name, given))
                or (not is_url(place) and _within(source.location or "", place))
            ]
        )
        if names:
            return [await self.retire(name) for name in names]
        records = await self.store.write(stored.remove_records, self.namespace, given)
        return [Added(given, "removed", records)] if records else []

    async def retire(self, name: str) -> Added:
        await self.store.write(stored.retire, self.namespace, name)
        return Added(name, "removed", self.known.pop(name).passages)

    async def sweep(self) -> None:
        while await self.store.write(stored.sweep):
            pass


def _within(path: str, folder: str) -> bool:
    return Path(folder) in Path(path).parents and Path(folder).name != ""
