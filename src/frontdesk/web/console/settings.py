"""For admins: an assistant's settings, as against the configuration file's, and the tag for each web chat."""

from collections.abc import Iterable, Mapping
from typing import Any

from fastapi import APIRouter, Response
from pydantic import ValidationError
from pydantic_core import to_json

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.ids import digest
from frontdesk.core.texts import flatten
from frontdesk.engine.setup import overrides
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.store.transaction import Transaction
from frontdesk.web import chat
from frontdesk.web.console.inputs import Input, inputs_of, posted, refusal, refusing, values_of
from frontdesk.web.console.visit import Admin, Entry, Visit, found

PATH = "/console/settings"

router = APIRouter(prefix="/console")


def entries(visit: Visit) -> list[Entry]:
    settings = [Entry("Settings", PATH, "sliders", "Manage")] if _with_settings(visit) else []
    return (
        [*settings, Entry("Widget", "/console/widget", "code", "Manage")]
        if visit.account.role == "admin"
        else []
    )


@router.get("/settings")
async def first_settings(visit: Admin) -> Response:
    return await show_settings(visit, next(iter(_with_settings(visit)), ""))


@router.get("/settings/{assistant}")
async def show_settings(visit: Admin, assistant: str) -> Response:
    deployment = found(_with_settings(visit).get(assistant))
    stored, inputs = await visit.desk.store.read(overrides.stored, deployment), _inputs(deployment)
    configured = values_of(overrides.applied(deployment, {}), inputs)
    try:
        values, problem = values_of(overrides.applied(deployment, stored), inputs), None
    except ValidationError as error:
        values, problem = configured, refusal(error)
    return await visit.render(
        "settings.html",
        assistants=_with_settings(visit),
        deployment=deployment,
        path=f"{PATH}/{assistant}",
        inputs=inputs,
        values=values,
        overridden={name: value for name, value in flatten(configured) if name in dict(flatten(stored))},
        problem=problem,
        version=_version(stored),
    )


@router.post("/settings/{assistant}")
async def save_settings(visit: Admin, assistant: str) -> Response:
    deployment = found(_with_settings(visit).get(assistant))
    inputs = _inputs(deployment)
    with refusing():
        wanted = overrides.applied(deployment, posted(inputs, visit.form))
    changes = _differing(values_of(wanted, inputs), values_of(overrides.applied(deployment, {}), inputs))
    return await _store(visit, deployment, changes, "changed the settings of")


@router.post("/settings/{assistant}/reset")
async def reset_settings(visit: Admin, assistant: str) -> Response:
    return await _store(visit, found(_with_settings(visit).get(assistant)), {}, "reset the settings of")


async def _store(visit: Visit, deployment: Deployment, changes: Mapping[str, Any], action: str) -> Response:
    def store(tx: Transaction) -> None:
        if _version(overrides.stored(tx, deployment)) != visit.field("_version"):
            raise FrontdeskError("Someone else has changed these settings. Reload the page to see how.")
        overrides.put(tx, deployment, changes)

    path = f"{PATH}/{deployment.name}"
    await visit.act(store, action, deployment.title, path)
    return visit.done(f"Saved. {deployment.title} uses these from the next message on.", to=path)


def _with_settings(visit: Visit) -> dict[str, Deployment]:
    return {name: each for name, each in visit.deployments.items() if each.assistant.settings.model_fields}


def _inputs(deployment: Deployment) -> Iterable[Input]:
    return inputs_of(deployment.assistant.settings).values()


def _differing(values: Mapping[str, Any], configured: Mapping[str, Any]) -> dict[str, Any]:
    """Only these are stored, so that the rest go on following the file."""
    return {
        name: _differing(value, configured[name]) if isinstance(value, dict) and configured[name] else value
        for name, value in values.items()
        if value != configured[name]
    }


def _version(stored: Mapping[str, Any]) -> str:
    return digest(to_json(stored).decode())


@router.get("/widget")
async def show_widget(visit: Admin) -> Response:
    return await visit.render(
        "widget.html", chats=[line for line in visit.lines.values() if chat.serves(line)]
    )
