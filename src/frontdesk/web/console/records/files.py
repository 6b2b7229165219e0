"""Records out as a file, and in from one."""

import asyncio
import gc
import hashlib
import mimetypes
from collections.abc import AsyncIterator, Iterable
from typing import get_args
from urllib.parse import quote

from fastapi import APIRouter, Depends, Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json
from starlette.datastructures import UploadFile

from frontdesk.admin import export
from frontdesk.core.errors import FrontdeskError
from frontdesk.core.staging import Change
from frontdesk.core.views import Import, Upload
from frontdesk.store import audit
from frontdesk.web.console.inputs import inputs_of, posted, refusing
from frontdesk.web.console.records.section import Opened, OpenSection, narrowed
from frontdesk.web.console.visit import found
from frontdesk.web.pages import PRIVATE

_SHOWN = 50
_NEVER = 10**5


async def _without_full_collections() -> AsyncIterator[None]:
    """Searching a whole file's records for garbage would stop the event loop. It can wait until they are gone."""
    _delay_full_collections(_NEVER)
    try:
        yield
    finally:
        _delay_full_collections(-_NEVER)


def _delay_full_collections(by: int) -> None:
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, old + by)


router = APIRouter(dependencies=[Depends(_without_full_collections)])


@router.get("/export/{format}")
async def export_records(section: Opened, format: str) -> Response:
    visit, narrowing = section.visit, await narrowed(section)
    chosen = found({each: each for each in get_args(export.Format)}.get(format))
    rows = await visit.desk.store.read(export.rows, section.deployment, narrowing.selection)
    if not section.view.own:
        by = visit.account.email
        await visit.desk.store.write(
            audit.add, visit.workspace, by, "exported", section.view.title, section.path
        )
    name = f"{section.deployment.name}-{section.viewer.now:%Y-%m-%d}.{chosen}"
    return _attachment(name, export.render(rows, chosen))


@router.get("/downloads/{filename}")
async def download(section: Opened, filename: str) -> Response:
    offered = found({each.filename: each for each in section.view.downloads}.get(filename))
    return _attachment(filename, [await offered.content(section.viewer)])


@router.get("/import")
async def import_form(section: Opened) -> Response:
    options = inputs_of(found(section.view.importer).options, section.view.label)
    return await section.render("import.html", options=options.values())


@router.post("/import")
async def import_records(section: Opened) -> Response:
    """The browser sends the file twice, so nothing is kept between the preview and its confirmation."""
    visit, importer = section.visit, found(section.view.importer)
    upload = await _upload(section, importer)
    preview = await importer.run(section.viewer, upload)
    changes = list(section.viewer.records.changes.values())
    plan, confirmed = await asyncio.to_thread(_digest, changes), visit.field("_plan")
    added = [change.after for change in changes if not change.before]
    updated = [change for change in changes if change.before]
    if confirmed == plan and not preview.faults:
        await section.commit("imported")
        counts = f"{len(added):,} added, {len(updated):,} updated, {preview.unchanged:,} unchanged"
        counts += f", {len(preview.left_out):,} left out" if preview.left_out else ""
        return visit.done(f"Imported: {counts}.", to=section.path)
    return await section.render(
        "preview.html",
        preview=preview,
        mapped=upload.columns,
        added=added,
        updated=updated,
        plan=plan,
        outdated=bool(confirmed),
        shown=_SHOWN,
    )


async def _upload(section: OpenSection, importer: Import) -> Upload:
    form = section.visit.form
    if not (isinstance(file := form.get("_file"), UploadFile) and file.filename):
        raise FrontdeskError("Choose a file.")
    with refusing():
        options = importer.options.model_validate(posted(inputs_of(importer.options).values(), form))
    columns = {
        str(heading): "" if field == "-" else str(field)
        for heading, field in zip(form.getlist("_heading"), form.getlist("_field"), strict=False)
        if field
    }
    return Upload(await file.read(), options, columns)


def _digest(changes: Iterable[Change]) -> str:
    """A hash of what would be stored, so that only what was previewed can be confirmed."""
    digest = hashlib.sha256()
    for change in changes:
        before, after = change.before, change.after
        digest.update(to_json([before and (before.id, before.version), after and after.data()]))
    return digest.hexdigest()


def _attachment(name: str, pieces: Iterable[bytes]) -> Response:
    headers = {**PRIVATE, "Content-Disposition": f'attachment; filename="{quote(name, safe="")}"'}
    return StreamingResponse(
        pieces, media_type=mimetypes.guess_type(name)[0] or "application/octet-stream", headers=headers
    )
