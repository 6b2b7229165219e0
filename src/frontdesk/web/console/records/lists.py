"""Many records: the list, the counts, the possible duplicates and the map."""

from fastapi import APIRouter, Response
from yarl import URL

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.records import Query
from frontdesk.engine.records import queue_geocoding
from frontdesk.store import browsing, records
from frontdesk.web.console.records import duplicates
from frontdesk.web.console.records.section import Opened, narrowed
from frontdesk.web.console.visit import found
from frontdesk.web.pages import PRIVATE

_PAGE_SIZE = 25

router = APIRouter()

_UNLOCATED_A_PAGE = 20
_MOST_COUNTED = 1000
_LOOK_UPS_AT_ONCE = 200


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


@router.get("/map")
async def show_map(section: Opened) -> Response:
    desk, paging = section.visit.desk, section.visit.paging(_UNLOCATED_A_PAGE)
    narrowing, maps = await narrowed(section), desk.config.maps
    unlocated = narrowing.where(found(section.view.map).unlocated)
    rows = await desk.store.read(browsing.page, unlocated, section.view.order, paging.limit, paging.offset)
    response = await section.render(
        "map.html",
        narrowing=narrowing,
        listing=paging.of(rows),
        total=await desk.store.read(browsing.count, unlocated, _MOST_COUNTED),
        most=_MOST_COUNTED,
        maps=maps,
    )
    if maps.tiles:  # Leaflet cancels a tile by giving it a `data:` image.
        policy = response.headers["content-security-policy"]
        allowed = f"img-src {URL(maps.tiles).origin()} data:"
        response.headers["content-security-policy"] = policy.replace("img-src", allowed)
    return response


@router.get("/points")
async def list_points(section: Opened) -> Response:
    """A line of `LATITUDE,LONGITUDE,TONE,ID` for each."""
    index, selection = found(section.view.map).point, (await narrowed(section)).selection
    lines = await section.visit.desk.store.read(browsing.points, selection, index)
    return Response(lines, media_type="text/plain", headers=PRIVATE)


@router.get("/id/{record_id}/card")
async def show_card(section: Opened, record_id: str) -> Response:
    """What a marker opens."""
    return await section.render("card.html", record=await section.record(record_id))


@router.post("/geocode")
async def geocode(section: Opened) -> Response:
    """Look up the addresses of records that were made before a geocoder was configured."""
    visit, map = section.visit, found(section.view.map)
    if section.deployment.geocoder is None:
        raise FrontdeskError("No geocoder is configured.")
    unlocated = await visit.desk.store.read(
        records.find, section.scope, Query(section.view.type, map.unlocated)
    )
    waiting = [each for each in unlocated if map.to_look_up(each)]
    some = waiting[:_LOOK_UPS_AT_ONCE]
    await visit.act(
        lambda tx: queue_geocoding(tx, section.deployment, some),
        "had addresses looked up for",
        section.view.title,
        f"{section.path}/map",
    )
    return visit.done(f"Addresses being looked up: {len(some):,} of {len(waiting):,}.")
