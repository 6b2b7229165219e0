"""WhatsApp, through Kapso."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel
from yarl import URL

from frontdesk.channels import (
    MINUTE,
    BaseUrl,
    Download,
    DownloadError,
    Event,
    Payload,
    Polled,
    Reply,
    Secret,
    SendError,
    advising,
    each,
    hosted_by,
    matches,
    signature,
)
from frontdesk.channels.kapso.webhook import Message, read_message, read_webhook
from frontdesk.channels.meta import error_code
from frontdesk.channels.whatsapp.number import Number, NumberSettings

# Kapso's addresses for files redirect to its storage.
_MEDIA_DOMAINS = ("kapso.ai", "r2.cloudflarestorage.com", "s3.amazonaws.com")

_EVERY = MINUTE
_OVERLAP = 3 * MINUTE
"""For a message that is slow to be listed, and for a clock that differs from Kapso's."""
_MOST_PAGES = 20


class Kapso(Number):
    class Settings(NumberSettings):
        api_key: Secret
        webhook_secret: Secret
        base_url: BaseUrl = "https://api.kapso.ai/meta/whatsapp/v24.0"

    settings: Settings
    polls = True

    def credentials(self) -> Mapping[str, str]:
        return {"X-API-Key": self.settings.api_key.get_secret_value()}

    def error(self, reply: Reply) -> SendError:
        """Kapso's own refusals are `{"error": words, "code": name}`. It passes Meta's on in Meta's shape."""
        if error_code(reply)[0] is not None:
            return super().error(reply)
        api_key = self.settings.api_key.get_secret_value()
        words, code = words_of(reply).replace(api_key, "[key]")[:300], reply.body.get("code")
        name = f"Kapso error {reply.status}" + (f" ({code[:50]})" if isinstance(code, str) else "")
        message = f"{name}: {words}" if words else name
        match reply.status:
            case 409 if code in (None, "message_in_flight"):
                return SendError("retry", message, 1)
            case 409:  # Another app has the conversation.
                return SendError("permanent", message)
            case 422 if "24-hour window" in words:
                return SendError("closed", message)
            case 403 if "sandbox session" in words.lower():  # This one customer has not joined the sandbox.
                return SendError("permanent", message)
            case 402 | 423:  # The project is out of credit, or paused for review.
                return SendError("fault", message)
            case 404 if words:  # The number is no longer in the project.
                return SendError("fault", message)
        return SendError(reply.unexplained().kind, message, reply.retry_after)

    async def check(self) -> str:
        with advising(
            "Set api_key to the Kapso project's key, and phone_number_id to the id of one of its numbers."
        ):
            profile = await self.call("GET", self.messages_url.parent)
            if profile.status == 403 and "sandbox" in words_of(profile).lower():  # A sandbox has no profile.
                return "Kapso's sandbox, which writes only to phones that have an active session"
            return self.name_in(profile)

    def verify(self, headers: Mapping[str, str], body: bytes) -> bool:
        given = headers.get("x-webhook-signature", "").removeprefix("sha256=")
        return matches(given, signature(self.settings.webhook_secret, body))

    def parse(self, headers: Mapping[str, str], payload: Any) -> Iterable[Event]:
        return read_webhook(payload, headers.get("x-webhook-event"), self.settings.phone_number_id)

    async def poll(self, cursor: Any) -> Polled:
        return await catch_up(self._list, cursor, self.settings.phone_number_id, self.clock.now())

    async def _list(self, query: dict[str, str]) -> Reply:
        reply = await self.call("GET", self.messages_url % query)
        if reply.status != 200 or not isinstance(reply.body.get("data"), list):
            raise self.error(reply)
        return reply

    async def call(self, method: str, url: URL, body: object = None) -> Reply:
        """Every reply says how many of this minute's calls the plan has left."""
        asked_at = self.clock.now()
        reply = await super().call(method, url, body)
        quota, left = (reply.headers.get(f"X-RateLimit-{name}", "") for name in ("Limit", "Remaining"))
        if quota.isdecimal() and left.isdecimal() and int(quota):
            self.pacer.note_quota(int(quota), int(left), asked_at)
        return reply

    async def download(self, source: str) -> Download:
        """`source` is Meta's id for the file, and then the address of Kapso's copy if it gave one."""
        media_id, _, copy = source.partition(" ")
        if copy:
            try:
                return await self._download(copy)
            except DownloadError as error:
                if error.retryable or not media_id:
                    raise
        return await self._download(await self.look_up_media(media_id, "download_url"), renewable=True)

    async def _download(self, address: str, *, renewable: bool = False) -> Download:
        return await self.http.download(
            address, lambda url: hosted_by(url, self.messages_url, _MEDIA_DOMAINS), renewable=renewable
        )


def words_of(reply: Reply) -> str:
    match reply.body:
        case {"error": str(words)} | {"error": {"message": str(words)}}:
            return words
    return ""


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
    """Kapso gives up on a webhook within a minute, so its list of messages is read for any that were missed."""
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
