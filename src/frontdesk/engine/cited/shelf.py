"""The desk's library and web search. The library's heavy imports wait until something is looked up."""

import asyncio
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from frontdesk.config import Config
from frontdesk.engine.cited.guide import Guide
from frontdesk.engine.deployment import Deployment
from frontdesk.knowledge.websearch import WebSearch
from frontdesk.store.database import Store
from frontdesk.store.knowledge import Namespace

if TYPE_CHECKING:
    from frontdesk.knowledge.library import Library

_GUIDE_PATIENCE = 20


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
