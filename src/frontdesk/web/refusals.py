"""Answers to requests that cannot be served."""

import structlog
from fastapi import HTTPException, Response
from fastapi.responses import JSONResponse

log = structlog.get_logger()


def refused(error: HTTPException) -> Response:
    """What FastAPI would answer, for middleware."""
    return JSONResponse({"detail": error.detail}, error.status_code, error.headers)


def unavailable(why: str) -> Response:
    return refused(HTTPException(503, f"{why} Try again shortly.", {"Retry-After": "5"}))


async def store_failed(_: object, error: Exception) -> Response:
    log.error("store_unavailable", error=str(error))
    return unavailable("The database is not available.")
