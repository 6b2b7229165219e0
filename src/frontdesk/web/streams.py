"""Server-sent events."""

from collections.abc import AsyncIterator

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from frontdesk.web.pages import PRIVATE

KEEP_ALIVE_SECONDS = 15


def event(name: str, data: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), to_json(data))


def streamed(events: AsyncIterator[bytes]) -> Response:
    unbuffered = {**PRIVATE, "X-Accel-Buffering": "no"}  # nginx would hold them back.
    return StreamingResponse(events, media_type="text/event-stream", headers=unbuffered)
