"""Telegram, by webhook or long polling."""

import asyncio
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from html import escape
from typing import Any

from pydantic import SecretStr, field_validator
from yarl import URL

from frontdesk.channels import (
    DAY,
    BaseUrl,
    Channel,
    ChannelSettings,
    Clock,
    ConfigError,
    Download,
    DownloadError,
    Event,
    Http,
    Incoming,
    Outgoing,
    Pacer,
    Part,
    Polled,
    Rate,
    Reply,
    Secret,
    SendError,
    Style,
    advising,
    as_buttons,
    hosted_by,
    length,
    matches,
    render_markdown,
    split_text,
)
from frontdesk.channels.telegram.updates import KINDS, TAP, message_key, offset_after, read_updates

_LONG_POLL_SECONDS = 10
"""Inside the time that `Http.call` allows."""
_OFFSET_LASTS = DAY
"""After an idle week Telegram numbers updates from a random start, and an old offset could discard new ones."""
_TOAST_LENGTH = 100

_HTML = Style(
    bold="<b>{}</b>",
    italic="<i>{}</i>",
    strike="<s>{}</s>",
    code="<code>{}</code>",
    escape=partial(escape, quote=False),
)
_TEXT_LIMIT = 4096
_LABEL_LIMIT = 40
"""Telegram takes longer ones, but a phone cuts them off."""

WEBHOOK_IN_THE_WAY = (
    "The bot has a webhook, so Telegram refuses to be polled. Set webhook_secret to use a webhook. Or, if no "
    "other server needs it, remove it: open https://api.telegram.org/botTOKEN/deleteWebhook with your token."
)


class Telegram(Channel):
    class Settings(ChannelSettings):
        token: Secret
        webhook_secret: Secret | None = None
        """Without one, the channel polls."""
        base_url: BaseUrl = "https://api.telegram.org"

        @field_validator("webhook_secret")
        @classmethod
        def _telegram_takes_it(cls, secret: SecretStr | None) -> SecretStr | None:
            if secret and not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", secret.get_secret_value()):
                raise ValueError("Telegram takes up to 256 letters, digits, _ and -")
            return secret

    settings: Settings
    polls_alone = True
    keeps_files_seconds = 30 * DAY  # A file's id does not expire, but retrying has to end some time.

    def __init__(self, name: str, settings: Settings, http: Http, clock: Clock) -> None:
        super().__init__(name, settings, http, clock)
        self.polls = settings.webhook_secret is None
        # Telegram allows about 30 a second, and one a second to a chat after a short burst.
        self.pacer = Pacer(overall=Rate(1 / 24, burst=2), per_customer=Rate(1, burst=10))
        self._token = settings.token.get_secret_value()
        self._secret = settings.webhook_secret.get_secret_value() if settings.webhook_secret else None
        self._bot = self._token.rpartition(":")[0]
        self._root = URL(settings.base_url)
        self._has_polled = False

    async def check(self) -> str:
        with advising("Ask @BotFather for the bot's token, and set token."):
            bot, webhook = await self._call("getMe"), await self._call("getWebhookInfo")
        name = f"{bot['first_name']} (@{bot['username']})"
        if self.polls and webhook["url"]:
            raise ConfigError(WEBHOOK_IN_THE_WAY)
        if self.polls:
            return f"{name}, by polling"
        if not webhook["url"]:
            return (
                f"{name}, with no webhook yet: `frontdesk serve` sets it if site_url is an https:// address"
            )
        if webhook.get("pending_update_count") and (error := webhook.get("last_error_message")):
            raise ConfigError(
                f"Telegram cannot deliver to {webhook['url']}: {error}. Check that the server answers there."
            )
        return f"{name}, delivering to {webhook['url']}"

    async def register(self, url: str) -> None:
        if not url.startswith("https://"):
            raise SendError(
                "permanent", "Set site_url to an https:// address, or omit webhook_secret to poll"
            )
        await self._call("setWebhook", url=url, secret_token=self._secret, allowed_updates=KINDS)

    def verify(self, headers: Mapping[str, str], body: bytes) -> bool:
        given = headers.get("x-telegram-bot-api-secret-token")
        return self._secret is not None and matches(given, self._secret)

    def parse(self, headers: Mapping[str, str], payload: Any) -> Iterable[Event]:
        return read_updates([payload], self._bot, self.clock.now())

    async def poll(self, cursor: Any) -> Polled:
        """An offset has Telegram discard what came before it, so only a stored one is ever sent."""
        usable = cursor and cursor.get("bot") == self._bot and self.clock.now() - cursor["at"] < _OFFSET_LASTS
        updates = await self._call(
            "getUpdates",
            offset=cursor["offset"] if usable else 0,
            timeout=_LONG_POLL_SECONDS if self._has_polled else 0,
            allowed_updates=KINDS,
        )
        waited, self._has_polled, now = self._has_polled, True, self.clock.now()
        if (offset := offset_after(updates)) is None:
            return Polled((), cursor, wait=0.1 if waited else 0)  # A proxy might never hold a poll open.
        events = list(read_updates(updates, self._bot, now))
        return Polled(events, {"bot": self._bot, "offset": offset, "at": now})

    async def acknowledge(self, events: Sequence[Event]) -> None:
        """A tapped button spins until it is answered. The tap leaves no trace in the chat, so its label is shown."""
        answers = [
            self._call(
                "answerCallbackQuery",
                callback_query_id=event.id.removeprefix(TAP),
                text="" if event.content.text == event.content.picked else event.content.text[:_TOAST_LENGTH],
            )
            for event in events
            if isinstance(event, Incoming) and event.id.startswith(TAP)
        ]
        await asyncio.gather(*answers, return_exceptions=True)

    def render(self, message: Outgoing) -> list[Part]:
        return render(message)

    async def send(self, address: str, part: Part, key: str) -> str:
        match await self._call("sendMessage", chat_id=int(address), **part):
            case {"message_id": int(id)}:
                return message_key(self._bot, int(address), id)
        raise SendError("unknown", "Telegram's answer names no message")

    async def show_typing(self, address: str, message_id: str | None) -> None:
        if self.pacer.has_spare(self.clock.now()):
            await self._call("sendChatAction", chat_id=int(address), action="typing")

    async def download(self, source: str) -> Download:
        """`source` is the file's id and type. Its address holds the token, so that is never stored."""
        file_id, _, content_type = source.partition(" ")
        match await self._call("getFile", file_id=file_id):
            case {"file_path": str(path)}:
                address = self._root / "file" / f"bot{self._token}" / path.lstrip("/")
                file = await self.http.download(
                    str(address), lambda url: hosted_by(url, self._root, ()), renewable=True
                )
                return Download(file.content, content_type or file.content_type)
        raise DownloadError("Telegram gave no address for the file")

    async def _call(self, method: str, **parameters: object) -> Any:
        reply = await self.http.call("POST", self._root / f"bot{self._token}" / method, parameters)
        if reply.body.get("ok") is True:
            return reply.body.get("result")
        raise send_error(reply, self._token)


