"""One record, with its history."""

from typing import Any

from fastapi import APIRouter, Response

from frontdesk.core.forms import Form
from frontdesk.core.records import Record
from frontdesk.core.views import Action, Block, Facts
from frontdesk.store import browsing, records
from frontdesk.store.transaction import AnyRow
from frontdesk.web.console.inputs import Input, inputs_of, values_of
from frontdesk.web.console.records import duplicates
from frontdesk.web.console.records.section import Opened, OpenSection
from frontdesk.web.console.visit import found

_VERSIONS = 100

router = APIRouter()


@router.get("/id/{record_id}")
async def show_record(section: Opened, record_id: str) -> Response:
    record, view, store = await section.record(record_id), section.view, section.visit.desk.store
    alike = await store.read(duplicates.of, section.everything, view.duplicates, [record])
    history = await store.read(records.history, record.id)
    return await section.render(
        "record.html",
        record=record,
        blocks=[*found(view.detail)(section.viewer, record), *_their_words(record)],
        forms=[_form(section, action, record) for action in view.actions],
        alike=alike.get(record.id, ()),
        history=[_worded(section, each) for each in history[::-1][:_VERSIONS]],
        conversation_id=None
        if view.own
        else await store.read(browsing.conversation_about, section.scope, record),
    )


def _their_words(record: Record) -> list[Block]:
    written = record.in_their_words if isinstance(record, Form) else ()
    return (
        [Facts("In their own words", {f"Message {n}": each for n, each in enumerate(written, 1)})]
        if written
        else []
    )


def _worded(section: OpenSection, change: AnyRow) -> dict[str, Any]:
    """A record may store its fields under aliases."""
    names = {field.alias: name for name, field in section.view.type.model_fields.items()}
    fields = {section.view.label(names.get(key, key)): value for key, value in (change.fields or {}).items()}
    return {**change._asdict(), "fields": fields}


def _form(section: OpenSection, action: Action, record: Record) -> tuple[Action, list[Input], dict[str, Any]]:
    inputs = list(inputs_of(action.form, section.view.label).values())
    return (
        action,
        inputs,
        values_of(record, [each for each in inputs if each.name in type(record).model_fields]),
    )
