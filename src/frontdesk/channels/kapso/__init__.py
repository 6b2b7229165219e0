"""WhatsApp, through Kapso."""

from collections.abc import Iterable, Mapping
from typing import Any

from yarl import URL

from frontdesk.channels import (
    BaseUrl,
    Download,
    DownloadError,
    Event,
    Polled,
    Reply,
    Secret,
    SendError,
    advising,
    hosted_by,
    matches,
    signature,
)
from frontdesk.channels.kapso.errors import send_error, words_of
from frontdesk.channels.kapso.listing import catch_up
from frontdesk.channels.kapso.webhook import read_webhook
from frontdesk.channels.whatsapp.number import Number, NumberSettings

# Kapso's addresses for files redirect to its storage.
_MEDIA_DOMAINS = ("kapso.ai", "r2.cloudflarestorage.com", "s3.amazonaws.com")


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
        return send_error(reply, self.settings.api_key.get_secret_value())

    async def check(self) -> str:
        with advising(
            "Set api_key to the Kapso project's key, and phone_number_id to the id of one of its numbers."
        ):
            profile = await self.call("GET", self.messages_url.parent)
            if profile.status == 403 and "sandbox" in words_of(profile).lower():  # It describes no number.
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
                if error.passing or not media_id:
                    raise
        return await self._download(await self.look_up_media(media_id, "download_url"), renewable=True)

    async def _download(self, address: str, *, renewable: bool = False) -> Download:
        return await self.http.download(
            address, lambda url: hosted_by(url, self.messages_url, _MEDIA_DOMAINS), renewable=renewable
        )
