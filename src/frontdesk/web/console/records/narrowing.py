"""The filters and the search that a list, its map and its export share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from frontdesk.core.phrases import words
from frontdesk.core.records import Containing, Query
from frontdesk.core.views import Filter
from frontdesk.store.browsing import Selection
from frontdesk.web.console.records.section import OpenSection

_MOST_WORDS = 5


@dataclass(frozen=True)
class Narrowing:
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
