"""For an assistant's own commands: an account's records, and the sources in its knowledge.

The public API offers these, so the store and the engine are imported only when one is used.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.messages import Person
from frontdesk.core.staging import Records

if TYPE_CHECKING:
    from frontdesk.knowledge.library import Library


@dataclass(frozen=True)
class Owner:
    """Someone with an account. As on a `Turn`, writes to `records` are staged."""

    person: Person
    records: Records
    settings: Any
    now: datetime


@asynccontextmanager
async def open_owner(
    assistant: str,
    email: str,
    config: Path | None = None,
    *,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> AsyncIterator[Owner]:
    """An account's records with an assistant. What the block stages is stored at its end, all or nothing.

    `assistant` is a name in the configuration file, or what one of them has as its `use`. `progress` is told
    how many of how many changes have been prepared.
    """
    from frontdesk.engine import records
    from frontdesk.engine.setup import overrides
    from frontdesk.engine.setup.deployment import Deployment, only_assistant
    from frontdesk.store import accounts, people
    from frontdesk.store.audit import COMMAND_LINE
    from frontdesk.store.database import Store
    from frontdesk.store.records import reindex
    from frontdesk.store.transaction import Conflict, Transaction

    site, name = only_assistant(config, assistant)
    deployment = Deployment(name, site)
    workspace = deployment.config.workspace

    def identify(tx: Transaction) -> Person:
        overrides.refresh(tx, deployment)
        for type in deployment.assistant.record_types.values():
            reindex(tx, deployment.scope(), type)
        return people.get(tx, people.identify(tx, workspace, accounts.named(tx, email, workspace).sender))

    async with Store(site.data_dir, site.database_url) as store:
        person = await store.write(identify)
        staged = records.staging(store, deployment, person.id)
        yield Owner(person, staged, deployment.settings, deployment.local_time(store.clock.now()))
        batch = await asyncio.to_thread(records.prepare, deployment, staged, progress)
        line = records.Audit(f"changed {len(batch.changes):,} of {name}'s records for", person.email or "")
        try:
            await store.write(records.commit, batch, COMMAND_LINE, audited=line)
        except Conflict:
            raise FrontdeskError("A record changed meanwhile, so nothing was stored. Try again.") from None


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
    from frontdesk.engine.services.libraries import new_library
    from frontdesk.engine.setup.deployment import Deployment, only_assistant
    from frontdesk.store.database import Store

    site, name = only_assistant(config, assistant)
    deployment = Deployment(name, site)
    if deployment.knowledge is None:
        raise FrontdeskError(f"{name} has no knowledge.")
    async with (
        Store(site.data_dir, site.database_url) as store,
        new_library(store, site) as library,
    ):
        yield Sources(library, deployment.knowledge.namespace, deployment.config.workspace)
