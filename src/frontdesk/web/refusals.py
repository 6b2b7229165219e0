"""Refusing a request: its body is too large, or the server cannot serve it now."""

import structlog
from fastapi import HTTPException, Request, Response
from fastapi.responses import JSONResponse
from starlette.types import Message

log = structlog.get_logger()


def refused(error: HTTPException) -> Response:
    """What FastAPI would answer, for middleware."""
    return JSONResponse({"detail": error.detail}, error.status_code, error.headers)


def unavailable(why: str) -> Response:
    return refused(HTTPException(503, f"{why} Try again shortly.", {"Retry-After": "5"}))


async def store_failed(_: object, error: Exception) -> Response:
    log.error("store_unavailable", error=str(error))
    return unavailable("The database is not available.")


def capped(request: Request, limit: int) -> Request:
    """The request, with a body that raises 413 at `limit` bytes, whether or not its length was declared."""
    too_large = HTTPException(413, f"The body is over {limit / 2**20:g} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise HTTPException(400, "The body was cut short.")
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return Request(request.scope, receive)
