"""What Meta's channels share."""

from collections.abc import Mapping

from frontdesk.channels import DAY, BaseUrl, Channel, ChannelSettings, Reply, Secret, matches, signature

MEDIA_DOMAINS = ("fbcdn.net", "fbsbx.com")


class MetaSettings(ChannelSettings):
    app_secret: Secret
    verify_token: Secret
    access_token: Secret
    base_url: BaseUrl = "https://graph.facebook.com/v26.0"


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


def entries(payload: object, about: str) -> object:
    """The entries of a webhook's body, if it is about this product."""
    return payload.get("entry") if isinstance(payload, dict) and payload.get("object") == about else None


def error_code(reply: Reply) -> tuple[int | None, int | None]:
    """The code and subcode of a Graph API error. Its message is no use: the one for a bad token repeats it."""
    match reply.body:
        case {"error": {"code": int(code), "error_subcode": int(subcode)}}:
            return code, subcode
        case {"error": {"code": int(code)}}:
            return code, None
    return None, None
