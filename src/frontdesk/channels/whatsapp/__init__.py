"""WhatsApp through Meta's Cloud API, and the checks of its set-up that `frontdesk doctor` makes."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import SecretStr
from yarl import URL

from frontdesk.channels import (
    ConfigError,
    Download,
    DownloadError,
    Event,
    Payload,
    Reply,
    advising,
    each,
    hosted_by,
)
from frontdesk.channels.meta import MEDIA_DOMAINS, MetaChannel, MetaSettings
from frontdesk.channels.whatsapp.number import Number, NumberSettings
from frontdesk.channels.whatsapp.webhook import OBJECT, read_webhook

_PROFILE_FIELDS = "display_phone_number,verified_name,status,platform_type,health_status"
_ABOUT_CALLS = range(138000, 139000)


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
            profile = await self.call("GET", self.messages_url.parent % {"fields": _PROFILE_FIELDS})
            name = self.name_in(profile)
            notes = await _check_setup(self, profile.body, self.settings.app_secret)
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


class _Error(Payload):
    error_code: int = 0
    error_description: str = ""
    possible_solution: str = ""


class _Entity(Payload):
    """The number, its account, its business or our app. Each can stop messages."""

    entity_type: str
    id: str
    can_send_message: str = "AVAILABLE"
    errors: Any = None
    additional_info: list[str] | None = None

    def __str__(self) -> str:
        errors = (one for one in each(_Error, self.errors) if one.error_code not in _ABOUT_CALLS)
        reasons = [f"{one.error_description} {one.possible_solution}".strip() for one in errors]
        state = f"Meta has {self.can_send_message.lower()} sending for {self.entity_type} {self.id}."
        return " ".join([state, *reasons, *(self.additional_info or ())])


class _Named(Payload):
    id: str = ""
    name: str = ""


class _SubscribedApp(Payload):
    whatsapp_business_api_data: _Named


class _Webhook(Payload):
    object: str
    active: bool = True
    fields: Any = None


async def _check_setup(number: Number, profile: dict[str, Any], app_secret: SecretStr) -> list[str]:
    """Returns what is worth knowing, or raises a `ConfigError` that names every missing step."""
    entities = list(each(_Entity, (profile.get("health_status") or {}).get("entities")))
    ids = {entity.entity_type: entity.id for entity in entities}
    missing = list(_registration(profile, number.settings.phone_number_id))
    missing += [str(entity) for entity in entities if entity.can_send_message == "BLOCKED"]
    notes = [str(entity) for entity in entities if entity.can_send_message == "LIMITED"]
    if (account := ids.get("WABA")) and (app := ids.get("APP")):
        root = URL(number.settings.base_url)
        apps = await number.call("GET", root / account / "subscribed_apps")
        missing += _subscription(apps, account, app, number)
        # Only the app's own token, which is its id and secret, may read its webhooks.
        as_the_app = {"Authorization": f"Bearer {app}|{app_secret.get_secret_value()}"}
        webhooks = await number.http.call("GET", root / app / "subscriptions", headers=as_the_app)
        missing += _webhook(webhooks, app, number)
    else:
        notes.append("Meta did not name the account and the app, so their subscriptions were not checked.")
    if missing:
        raise ConfigError("\n".join(missing))
    return [*notes, "Check for yourself that the app is in Live mode."]


def _registration(profile: dict[str, Any], phone_number_id: str) -> Iterator[str]:
    if profile.get("status") == "PENDING" or profile.get("platform_type") == "NOT_APPLICABLE":
        yield f"The number is not registered. Register it with POST /{phone_number_id}/register."


def _subscription(reply: Reply, account: str, app: str, number: Number) -> Iterator[str]:
    if _is_refused(reply, number):
        yield f"access_token may not read account {account}. Give it whatsapp_business_management."
    elif all(
        one.whatsapp_business_api_data.id != app for one in each(_SubscribedApp, reply.body.get("data"))
    ):
        yield f"The app gets no messages from the account. Subscribe it with POST /{account}/subscribed_apps."


def _webhook(reply: Reply, app: str, number: Number) -> Iterator[str]:
    active = [one for one in each(_Webhook, reply.body.get("data")) if one.object == OBJECT and one.active]
    if _is_refused(reply, number):
        yield f"Meta refused app_secret for app {app}. Copy it from App settings > Basic."
    elif all(field.name != "messages" for one in active for field in each(_Named, one.fields)):
        yield "The app has no webhook for the field `messages`. Add it under WhatsApp > Configuration."


def _is_refused(reply: Reply, number: Number) -> bool:
    """Raises if Meta is only having trouble, which says nothing about the set-up."""
    if reply.status != 200 and (error := number.error(reply)).kind in ("retry", "unknown"):
        raise error
    return reply.status != 200
