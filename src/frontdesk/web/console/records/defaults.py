"""What a view shows where its assistant has not said."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic.alias_generators import to_snake

from frontdesk.core.assistant import Assistant
from frontdesk.core.forms import Form
from frontdesk.core.records import Record
from frontdesk.core.texts import humanize
from frontdesk.core.views import Block, Column, Facts, Filter, View, Viewer
from frontdesk.web.console.inputs import inputs_of

_COLUMNS = 4


@cache
def view_of(assistant: Assistant, kind: str) -> View[Any]:
    type = assistant.record_types[kind]
    view = assistant.views.get(kind) or View(type=type)
    return replace(
        view,
        title=view.title or f"{humanize(to_snake(kind))} records",
        columns=view.columns or _columns(view),
        detail=view.detail or (lambda viewer, record: _facts(view, record)),
        filters=view.filters or (lambda viewer: _filters(view, viewer)),
    )


def _own_fields(type: type[Record]) -> list[str]:
    return [
        name for name in type.model_fields if name not in (*Record.model_fields, "skipped", "in_their_words")
    ]


def _columns(view: View[Any]) -> list[Column]:
    names, declared = _own_fields(view.type), view.type.model_fields
    if view.type.title in (Record.title, Form.title):  # It is then the first text, so that needs no column.
        texts = (name for name in names if name != "status" and "str" in str(declared[name].annotation))
        first = next(texts, None)
        names = [name for name in names if name != first]
    fields = [
        Column(humanize(view.label(name)), _field(name), wide=number > 0)
        for number, name in enumerate(names[:_COLUMNS])
    ]
    title = Column(humanize(to_snake(view.type.kind())), _field("title"))
    return [title, *fields, Column("Added", _field("created_at"), wide=True)]


def _field(name: str) -> Callable[[Viewer, Record], object]:
    return lambda viewer, record: getattr(record, name)


def _facts(view: View[Any], record: Record) -> list[Block]:
    shown = {name: value for name, value in record.data().items() if name != "in_their_words"}
    return [Facts("Details", {humanize(view.label(name)): value for name, value in shown.items()})]


async def _filters(view: View[Any], viewer: Viewer) -> list[Filter]:
    """For each indexed field that has fixed choices."""
    return [
        Filter.on(each.label, each.name, dict(each.options))
        for each in inputs_of(view.type, view.label).values()
        if each.options and each.name in view.type.indexes
    ]
