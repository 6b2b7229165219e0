"""One record type's pages, as one person may see them. Asking for `Opened` is a handler's access check."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, HTTPException, Response

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.phrases import words
from frontdesk.core.records import Containing, Query, Record
from frontdesk.core.views import Filter, View, Viewer
from frontdesk.engine import records
from frontdesk.engine.setup import overrides
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.store import people
from frontdesk.store.browsing import Selection
from frontdesk.store.records import Scope
from frontdesk.store.transaction import Conflict
from frontdesk.web.chat import serves
from frontdesk.web.console.records.defaults import view_of
from frontdesk.web.console.visit import AnyAccount, Visit, found

EVERYONES = "/console/records"
OWN = "/my"
CHANGED = "This has changed since you opened it, so nothing was saved. Reload the page to see how."

_MOST_WORDS = 5


@dataclass(frozen=True)
class Section:
    visit: Visit
    deployment: Deployment
    view: View[Any]

    @property
    def path(self) -> str:
        area = OWN if self.view.own else EVERYONES
        return f"{area}/{quote(self.deployment.name, safe='')}/{self.view.type.kind()}"

    @property
    def name(self) -> str:
        """The view's title, with the assistant's name if two views share it."""
        alike = sum(each.view.title == self.view.title for each in sections(self.visit))
        return f"{self.view.title} ({self.deployment.name})" if alike > 1 else self.view.title

    def path_of(self, record: Record) -> str:
        return f"{self.path}/id/{quote(record.id, safe='')}"

    def staff_path_of(self, record: Record) -> str | None:
        """For the audit trail, whose readers cannot open another account's own pages."""
        return None if self.view.own else self.path_of(record)


@dataclass(frozen=True)
class OpenSection(Section):
    scope: Scope

    @cached_property
    def viewer(self) -> Viewer:
        desk, deployment = self.visit.desk, self.deployment
        staged = records.staging(desk.store, deployment, self.scope.owner)
        return Viewer(
            self.visit.account.email, staged, deployment.settings, deployment.local_time(desk.clock.now())
        )

    @property
    def everything(self) -> Selection[Any]:
        return Selection(self.scope, self.view.type)

    async def record(self, id: str) -> Record:
        record: Record = found(await self.viewer.records.get(self.view.type, id))
        return record

    async def commit(self, action: str, record: Record | None = None) -> None:
        """Store what was staged, as a turn would, with a line in the audit trail."""
        batch = await asyncio.to_thread(records.prepare, self.deployment, self.viewer.records)
        if record:
            line = records.Audit(action, f"{record.kind()} {record.id}", self.staff_path_of(record))
        else:
            line = records.Audit(action, f"{len(batch.changes):,} of {self.view.title}")
        try:
            await self.visit.desk.store.write(records.commit, batch, self.visit.account.email, audited=line)
        except Conflict:
            raise FrontdeskError(CHANGED) from None

    async def render(self, template: str, **values: Any) -> Response:
        lines = self.visit.lines.items() if self.view.own else ()
        chats = [name for name, line in lines if line.deployment is self.deployment and serves(line)]
        shared: dict[str, Any] = {
            "section": self,
            "view": self.view,
            "today": self.viewer.now.date(),
            "chats": chats,
        }
        return await self.visit.render(f"records/{template}", **shared, **values)


def sections(visit: Visit) -> Iterator[Section]:
    """Those that this person may open."""
    for deployment in visit.deployments.values():
        for kind in deployment.assistant.record_types:
            view = view_of(deployment.assistant, kind)
            if view.own or visit.account.is_staff:
                yield Section(visit, deployment, view)


async def _open(visit: AnyAccount, assistant: str, kind: str) -> OpenSection:
    own, store = visit.request.url.path.startswith(f"{OWN}/"), visit.desk.store
    if not (own or visit.account.is_staff):
        raise HTTPException(403, "This page is for staff.")
    offered = {(each.deployment.name, each.view.type.kind(), each.view.own): each for each in sections(visit)}
    section = found(offered.get((assistant, kind, own)))
    await store.read(overrides.refresh, section.deployment)
    owner = await _person_id(visit) if own else None
    return OpenSection(visit, section.deployment, section.view, section.deployment.scope(owner))


async def _person_id(visit: Visit) -> str:
    store, sender = visit.desk.store, visit.account.sender
    person = await store.read(people.find, visit.workspace, sender.aliases)
    return person.id if person else await store.write(people.identify, visit.workspace, sender)


Opened = Annotated[OpenSection, Depends(_open)]


@dataclass(frozen=True)
class Narrowing:
    """The filters and the search that a list, its map and its export share."""

    filters: Sequence[Filter]
    selection: Selection[Any]

    @property
    def active(self) -> bool:
        return bool(self.selection.conditions or self.selection.words)

    def where(self, wanted: Any) -> Selection[Any]:
        conditions = Query(self.selection.type, wanted).conditions()
        return replace(self.selection, conditions=[*conditions, *self.selection.conditions])


async def narrowed(section: OpenSection) -> Narrowing:
    view, query = section.view, section.visit.query
    filters = await view.filters(section.viewer) if view.filters else ()
    wanted = [each.options.get(query(each.label.lower()), {}) for each in filters]
    text = query("q")[:200]
    if view.search and text:
        wanted.append({view.search: Containing(tuple(words(text)[:_MOST_WORDS] or [text]))})
    conditions = [condition for where in wanted for condition in Query(view.type, where).conditions()]
    unindexed = () if view.search else text.split()[:_MOST_WORDS]
    return Narrowing(filters, replace(section.everything, conditions=conditions, words=unindexed))
