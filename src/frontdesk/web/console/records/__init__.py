"""The pages of every assistant's records, drawn from its views."""

from pathlib import Path

from fastapi import APIRouter, FastAPI
from fastapi.staticfiles import StaticFiles

from frontdesk.web.console.records import changing, detail, files, lists
from frontdesk.web.console.records.section import EVERYONES, OWN, sections
from frontdesk.web.console.visit import Entry, Visit

router = APIRouter()
for _area in (EVERYONES, OWN):
    for _module in (lists, files, changing, detail):
        router.include_router(_module.router, prefix=_area + "/{assistant}/{kind}")


def entries(visit: Visit) -> list[Entry]:
    return [
        Entry(each.name, each.path, each.view.icon, "Yours" if each.view.own else "Records")
        for each in sorted(sections(visit), key=lambda each: each.view.own)
    ]


def mount_leaflet(app: FastAPI) -> None:
    from xstatic.pkg import leaflet, leaflet_markercluster

    for name, package in (("leaflet", leaflet), ("markercluster", leaflet_markercluster)):
        app.mount(f"/static/{name}", StaticFiles(directory=Path(package.BASE_DIR)))
