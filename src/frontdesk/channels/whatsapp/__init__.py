"""WhatsApp, through Meta's Cloud API."""

from collections.abc import Iterable, Mapping
from typing import Any

from yarl import URL

from frontdesk.channels import Download, DownloadError, Event, advising, hosted_by
from frontdesk.channels.meta import MEDIA_DOMAINS, MetaChannel, MetaSettings
from frontdesk.channels.whatsapp import setup
from frontdesk.channels.whatsapp.number import Number, NumberSettings
from frontdesk.channels.whatsapp.webhook import read_webhook


class WhatsApp(Number, MetaChannel):
    class Settings(MetaSettings, NumberSettings):
        pass

    settings: Settings

    def credentials(self) -> Mapping[str, str]:
        return {"Authorization": f"Bearer {self.settings.access_token.get_secret_value()}"}

    async def check(self) -> str:
        with advising(
            "Set access_token to a system user's token with whatsapp_business_messaging and "
            "whatsapp_business_management, and phone_number_id to the id (not the number) under "
            "WhatsApp > API Setup."
        ):
            profile = await self.call("GET", self.messages_url.parent % {"fields": setup.FIELDS})
            name = self.name_in(profile)
            notes = await setup.check(self, profile.body, self.settings.app_secret)
        return "\n".join([name, *notes])

    def parse(self, headers: Mapping[str, str], payload: Any) -> Iterable[Event]:
        return read_webhook(payload, self.settings.phone_number_id)

    async def download(self, source: str) -> Download:
        try:
            return await self._download(source)
        except DownloadError as error:
            if error.status != 404:
                raise
            return await self._download(source)  # The address had expired.

    async def _download(self, media_id: str) -> Download:
        def trusted(url: URL) -> bool:
            return hosted_by(url, self.messages_url, MEDIA_DOMAINS)

        address = await self.look_up_media(media_id, "url")
        return await self.http.download(address, trusted, lambda url: self.credentials(), renewable=True)
