"""For an assistant's own commands: the sources in its knowledge."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from frontdesk.core.errors import FrontdeskError

if TYPE_CHECKING:
    from frontdesk.knowledge.library import Library


@dataclass(frozen=True)
class Sources:
    _library: "Library"
    _namespace: str
    _workspace: str

    async def names(self) -> list[str]:
        return [each.name for each in await self._library.sources(self._namespace, workspace=self._workspace)]

    async def add(
        self, name: str, markdown: str, *, url: str | None = None, as_of: date | None = None
    ) -> str:
        """Add or replace a source. Returns "added", "updated" or "unchanged"."""
        result = await self._library.add_document(
            self._namespace, name, markdown, url=url, as_of=as_of, workspace=self._workspace
        )
        if result.status == "failed":
            raise FrontdeskError(f"{name} could not be added: {result.note}")
        return result.status

    async def remove(self, name: str) -> None:
        await self._library.remove(self._namespace, name, workspace=self._workspace)


@asynccontextmanager
async def open_sources(assistant: str, config: Path | None = None) -> AsyncIterator[Sources]:
    """`assistant` is a name in the configuration file, or what one of them has as its `use`."""
    from frontdesk.cli.common import only_assistant
    from frontdesk.engine.deployment import Deployment
    from frontdesk.knowledge.library import Library
    from frontdesk.store.database import Store

    site, name = only_assistant(config, assistant)
    deployment = Deployment(name, site)
    if deployment.knowledge is None:
        raise FrontdeskError(f"{name} has no knowledge.")
    async with (
        Store(site.data_dir, site.database_url) as store,
        Library(store, site.data_dir, site.knowledge) as library,
    ):
        yield Sources(library, deployment.knowledge.namespace, deployment.config.workspace)
