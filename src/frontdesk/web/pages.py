"""What every page shares: headers, templates, photos and server-sent events."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, StreamingResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic_core import to_json

from frontdesk.engine.desk import Desk
from frontdesk.store import images
from frontdesk.store.media import Media

PRIVATE = {
    "Cache-Control": "no-store",
    # Nothing for other sites. With "no-referrer", our own forms would not say where they come from either.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex, nofollow",
}
_POLICY = "default-src 'self'; img-src 'self' blob:; object-src 'none'; base-uri 'none'; form-action 'self'"

templates = Environment(
    loader=PackageLoader("frontdesk.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)

KEEP_ALIVE_SECONDS = 15


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


DeskOf = Annotated[Desk, Depends(_desk)]


def render(
    template: str, *, status: int = 200, embedded_by: Sequence[str] = (), **values: object
) -> Response:
    policy = " ".join([f"{_POLICY}; frame-ancestors 'self'", *embedded_by])
    return HTMLResponse(
        templates.get_template(template).render(values),
        status,
        {**PRIVATE, "Content-Security-Policy": policy},
    )


async def photo(desk: Desk, file: Media | None, side: int = images.LARGEST_SIDE) -> Response:
    """A stored photo, without its metadata. The caller has checked who may see it."""
    if file:
        with suppress(OSError):  # It is not a picture, or its copy was never made or has been removed.
            content = await images.as_plain_jpeg(desk.store.data_dir, file.id, side)
            return Response(content, media_type="image/jpeg", headers=PRIVATE)
    raise HTTPException(404, "There is no such photo.")


def event(name: str, data: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), to_json(data))


def streamed(events: AsyncIterator[bytes]) -> Response:
    unbuffered = {**PRIVATE, "X-Accel-Buffering": "no"}  # nginx would buffer the events.
    return StreamingResponse(events, media_type="text/event-stream", headers=unbuffered)
