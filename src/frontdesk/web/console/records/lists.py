"""Many records: the list, the counts and the possible duplicates."""

from fastapi import APIRouter, Response

from frontdesk.store import browsing
from frontdesk.web.console.records import duplicates
from frontdesk.web.console.records.section import Opened, narrowed
from frontdesk.web.console.visit import found

_PAGE_SIZE = 25

router = APIRouter()


@router.get("")
async def list_records(section: Opened) -> Response:
    view, store, paging = section.view, section.visit.desk.store, section.visit.paging(_PAGE_SIZE)
    narrowing = await narrowed(section)
    rows = await store.read(browsing.page, narrowing.selection, view.order, paging.limit, paging.offset)
    return await section.render(
        "list.html",
        narrowing=narrowing,
        listing=paging.of(rows),
        alike=await store.read(duplicates.of, section.everything, view.duplicates, rows),
        summary=await view.summary(section.viewer) if view.summary else (),
    )


@router.get("/counts")
async def show_counts(section: Opened) -> Response:
    return await section.render("counts.html", groups=await found(section.view.counts)(section.viewer))


@router.get("/duplicates")
async def list_duplicates(section: Opened) -> Response:
    visit, rule = section.visit, found(section.view.duplicates)
    paging = visit.paging(_PAGE_SIZE)
    pairs, keys = await visit.desk.store.read(duplicates.page, section.everything, rule, paging)
    return await section.render("duplicates.html", pairs=pairs, listing=keys)


@router.post("/id/{record_id}/distinct")
async def dismiss_duplicate(section: Opened, record_id: str) -> Response:
    visit = section.visit
    found(section.view.duplicates)
    one, other = await section.record(record_id), await section.record(visit.field("other"))
    action, subject = f"ruled out {other.id} as a duplicate of", f"{one.kind()} {one.id}"
    await visit.act(
        lambda tx: duplicates.dismiss(tx, one, other), action, subject, section.staff_path_of(one)
    )
    return visit.done("They are no longer shown as duplicates.")
