"""The library and web search, and the folders and websites kept in the library. Heavy imports wait for a search."""

import asyncio
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from frontdesk.config import Config
from frontdesk.engine.setup.deployment import Deployment, asked_in_other_languages
from frontdesk.knowledge.passage import Closest, Hit, Passage
from frontdesk.knowledge.query import clean, topic
from frontdesk.knowledge.websearch import WebSearch
from frontdesk.store import facts, websites
from frontdesk.store.database import Store
from frontdesk.store.knowledge import Namespace
from frontdesk.store.transaction import Transaction
from frontdesk.store.websites import Website

if TYPE_CHECKING:
    from frontdesk.knowledge.library import Library

_FOLDER_PATIENCE = 20
_HITS = 8


def new_library(store: Store, config: Config) -> "Library":
    from frontdesk.knowledge.library import Library

    multilingual = partial(asked_in_other_languages, config)
    return Library(store, config.data_dir, config.knowledge, multilingual=multilingual)


class Libraries:
    def __init__(self, store: Store, config: Config) -> None:
        self.web = WebSearch(store, config.web_search)
        self._store = store
        self._config = config
        self._library: Library | None = None
        self._folders: dict[str, _Folder] = {}
        self._refreshing = asyncio.Lock()
        self._websites_followed = asyncio.Event()

    async def library(self) -> "Library":
        if self._library is None:
            await asyncio.to_thread(import_module, "frontdesk.knowledge.library")
            self._library = self._library or new_library(self._store, self._config)
        return self._library

    async def library_for(
        self, deployment: Deployment, patience: float | None = _FOLDER_PATIENCE
    ) -> "Library":
        """With the assistant's folder of documents in it, as that is now."""
        library, knowledge = await self.library(), deployment.knowledge
        if knowledge and knowledge.guide:
            if deployment.name not in self._folders:
                scope = Namespace(deployment.config.workspace, knowledge.namespace)
                self._folders[deployment.name] = _Folder(self._store, deployment.name, scope, knowledge.guide)
            await self._folders[deployment.name].catch_up(library, patience)
        if deployment.websites:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._websites_followed.wait(), patience)
        return library

    async def search(self, deployment: Deployment, query: str, context: Sequence[str] = ()) -> list[Hit]:
        """An assistant's knowledge as it sees it: the question reworded, and the passages redacted."""
        if (knowledge := deployment.knowledge) is None:
            return []
        library = await self.library_for(deployment)
        redact = knowledge.redact if knowledge.redact_when(deployment.settings) else None
        hits = await library.search(
            knowledge.namespace,
            knowledge.reword(query) if knowledge.reword else query,
            context=context,
            limit=_HITS,
            workspace=deployment.config.workspace,
        )
        return [replace(hit, passage=hit.passage.rewritten(redact)) for hit in hits] if redact else hits

    async def closest(
        self,
        deployment: Deployment,
        query: str,
        hits: Sequence[Hit],
        language: str,
        context: Sequence[str] = (),
    ) -> Closest:
        """Which of the hits that `search` gave may answer the question."""
        reword = deployment.knowledge.reword if deployment.knowledge else None
        question = f"{topic(query, context)} {reword(query) if reword else query}"
        return await (await self.library()).confidence.closest(clean(question), hits, language)

    async def passage(self, deployment: Deployment, passage_id: str) -> Passage | None:
        if (knowledge := deployment.knowledge) is None:
            return None
        library = await self.library()
        found = await library.passage(knowledge.namespace, passage_id, workspace=deployment.config.workspace)
        return found.rewritten(knowledge.redact) if found and knowledge.redact else found

    async def read_folders(self, deployments: Iterable[Deployment]) -> None:
        """Those that the configuration names, ahead of the first question and however long that takes."""
        for deployment in deployments:
            if deployment.config.knowledge_folder or deployment.websites:
                await self.library_for(deployment, patience=None)

    async def refresh_websites(self, deployments: Mapping[str, Deployment]) -> None:
        """Read those that are due. The first time, also follow what has changed in the configuration."""
        async with self._refreshing:
            try:
                if not self._websites_followed.is_set():
                    for site in await self._store.write(_configure_websites, deployments):
                        await (await self.library()).websites.remove(site.scope, site.url)
                for site in await self._store.read(websites.due):
                    for each in await (await self.library()).websites.refresh(site):
                        if each.status == "failed":
                            log.warning(
                                "page_not_read", namespace=site.namespace, url=each.source, reason=each.note
                            )
            finally:
                self._websites_followed.set()

    async def close(self) -> None:
        for folder in self._folders.values():
            await folder.close()
        if self._library:
            await self._library.close()