def render(message: Outgoing) -> list[Part]:
    listed, buttons = as_buttons(message.choices, most=30, label_length=_LABEL_LIMIT, id_bytes=64)
    html = render_markdown(message.markdown, _HTML) + _HTML.escape(listed)
    parts: list[Part]
    if length(html) <= _TEXT_LIMIT:
        parts = [{"text": html.strip(), "parse_mode": "HTML"}]
    else:  # A cut could part a tag from its end, which Telegram refuses, so a long reply goes as plain text.
        pieces = split_text(render_markdown(message.markdown) + listed, _TEXT_LIMIT)
        parts = [{"text": piece} for piece in pieces]
    if buttons:
        rows = [[{"text": each.label, "callback_data": each.id}] for each in buttons]
        parts[-1]["reply_markup"] = {"inline_keyboard": rows}
    # A preview would have Telegram open private links.
    return [part | {"link_preview_options": {"is_disabled": True}} for part in parts]


def send_error(reply: Reply, token: str) -> SendError:
    description = str(reply.body.get("description")).replace(token, "TOKEN")[:200]
    message = f"Telegram error {reply.status}: {description}"
    match reply.body.get("error_code"), reply.body.get("parameters"):
        case _, {"retry_after": int(seconds) | float(seconds)}:
            return SendError("retry", message, seconds)
        case 401 | 404, _:  # A token of the wrong shape gets 404.
            return SendError("fault", f"{message}: the bot's token is wrong or was revoked")
        case 409, _ if "webhook" in description.lower():
            return SendError("fault", WEBHOOK_IN_THE_WAY)
        case 409, _:
            return SendError("retry", "Another program is polling this bot. Stop it, or make a second bot.")
        case int(code), _ if code == 429 or code >= 500:
            return SendError("retry", message, reply.retry_after)
        case 400, _ if "temporarily unavailable" in description:  # Telegram says this of a file.
            return SendError("retry", message)
        case int(), _:  # Such as 403, when this one customer has blocked the bot.
            return SendError("permanent", message)
    return reply.unexplained()
