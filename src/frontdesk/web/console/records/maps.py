"""The map, with the records that it cannot show beside it."""

from fastapi import APIRouter, Response
from yarl import URL

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.records import Query
from frontdesk.engine.records import queue_geocoding
from frontdesk.store import browsing, records
from frontdesk.web.console.records.section import Opened, narrowed
from frontdesk.web.console.visit import found
from frontdesk.web.pages import PRIVATE

_PAGE_SIZE = 20
_MOST_COUNTED = 1000
_LOOK_UPS_AT_ONCE = 200

router = APIRouter()


@router.get("/map")
async def show_map(section: Opened) -> Response:
    desk, paging = section.visit.desk, section.visit.paging(_PAGE_SIZE)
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
    """For records that came before the geocoder did."""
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
