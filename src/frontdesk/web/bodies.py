"""Request bodies, within a size."""

from fastapi import HTTPException, Request
from starlette.types import Message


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
