"""The console's pages. To add one, write a module with a `router` and `entries(visit)`, and list it here."""

from fastapi import FastAPI
from starlette.exceptions import HTTPException

from frontdesk.core.errors import FrontdeskError
from frontdesk.web.console import (
    access,
    actions,
    conversation,
    errors,
    events,
    formats,
    inbox,
    knowledge,
    media,
    overview,
    records,
    settings,
    turns,
    widget,
)
from frontdesk.web.pages import templates

PAGES = (
    inbox,
    overview,
    knowledge,
    records,
    settings,
    widget,
    access,
)
"""In the order of the navigation."""


def install(app: FastAPI) -> None:
    templates.filters.update(formats.FILTERS)
    templates.globals["zip"] = zip
    app.state.console_pages = PAGES
    for module in (*PAGES, conversation, actions, turns, events, media):
        app.include_router(module.router)
    records.mount_leaflet(app)
    app.add_exception_handler(HTTPException, errors.show)
    app.add_exception_handler(FrontdeskError, errors.show)