log = structlog.get_logger()

_SECONDS_BETWEEN_LOOKS = 1


class _Folder:
    """Looks at its folder when a question needs it. Change events would not come from a shared volume."""

    def __init__(self, store: Store, assistant: str, scope: Namespace, folder: Path) -> None:
        self._store = store
        self._fact = f"guide:{scope.workspace}:{scope.name}:{assistant}"
        self._scope = scope
        self._folder = folder
        self._files: dict[str, tuple[int, int]] | None = None
        self._looked_at = -math.inf
        self._reading: asyncio.Task[None] | None = None

    async def catch_up(self, library: "Library", patience: float | None) -> None:
        """Reading goes on even if the turn that began it is discarded, or tires of waiting."""
        now = self._store.clock.now()
        if self._reading is None or self._reading.done():
            if 0 <= now - self._looked_at < _SECONDS_BETWEEN_LOOKS:
                return
            self._looked_at, self._reading = now, asyncio.create_task(self._read(library))
        await asyncio.wait([self._reading], timeout=patience)

    async def close(self) -> None:
        if self._reading:
            self._reading.cancel()
            await asyncio.wait([self._reading])

    async def _read(self, library: "Library") -> None:
        try:
            if (files := await asyncio.to_thread(_files_in, self._folder)) != self._files:
                await self._mirror(library, empty=not files)
                self._files = files
        except Exception as error:  # What was read before stays in use, and a later question tries again.
            log.error("guide_not_added", namespace=self._scope.name, error=type(error).__name__)

    async def _mirror(self, library: "Library", *, empty: bool) -> None:
        name, workspace, folder = self._scope.name, self._scope.workspace, self._folder
        if empty:
            await library.remove(name, f"{folder.name}/", workspace=workspace)
        else:
            for each in await library.add(name, [folder], mirror=True, workspace=workspace):
                if each.status in ("failed", "skipped"):
                    log.error("guide_not_added", namespace=name, source=each.source, reason=each.note)
        # Sources are named after their folder, so those of a renamed one would stay for ever.
        if (before := await self._store.read(facts.get, self._fact)) != folder.name:
            if before:
                await library.remove(name, f"{before}/", workspace=workspace)
            await self._store.write(facts.put, self._fact, folder.name)


def _files_in(folder: Path) -> dict[str, tuple[int, int]]:
    """Raises `OSError` if the folder is gone, which is not the same as empty."""
    from frontdesk.knowledge.gather import gather

    folder.stat()
    stats = {found.name: Path(found.location).stat() for found in gather([folder]) if found.folder}
    return {name: (stat.st_mtime_ns, stat.st_size) for name, stat in stats.items()}


def _configure_websites(tx: Transaction, deployments: Mapping[str, Deployment]) -> list[Website]:
    """Adds those that the assistants name, and returns those that they named before and no longer do."""
    named = {(site.scope, site.url): site for each in deployments.values() for site in each.websites}
    for site in named.values():
        if websites.get(tx, site):
            websites.change(tx, site, configured_by=site.configured_by, private_ok=True)
        else:
            websites.put(tx, site)
    before = (site for site in websites.configured(tx) if site.configured_by in deployments)
    return [site for site in before if (site.scope, site.url) not in named]
