"""Facebook Messenger."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from yarl import URL

from frontdesk.channels import (
    DAY,
    ConfigError,
    Download,
    Event,
    Outgoing,
    Part,
    Reply,
    SendError,
    advising,
    as_buttons,
    hosted_by,
    render_markdown,
    split_text,
)
from frontdesk.channels.messenger.webhook import SOUND, read_webhook
from frontdesk.channels.meta import MEDIA_DOMAINS, MetaChannel, MetaSettings, error_code

_TEXT_LIMIT = 1999

_RETRY_CODES = {1, 2, 4, 17, 32, 613, 80006}
_FAULT_CODES = {(102, None), (190, None), (200, None), (368, None), (10, 1893063)}
_UNREACHABLE = (200, 1545041)


class Messenger(MetaChannel):
    class Settings(MetaSettings):
        page_id: str

    settings: Settings
    keeps_files_seconds = DAY  # Its links expire, and Meta does not say when.

    async def check(self) -> str:
        page_id = self.settings.page_id
        with advising("Generate a token for the Page in the app's Messenger settings, and set access_token."):
            reply = await self.http.call("GET", self._url("me"))
            if error_code(reply)[0] in (
                10,
                100,
            ):  # Reading the Page takes a permission that sending does not.
                return f"Page {page_id} (the token is valid, but may not read the Page's name)"
            if reply.status != 200 or "id" not in reply.body:
                raise _send_error(reply)
        name, id = str(reply.body.get("name")), reply.body["id"]
        if id != page_id:
            raise ConfigError(f"access_token is for {name} ({id}), not for page_id {page_id}. Change either.")
        return name

    def parse(self, headers: Mapping[str, str], payload: Any) -> Iterable[Event]:
        return read_webhook(payload, self.settings.page_id)

    def render(self, message: Outgoing) -> list[Part]:
        listed, buttons = as_buttons(message.choices, most=13, label_length=20, id_bytes=1000)
        text = render_markdown(message.markdown) + listed
        contents: list[dict[str, Any]] = [{"text": piece} for piece in split_text(text, _TEXT_LIMIT)]
        if buttons:
            contents[-1]["quick_replies"] = [
                {"content_type": "text", "title": each.label, "payload": each.id} for each in buttons
            ]
        messaging_type = "UPDATE" if message.proactive else "RESPONSE"
        return [{"messaging_type": messaging_type, "message": content} for content in contents]

    async def send(self, address: str, part: Part, key: str) -> str:
        reply = await self._post(address, {**part, "message": {**part["message"], "metadata": key}})
        if reply.status == 200 and "message_id" in reply.body:
            return str(reply.body["message_id"])
        raise _send_error(reply)

    async def show_typing(self, address: str, message_id: str | None) -> None:
        await self._post(address, {"sender_action": "typing_on"})

    async def download(self, source: str) -> Download:
        address = source.removeprefix(SOUND)
        file = await self.http.download(address, lambda url: hosted_by(url, self._send_url, MEDIA_DOMAINS))
        if source.startswith(
            SOUND
        ):  # Meta serves some voice notes as `video/mp4`, which no model listens to.
            return Download(file.content, file.content_type.replace("video/", "audio/"))
        return file

    async def _post(self, address: str, body: Part) -> Reply:
        return await self.http.call("POST", self._send_url, {"recipient": {"id": address}, **body})

    @cached_property
    def _send_url(self) -> URL:
        return self._url(self.settings.page_id, "messages")

    def _url(self, *path: str) -> URL:
        url = URL(self.settings.base_url).joinpath(*path)
        return url.with_query(access_token=self.settings.access_token.get_secret_value())


def _send_error(reply: Reply) -> SendError:
    code, subcode = error_code(reply)
    if code is None:
        return reply.unexplained()
    message = f"Messenger error {code}" + (f"/{subcode}" if subcode else "")
    if code in _RETRY_CODES:
        return SendError("retry", message, reply.retry_after)
    if (code, subcode) != _UNREACHABLE and {(code, None), (code, subcode)} & _FAULT_CODES:
        return SendError("fault", f"{message}: check the Page's access token and permissions")
    return SendError("permanent", message)
