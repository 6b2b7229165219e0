"""Errors as pages, for people, and as JSON, for scripts."""

from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exception_handlers import http_exception_handler
from starlette.exceptions import HTTPException

from frontdesk.web.console.visit import Visit
from frontdesk.web.pages import render


async def show(request: Request, error: Exception) -> Response:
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
