"""The console's pages. To add one, write a module with a `router` and `entries(visit)`, and list it here."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from starlette.exceptions import HTTPException

from frontdesk.core.errors import FrontdeskError
from frontdesk.web.console import (
    access,
    actions,
    conversation,
    events,
    formats,
    inbox,
    knowledge,
    media,
    overview,
    records,
    settings,
)
from frontdesk.web.console.visit import Visit
from frontdesk.web.pages import render, templates

PAGES = (inbox, overview, knowledge, records, settings, access)
"""In the order of the navigation."""


def install(app: FastAPI) -> None:
    templates.filters.update(formats.FILTERS)
    templates.globals["zip"] = zip
    app.state.console_pages = PAGES
    for module in (*PAGES, conversation, actions, events, media):
        app.include_router(module.router)
    records.mount_leaflet(app)
    app.add_exception_handler(HTTPException, _show_error)
    app.add_exception_handler(FrontdeskError, _show_error)


async def _show_error(request: Request, error: Exception) -> Response:
    """An error is a page for people, and JSON for scripts."""
    if not isinstance(error, HTTPException):
        if not hasattr(request.state, "visit"):  # Only someone signed in is told our reasons.
            raise error
        error = HTTPException(422, str(error))
    status = error.status_code
    if status < 400 or "text/html" not in request.headers.get("accept", ""):
        return await http_exception_handler(request, error)
    heading = "That was not done" if status == 422 else HTTPStatus(status).phrase.capitalize()
    visit: Visit | None = getattr(request.state, "visit", None)
    if visit:
        return await visit.render("error.html", status=status, heading=heading, reason=error.detail)
    return render("accounts/error.html", status=status, language="en", heading=heading, reason=error.detail)
