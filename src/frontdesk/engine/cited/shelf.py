"""The desk's library and web search. The library's heavy imports wait until something is looked up."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

from frontdesk.config import Config
from frontdesk.engine.cited.guide import Guide
from frontdesk.engine.deployment import Deployment
from frontdesk.knowledge.passage import Hit
from frontdesk.knowledge.websearch import WebSearch
from frontdesk.store.database import Store
from frontdesk.store.knowledge import Namespace

if TYPE_CHECKING:
    from frontdesk.knowledge.library import Library

_GUIDE_PATIENCE = 20
_HITS = 8


class Shelf:
    def __init__(self, store: Store, config: Config) -> None:
        self.web = WebSearch(store, config.web_search)
        self._store = store
        self._config = config
        self._library: Library | None = None
        self._guides: dict[str, Guide] = {}

    async def library(self) -> "Library":
        if self._library is None:
            module = await asyncio.to_thread(import_module, "frontdesk.knowledge.library")
            self._library = self._library or module.Library(
                self._store, self._config.data_dir, self._config.knowledge
            )
        return self._library

    async def library_for(
        self, deployment: Deployment, patience: float | None = _GUIDE_PATIENCE
    ) -> "Library":
        """With the assistant's guide in it, as that folder is now."""
        library, knowledge = await self.library(), deployment.knowledge
        if knowledge and knowledge.guide:
            if deployment.name not in self._guides:
                scope = Namespace(deployment.config.workspace, knowledge.namespace)
                self._guides[deployment.name] = Guide(self._store, deployment.name, scope, knowledge.guide)
            await self._guides[deployment.name].catch_up(library, patience)
        return library

    async def search(self, deployment: Deployment, query: str, context: Sequence[str] = ()) -> list[Hit]:
        """An assistant's knowledge as it sees it: the question reworded, and the passages redacted."""
        if (knowledge := deployment.knowledge) is None:
            return []
        library, redact = await self.library_for(deployment), knowledge.redact
        hits = await library.search(
            knowledge.namespace,
            knowledge.reword(query) if knowledge.reword else query,
            context=context,
            limit=_HITS,
            workspace=deployment.config.workspace,
        )
        return [replace(hit, passage=hit.passage.rewritten(redact)) for hit in hits] if redact else hits

    async def read_folders(self, deployments: Iterable[Deployment]) -> None:
        """Those that the configuration names, ahead of the first question and however long that takes."""
        for deployment in deployments:
            if deployment.config.knowledge_folder:
                await self.library_for(deployment, patience=None)

    async def close(self) -> None:
        for guide in self._guides.values():
            await guide.close()
        if self._library:
            await self._library.close()
