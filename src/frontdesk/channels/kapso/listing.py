"""Kapso gives up on a webhook within a minute, so its list of messages is read for any that were missed."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel

from frontdesk.channels import MINUTE, Payload, Polled, Reply, each
from frontdesk.channels.kapso.webhook import Message, read_message

_EVERY = MINUTE
_OVERLAP = 3 * MINUTE
"""For a message that is slow to be listed, and for a clock that differs from Kapso's."""
_MOST_PAGES = 20


class _Cursor(BaseModel):
    number: str
    installed_at: int
    through: float
    """Everything listed before this time has been read."""
    page: str | None = None
    """Where a reading that was too long for one poll goes on."""
    begun_at: float | None = None


class _Cursors(Payload):
    after: str | None = None


class _Paging(Payload):
    cursors: _Cursors | None = None
    next: Any = True


async def catch_up(
    get: Callable[[dict[str, str]], Awaitable[Reply]], stored: Any, number: str, now: float
) -> Polled:
    cursor = _Cursor.model_validate(stored) if stored else None
    if cursor is None or cursor.number != number:
        return Polled((), _Cursor(number=number, installed_at=int(now), through=now).model_dump(), _EVERY)

    since = datetime.fromtimestamp(max(cursor.through - _OVERLAP, cursor.installed_at), UTC)
    query = {"since": f"{since:%Y-%m-%dT%H:%M:%SZ}", "limit": "100", "fields": "kapso(default)"}
    found, page = await _read_pages(get, query, cursor.page)
    # The list is newest first, and holds imported chats, whose own times are old.
    wanted = [
        one for one in reversed(found) if one.timestamp >= cursor.installed_at and not _is_raw(one, now)
    ]
    events = [event for one in sorted(wanted, key=lambda one: one.timestamp) for event in read_message(one)]
    begun_at = cursor.begun_at or now
    progress = (
        {"page": page, "begun_at": begun_at}
        if page
        else {"page": None, "begun_at": None, "through": begun_at}
    )
    return Polled(events, cursor.model_dump() | progress, _EVERY)


async def _read_pages(
    get: Callable[[dict[str, str]], Awaitable[Reply]], query: dict[str, str], page: str | None
) -> tuple[list[Message], str | None]:
    found: list[Message] = []
    for _ in range(_MOST_PAGES):
        reply = await get(query | {"after": page} if page else query)
        listed = reply.body["data"]
        found += each(Message, listed)
        paging = _Paging.model_validate(reply.body.get("paging") or {})
        after = paging.cursors.after if listed and paging.next and paging.cursors else None
        if after in (None, page):
            return found, None
        page = after
    return found, page


def _is_raw(message: Message, now: float) -> bool:
    """A new voice note's transcript may still be coming. The next poll will see it again."""
    return message.type == "audio" and not message.transcript and now - message.timestamp < MINUTE
