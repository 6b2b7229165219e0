"""Adding, editing and deleting records. The writes are staged and checked as a tool's are."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import APIRouter, Response

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.records import Record
from frontdesk.web.console.inputs import Input, inputs_of, posted, refusing, values_of
from frontdesk.web.console.records.section import CHANGED, Opened, OpenSection
from frontdesk.web.console.visit import found

router = APIRouter()


@router.get("/new")
async def blank_form(section: Opened) -> Response:
    return await section.render("form.html", record=None, groups=_groups(section, adding=True), values={})


@router.post("/new")
async def add_record(section: Opened) -> Response:
    given = posted(_flat(_groups(section, adding=True)), section.visit.form)
    with refusing(section.view.label):
        record = section.viewer.records.add(section.view.type.model_validate(given, by_name=True))
    return await _save(section, record, "added")


@router.get("/id/{record_id}/edit")
async def edit_form(section: Opened, record_id: str) -> Response:
    record, groups = await section.record(record_id), _groups(section)
    return await section.render(
        "form.html", record=record, groups=groups, values=values_of(record, _flat(groups))
    )


@router.post("/id/{record_id}/edit")
async def edit_record(section: Opened, record_id: str) -> Response:
    record, inputs = await section.record(record_id), _flat(_groups(section))
    _must_be_as_shown(section, record)
    with refusing(section.view.label):
        record = section.viewer.records.update(record, **posted(inputs, section.visit.form))
    return await _save(section, record, "edited")


@router.post("/id/{record_id}/actions/{number}")
async def run_action(section: Opened, record_id: str, number: str) -> Response:
    record, view = await section.record(record_id), section.view
    action = found({str(place): each for place, each in enumerate(view.actions)}.get(number))
    if action.form.model_fields.keys() & view.type.model_fields.keys():
        _must_be_as_shown(section, record)
    with refusing(view.label):
        given = posted(inputs_of(action.form, view.label).values(), section.visit.form)
        action.run(section.viewer, record, action.form.model_validate(given))
    await section.commit(f"used “{action.label}” on", record)
    return section.visit.done("Saved.", to=section.path_of(record))


@router.post("/id/{record_id}/delete")
async def delete_record(section: Opened, record_id: str) -> Response:
    record = await section.record(record_id)
    _groups(section, adding=True)
    _must_be_as_shown(section, record)
    section.viewer.records.delete(record)
    await section.commit("deleted", record)
    return section.visit.done("Deleted.", to=section.path)


async def _save(section: OpenSection, record: Record, action: str) -> Response:
    if section.view.check:
        await section.view.check(section.viewer, record)
    await section.commit(action, record)
    return section.visit.done("Saved.", to=section.path_of(record))


def _groups(section: OpenSection, *, adding: bool = False) -> dict[str, list[Input]]:
    """Only an owner may add and delete."""
    view = section.view
    form = found(view.form if view.form and (view.own or not adding) else None)
    inputs = inputs_of(view.type, view.label)
    return {heading: [inputs[name] for name in names] for heading, names in form.items()}


def _flat(groups: Mapping[str, Sequence[Any]]) -> list[Input]:
    return [each for inputs in groups.values() for each in inputs]


def _must_be_as_shown(section: OpenSection, record: Record) -> None:
    if section.visit.field("_version") != str(record.version):
        raise FrontdeskError(CHANGED)
