"""The knowledge of every assistant: adding sources, and searching them."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Self

from frontdesk.config import KnowledgeConfig
from frontdesk.core.ids import new_id
from frontdesk.knowledge import embed
from frontdesk.knowledge.alike import Alike
from frontdesk.knowledge.confidence import Confidence
from frontdesk.knowledge.document import SUFFIXES
from frontdesk.knowledge.embed import (
    DEFAULT_MODEL,
    MULTILINGUAL_MODEL,
    Embedder,
    EmbedderUnavailable,
    LocalEmbedder,
)
from frontdesk.knowledge.gather import gather
from frontdesk.knowledge.hosted import embedder_named
from frontdesk.knowledge.index import Index
from frontdesk.knowledge.indexes import Indexes
from frontdesk.knowledge.ingest import Added, Ingest, Progress
from frontdesk.knowledge.passage import Hit, Passage
from frontdesk.knowledge.prepare import PASSAGE, Details
from frontdesk.knowledge.query import clean, topic
from frontdesk.knowledge.rank import Filters, Query, rank
from frontdesk.knowledge.websites import Websites
from frontdesk.store import facts
from frontdesk.store import knowledge as stored
from frontdesk.store.database import Store
from frontdesk.store.knowledge import Namespace, StoredSource
from frontdesk.store.transaction import Transaction

# How long a search waits for a large index to be rebuilt, before it makes do.
_INDEX_PATIENCE = 3.0
_RELEVANT = 0.22
_LEASE_SECONDS = 30


class Library:
    """One per process. Creating it loads nothing; `close` it (or use `async with`) before the store."""

    def __init__(
        self,
        store: Store,
        data_dir: Path,
        settings: KnowledgeConfig | None = None,
        *,
        embedder: Embedder | None = None,
        multilingual: Callable[[Namespace], bool] = lambda _: False,
    ) -> None:
        """`multilingual` says whether a namespace is asked in more than English, which picks its embedder."""
        names = (settings or KnowledgeConfig()).embedders
        self._chosen = [embedder] if embedder else [embedder_named(name) for name in names]
        self._embedders = self._chosen or [LocalEmbedder(DEFAULT_MODEL), LocalEmbedder(MULTILINGUAL_MODEL)]
        self._multilingual = multilingual
        self._defaults: dict[Namespace, Embedder] = {}
        self.websites = Websites(store, self._change)
        self._store = store
        self._indexes = {each: Indexes(store, data_dir / "indexes", each.name) for each in self._embedders}
        self._changing: defaultdict[Namespace, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._catching_up: dict[Namespace, asyncio.Task[None]] = {}
        self._embedding = Counter[Namespace]()
        self._id = new_id()
        self._alike = defaultdict[tuple[Namespace, Embedder], Alike](Alike)
        self.confidence = Confidence()

    @property
    def problem(self) -> str | None:
        """Why search has had to go by words alone, if it has."""
        problems = [each.problem for each in self._embedders if each.problem]
        return "; and ".join(problems) if problems and len(problems) >= len(self._chosen) else None

    async def embedders(self, namespace: str, *, workspace: str = "default") -> list[Embedder]:
        """Those to try, in order. With none configured, a namespace keeps the model that it began with."""
        scope = Namespace(workspace, namespace)
        if self._chosen:
            return self._chosen
        if scope not in self._defaults:
            suited = self._embedders[:: -1 if self._multilingual(scope) else 1]
            begun = [each for each in suited if await self._store.read(stored.has_vectors, scope, each.name)]
            self._defaults[scope] = (begun or suited)[0]
        return [self._defaults[scope]]

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        for task in self._catching_up.values():
            task.cancel()
        await asyncio.gather(*self._catching_up.values(), return_exceptions=True)
        for embedder, indexes in self._indexes.items():
            await indexes.close()
            await embedder.close()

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
        return await self._finish(ingest, results)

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
        wait: bool = True,
        workspace: str = "default",
    ) -> Added:
        """Add or replace the source called `name`. Its suffix tells the format, else text is Markdown.

        Without `wait`, it returns once the source can be found by its words, and the vectors follow.
        """
        suffix = PurePosixPath(name).suffix.lower()
        if isinstance(content, str):
            content, suffix = content.encode("utf-8-sig", "replace"), suffix if suffix in SUFFIXES else ".md"
        scope = Namespace(workspace, namespace)
        async with self._changing[scope]:
            ingest = await self._ingest(scope)
            details = Details(title, label, url, as_of, dict(metadata or {}))
            result = await ingest.put(name, None, content, suffix, details)
        return (await self._finish(ingest, [result], wait=wait))[0]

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
        return await self._finish(ingest, results, wait=False)

    async def present(self, passage_ids: Iterable[str]) -> set[str]:
        """Those that still exist. Ask just before citing, since a source may have gone since the search."""
        return set(await self._store.read(stored.bodies, list(passage_ids)))

    async def passage(self, namespace: str, passage_id: str, *, workspace: str = "default") -> Passage | None:
        """None if it has been removed, or has changed."""
        body = await self._store.read(stored.body, Namespace(workspace, namespace), passage_id)
        return PASSAGE.validate_json(body) if body else None

    async def alike(
        self, namespace: str, questions: Sequence[str], *, workspace: str = "default"
    ) -> list[list[int]]:
        """The places in `questions` of those that ask the same thing, largest group first."""
        embedders = await self.embedders(namespace, workspace=workspace)
        embedder = next((each for each in embedders if not each.resting), embedders[0])
        return await self._alike[Namespace(workspace, namespace), embedder].groups(questions, embedder)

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
        if not query or limit < 1:
            return []
        asked = Query(query, topic(query, context))

        def if_current(tx: Transaction, index: Index) -> list[Hit] | None:
            current = stored.version(tx, scope) == index.version
            return _hits(tx, index, asked, limit, neighbours, filters or {}) if current else None

        asked, index = await self._prepared(scope, asked, check=False)
        if index and (hits := await self._store.read(if_current, index)) is not None:
            return hits
        asked, index = await self._prepared(scope, asked, check=True)
        return await self._store.read(_hits, index, asked, limit, neighbours, filters or {}) if index else []

    async def _prepared(self, scope: Namespace, query: Query, *, check: bool) -> tuple[Query, Index | None]:
        """The query with vectors from the first embedder that works, and the index of that same model.

        An embedder that has yet to embed every passage is tried after those that have. Without `check`, an
        index in memory is taken as current.
        """
        unfinished: list[tuple[Embedder, Index]] = []
        for embedder in await self.embedders(scope.name, workspace=scope.workspace):
            indexes = self._indexes[embedder]
            index = None if check else indexes.last(scope)
            if (index := index or await indexes.current(scope, patience=_INDEX_PATIENCE)) is None:
                return query, None
            if index.unembedded:
                unfinished.append((embedder, index))
                if not embedder.resting:
                    self._catch_up_later(scope)
            elif embedded := await _embedded(query, embedder):
                return embedded, index
        for embedder, index in unfinished:
            if index.unembedded < len(index.ids) and (embedded := await _embedded(query, embedder)):
                return embedded, index
        return replace(query, vectors=None), index

    async def catch_up(
        self, namespace: str, *, progress: Progress | None = None, workspace: str = "default"
    ) -> int:
        """Embed what an outage or a new embedder left without vectors. Returns how many still lack them."""
        scope = Namespace(workspace, namespace)
        await self._embed(await self._ingest(scope, progress))
        return min((index.unembedded for index in (await self._current(scope)).values()), default=0)

    def _catch_up_later(self, scope: Namespace) -> None:
        async def catch_up() -> None:
            while (await self._embed(await self._ingest(scope), unless_taken=True)).total():
                pass  # More may have been added meanwhile.

        running = self._catching_up.get(scope)
        if not self._embedding[scope] and (running is None or running.done()):
            self._catching_up[scope] = asyncio.create_task(catch_up())

    @asynccontextmanager
    async def _change(self, scope: Namespace, progress: Progress | None) -> AsyncIterator[Ingest]:
        async with self._changing[scope]:
            ingest = await self._ingest(scope, progress)
            yield ingest
            await ingest.sweep()
        await self._embed(ingest)

    async def _ingest(self, scope: Namespace, progress: Progress | None = None) -> Ingest:
        known = await self.sources(scope.name, workspace=scope.workspace)
        return Ingest(self._store, scope, {source.name: source for source in known}, progress)

    async def _current(self, scope: Namespace) -> dict[Embedder, Index]:
        """Building the indexes here leaves a running server only to load them."""
        embedders = await self.embedders(scope.name, workspace=scope.workspace)
        return {each: index for each in embedders if (index := await self._indexes[each].current(scope))}

    async def _finish(self, ingest: Ingest, results: Sequence[Added], *, wait: bool = True) -> list[Added]:
        """The sources can already be found by their words. Their vectors follow, holding up no other change."""
        if any(result.status in ("added", "updated", "removed") for result in results):
            await ingest.sweep()
        if not wait:
            if any(index.unembedded for index in (await self._current(ingest.namespace)).values()):
                self._catch_up_later(ingest.namespace)
            return list(results)
        embedded = await self._embed(ingest)
        return [replace(result, embedded=embedded[result.source]) for result in results]

    async def _embed(self, ingest: Ingest, *, unless_taken: bool = False) -> Counter[str]:
        """How many texts of each source were embedded. `unless_taken` leaves them to a process already at it."""
        scope, embedded = ingest.namespace, Counter[str]()

        async def lease(seconds: float) -> bool:
            return await self._store.write(
                facts.hold_lease, f"embed:{scope.workspace}:{scope.name}", self._id, seconds
            )

        async def claim() -> bool:
            return await lease(_LEASE_SECONDS) or not unless_taken

        lacking = [each for each, index in (await self._current(scope)).items() if index.unembedded]
        if not (working := [each for each in lacking if not each.resting]) or not await claim():
            return embedded
        self._embedding[scope] += 1
        try:
            for embedder in working:
                for source in ingest.counting(list(ingest.known.values())):
                    embedded[source.name] += await ingest.embed(embedder, source, claim)
        finally:
            self._embedding[scope] -= 1
        if embedded.total() or not all(each.resting for each in working):
            await self._store.write(stored.touch, scope)
            await self._current(scope)
        await lease(0)
        return embedded


async def _embedded(query: Query, embedder: Embedder) -> Query | None:
    """None if the embedder fails."""
    if query.vectors is not None and query.model == embedder.name:
        return query
    with suppress(EmbedderUnavailable, TimeoutError):
        async with asyncio.timeout(embed.MODEL_PATIENCE):
            texts = [query.text, query.topic] if query.topic else [query.text]
            return replace(query, vectors=await embedder.embed(texts, query=True), model=embedder.name)
    return None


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
