"""The desk's library and web search. The library's heavy imports wait until something is looked up."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING

import structlog

from frontdesk.config import Config
from frontdesk.engine.deployment import Deployment
from frontdesk.knowledge.websearch import WebSearch
from frontdesk.store.database import Store
from frontdesk.store.knowledge import Namespace

if TYPE_CHECKING:
    from frontdesk.knowledge.ingest import Added
    from frontdesk.knowledge.library import Library

log = structlog.get_logger()

_GUIDE_PATIENCE = 20


class Shelf:
    def __init__(self, store: Store, config: Config) -> None:
        self.web = WebSearch(store, config.web_search)
        self._store = store
        self._config = config
        self._library: Library | None = None
        self._guides: dict[Namespace, asyncio.Task[list[Added]]] = {}

    async def library(self) -> "Library":
        if self._library is None:
            module = await asyncio.to_thread(import_module, "frontdesk.knowledge.library")
            self._library = self._library or module.Library(
                self._store, self._config.data_dir, self._config.knowledge
            )
        return self._library

    async def library_for(self, deployment: Deployment) -> "Library":
        """With the assistant's guide in it. Adding that goes on even if the turn that began it is discarded."""
        library, knowledge = await self.library(), deployment.knowledge
        if knowledge and knowledge.guide:
            scope = Namespace(deployment.config.workspace, knowledge.namespace)
            if scope not in self._guides:
                adding = library.add(scope.name, [knowledge.guide], mirror=True, workspace=scope.workspace)
                self._guides[scope] = asyncio.create_task(adding)
                self._guides[scope].add_done_callback(lambda task: self._added(scope, task))
            await asyncio.wait([self._guides[scope]], timeout=_GUIDE_PATIENCE)
        return library

    async def close(self) -> None:
        for task in self._guides.values():
            task.cancel()
        await asyncio.gather(*self._guides.values(), return_exceptions=True)
        if self._library:
            await self._library.close()

    def _added(self, scope: Namespace, task: "asyncio.Task[list[Added]]") -> None:
        if task.cancelled():
            return
        if error := task.exception():
            log.error("guide_not_added", namespace=scope.name, error=type(error).__name__)
            del self._guides[scope]  # The next question tries again.
        elif failed := [each.source for each in task.result() if each.status == "failed"]:
            log.error("guide_not_added", namespace=scope.name, sources=failed)
