"""The knowledge of every assistant: adding sources, and searching them."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Self

from frontdesk.config import KnowledgeConfig
from frontdesk.knowledge.document import SUFFIXES
from frontdesk.knowledge.embed import DEFAULT_MODEL, Embedder, EmbedderUnavailable
from frontdesk.knowledge.gather import gather
from frontdesk.knowledge.hosted import embedder_named
from frontdesk.knowledge.index import Index
from frontdesk.knowledge.indexes import Indexes
from frontdesk.knowledge.ingest import Added, Ingest, Progress
from frontdesk.knowledge.passage import Hit
from frontdesk.knowledge.prepare import PASSAGE, Details
from frontdesk.knowledge.query import clean, topic
from frontdesk.knowledge.rank import Filters, Query, rank
from frontdesk.knowledge.websites import Websites
from frontdesk.store import knowledge as stored
from frontdesk.store.database import Store
from frontdesk.store.knowledge import Namespace, StoredSource
from frontdesk.store.transaction import Transaction

# How long a search waits for a model's download, or for a large index to be rebuilt, before it makes do.
_MODEL_PATIENCE = 15.0
_INDEX_PATIENCE = 3.0
_RELEVANT = 0.22


class Library:
    """One per process. Creating it loads nothing; `close` it (or use `async with`) before the store."""

    def __init__(
        self,
        store: Store,
        data_dir: Path,
        settings: KnowledgeConfig | None = None,
        *,
        embedder: Embedder | None = None,
    ) -> None:
        self.embedder = embedder or embedder_named((settings or KnowledgeConfig()).embedder)
        self.websites = Websites(store, self._change)
        self._store = store
        self._indexes = Indexes(store, data_dir / "indexes", self.embedder.name)
        self._changing: defaultdict[Namespace, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._catching_up: dict[Namespace, asyncio.Task[int]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        for task in self._catching_up.values():
            task.cancel()
        await asyncio.gather(*self._catching_up.values(), return_exceptions=True)
        await self._indexes.close()
        await self.embedder.close()

    async def add(
        self,
        namespace: str,
        paths_or_urls: Iterable[str | Path],
        *,
        as_of: date | None = None,
        metadata: Mapping[str, str] | None = None,
        mirror: bool = False,
        private_ok: bool = False,
        progress: Progress | None = None,
        workspace: str = "default",
    ) -> list[Added]:
        """Add or update files, folders and URLs. One that cannot be read is reported, and the rest go in.

        With `mirror`, a folder replaces whatever came from a folder of its name, as a shipped guide should.
        `private_ok` lets URLs lead to private addresses. It is for those that the operator typed.
        """
        details = Details(as_of=as_of, metadata=dict(metadata or {}))
        gathered = await asyncio.to_thread(gather, paths_or_urls)
        files = [replace(found, private_ok=private_ok) for found in gathered]
        scope = Namespace(workspace, namespace)
        async with self._changing[scope]:
            ingest = await self._ingest(scope, progress)
            results = [await ingest.add(found, details, mirror=mirror) for found in ingest.counting(files)]
            if mirror:
                folders = tuple({f"{found.folder.name}/" for found in files if found.folder})
                gone = ingest.known.keys() - {result.source for result in results}
                results += [await ingest.retire(name) for name in sorted(gone) if name.startswith(folders)]
            await self._finish(ingest, results)
        return results

    async def add_document(
        self,
        namespace: str,
        name: str,
        content: str | bytes,
        *,
        title: str = "",
        label: str = "",
        url: str | None = None,
        as_of: date | None = None,
        metadata: Mapping[str, str] | None = None,
        workspace: str = "default",
    ) -> Added:
        """Add or replace the source called `name`. Its suffix tells the format, else text is Markdown."""
        suffix = PurePosixPath(name).suffix.lower()
        if isinstance(content, str):
            content, suffix = content.encode("utf-8-sig", "replace"), suffix if suffix in SUFFIXES else ".md"
        scope = Namespace(workspace, namespace)
        async with self._changing[scope]:
            ingest = await self._ingest(scope)
            details = Details(title, label, url, as_of, dict(metadata or {}))
            result = await ingest.put(name, None, content, suffix, details)
            await self._finish(ingest, [result])
        return result

    async def sources(
        self, namespace: str | None = None, *, workspace: str = "default"
    ) -> list[StoredSource]:
        """Those of one namespace, or of all."""
        return await self._store.read(stored.list_sources, workspace, namespace)

    async def remove(self, namespace: str, source: str, *, workspace: str = "default") -> list[Added]:
        """Remove a source by its name, path or URL, or a whole folder or website. Empty if none matched."""
        scope = Namespace(workspace, namespace)
        if results := await self.websites.remove(scope, source):
            return results
        async with self._changing[scope]:
            ingest = await self._ingest(scope)
            results = await ingest.remove(source)
            await self._finish(ingest, results)
        return results

    async def present(self, passage_ids: Iterable[str]) -> set[str]:
        """Those that still exist. Ask just before citing, since a source may have gone since the search."""
        return set(await self._store.read(stored.bodies, list(passage_ids)))

    async def search(
        self,
        namespace: str,
        query: str,
        *,
        context: Sequence[str] = (),
        limit: int = 10,
        neighbours: int = 0,
        filters: Filters | None = None,
        workspace: str = "default",
    ) -> list[Hit]:
        """The closest passages, best first. If none is `relevant`, the namespace has nothing on the query.

        `context` is the conversation's earlier messages, oldest first; only a follow-up uses it.
        `filters` maps `source`, `language` or other metadata to a value, or to a list of allowed values.
        """
        scope, query = Namespace(workspace, namespace), clean(query)
        index = self._indexes.last(scope) or await self._indexes.current(scope, patience=_INDEX_PATIENCE)
        if index is None or not query or limit < 1:
            return []
        about = topic(query, context)
        asked = Query(query, about, default_model=self.embedder.name == DEFAULT_MODEL)

        def if_current(tx: Transaction, index: Index) -> list[Hit] | None:
            current = stored.version(tx, scope) == index.version
            return _hits(tx, index, asked, limit, neighbours, filters or {}) if current else None

        asked = await self._embedded(asked, index)
        if (hits := await self._store.read(if_current, index)) is None:
            if (index := await self._indexes.current(scope, patience=_INDEX_PATIENCE)) is None:
                return []
            asked = await self._embedded(asked, index)
            hits = await self._store.read(_hits, index, asked, limit, neighbours, filters or {})
        if index.unembedded:
            self._catch_up_later(scope)
        return hits

    async def catch_up(
        self, namespace: str, *, progress: Progress | None = None, workspace: str = "default"
    ) -> int:
        """Embed what an outage or a new embedder left without vectors. Returns how many still lack them."""
        scope = Namespace(workspace, namespace)
        async with self._changing[scope]:
            return await self._finish(await self._ingest(scope, progress), [])

    def _catch_up_later(self, scope: Namespace) -> None:
        running = self._catching_up.get(scope)
        if not self.embedder.resting and (running is None or running.done()):
            self._catching_up[scope] = asyncio.create_task(
                self.catch_up(scope.name, workspace=scope.workspace)
            )

    @asynccontextmanager
    async def _change(self, scope: Namespace, progress: Progress | None) -> AsyncIterator[Ingest]:
        async with self._changing[scope]:
            ingest = await self._ingest(scope, progress)
            yield ingest
            await ingest.sweep()
            await self._finish(ingest, [])

    async def _ingest(self, scope: Namespace, progress: Progress | None = None) -> Ingest:
        known = await self.sources(scope.name, workspace=scope.workspace)
        return Ingest(self._store, self.embedder, scope, {source.name: source for source in known}, progress)

    async def _finish(self, ingest: Ingest, results: Sequence[Added]) -> int:
        """Building the index here leaves a running server only to load it."""
        if any(result.status in ("added", "updated", "removed") for result in results):
            await ingest.sweep()
        index = await self._indexes.current(ingest.namespace)
        if index and index.unembedded and not self.embedder.resting:
            embedded = sum([await ingest.embed(source) for source in ingest.counting(ingest.known.values())])
            if embedded or not self.embedder.resting:
                await self._store.write(stored.touch, ingest.namespace)
                index = await self._indexes.current(ingest.namespace)
        return index.unembedded if index else 0

    async def _embedded(self, query: Query, index: Index) -> Query:
        if query.vectors is None and index.unembedded < len(index.ids):
            with suppress(EmbedderUnavailable, TimeoutError):
                async with asyncio.timeout(_MODEL_PATIENCE):
                    texts = [query.text, query.topic] if query.topic else [query.text]
                    return replace(query, vectors=await self.embedder.embed(texts, query=True))
        return query


def _hits(
    tx: Transaction, index: Index, query: Query, limit: int, neighbours: int, filters: Filters
) -> list[Hit]:
    """The passages come from the store, so even an index that is out of date gives none that was removed."""
    ranked = rank(index, query, limit, filters)
    ids = {row: index.ids[row].decode() for best in ranked for row in index.around(best.row, neighbours)}
    bodies = stored.bodies(tx, list(ids.values()))
    found = {row: PASSAGE.validate_json(bodies[id]) for row, id in ids.items() if id in bodies}
    hits = []
    for row, score, evidence in ranked:
        if row in found:
            near = [other for other in index.around(row, neighbours) if other in found]
            before = tuple(found[other] for other in near if other < row)
            after = tuple(found[other] for other in near if other > row)
            hits.append(Hit(found[row], score, evidence >= _RELEVANT, before, after, evidence))
    return hits
