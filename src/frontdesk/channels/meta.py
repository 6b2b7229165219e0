"""What Meta's channels share."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from frontdesk.channels.base import Channel, ChannelSettings, Secret
from frontdesk.channels.payloads import matches, signature
from frontdesk.core.clock import DAY

MEDIA_DOMAINS = ("fbcdn.net", "fbsbx.com")


class MetaSettings(ChannelSettings):
    app_secret: Secret
    verify_token: Secret
    access_token: Secret
    base_url: Annotated[str, Field(pattern="^https?://")] = "https://graph.facebook.com/v26.0"


class MetaChannel(Channel):
    window_seconds = DAY
    correlates = True
    settings: MetaSettings

    def handshake(self, query: Mapping[str, str]) -> str | None:
        ours = matches(query.get("hub.verify_token"), self.settings.verify_token.get_secret_value())
        return query.get("hub.challenge") if ours and query.get("hub.mode") == "subscribe" else None

    def verify(self, headers: Mapping[str, str], body: bytes) -> bool:
        return matches(
            headers.get("x-hub-signature-256"), f"sha256={signature(self.settings.app_secret, body)}"
        )
