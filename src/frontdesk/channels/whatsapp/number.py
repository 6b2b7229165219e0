"""A WhatsApp business number: what is the same through Meta and through Kapso."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated

from pydantic import Field
from yarl import URL

from frontdesk.channels import (
    DAY,
    Channel,
    ChannelSettings,
    Choice,
    Clock,
    DownloadError,
    FilledTemplate,
    Http,
    Outgoing,
    Pacer,
    Part,
    Rate,
    Reply,
    SendError,
    Style,
    Template,
    length,
    like,
    numbered,
    render_markdown,
    split_text,
)
from frontdesk.channels.whatsapp.errors import is_missing, send_error
from frontdesk.channels.whatsapp.webhook import addressed_to

# Meta allows a burst of 45. The rest is kept for safety texts.
_PER_CUSTOMER = Rate(interval=6, burst=40)

_STYLE = Style(bold="*{}*", italic="_{}_", strike="~{}~", code="`{}`", in_text=True)
_TEXT_LIMIT = 4096
_BODY_LIMIT = 1024
_BUTTON_LIMIT = 20
_ROW_LIMIT = 24


class NumberSettings(ChannelSettings):
    phone_number_id: Annotated[
        str, like(r"\d+", "Meta's id for the number, which is all digits, not the number itself")
    ]
    base_url: str
    messages_per_second: Annotated[int, Field(ge=1)] = 80
    """Meta's limit for the number: 20 if it is shared with the business app, up to 1000 once upgraded."""
    templates: tuple[Template, ...] = ()


class Number(Channel):
    window_seconds = DAY
    keeps_files_seconds = 7 * DAY
    correlates = True
    overtaking_seconds = 3
    settings: NumberSettings

    def __init__(self, name: str, settings: NumberSettings, http: Http, clock: Clock) -> None:
        super().__init__(name, settings, http, clock)
        self.templates = settings.templates
        # Two bursts and a second at the steady rate come to under 95% of the limit.
        limit = settings.messages_per_second
        self.pacer = Pacer(
            overall=Rate(1 / (0.8 * limit), max(1, int(0.07 * limit))), per_customer=_PER_CUSTOMER
        )

    def credentials(self) -> Mapping[str, str]:
        raise NotImplementedError

    def error(self, reply: Reply) -> SendError:
        """What a reply that is not a success means."""
        return send_error(reply)

    def name_in(self, profile: Reply) -> str:
        """The number and its business, from the provider's description of it."""
        match profile.status, profile.body:
            case 200, {"display_phone_number": str(number)}:
                return f"{profile.body.get('verified_name', '')} {number}".strip()
        raise self.error(profile)

    def render(self, message: Outgoing) -> list[Part]:
        return render(message)

    async def send(self, address: str, part: Part, key: str) -> str:
        reply = await self._post({**addressed_to(address), **part, "biz_opaque_callback_data": key})
        match reply.status, reply.body:
            case 200, {"messages": [{"id": str(id)}, *_]}:
                return id
        raise self.error(reply)

    async def show_typing(self, address: str, message_id: str | None) -> None:
        """It also marks the message as read."""
        if message_id and self.pacer.has_spare(self.clock.now()):
            await self._post(
                {"status": "read", "message_id": message_id, "typing_indicator": {"type": "text"}}
            )

    async def call(self, method: str, url: URL, body: object = None) -> Reply:
        return await self.http.call(method, url, body, self.credentials())

    async def look_up_media(self, media_id: str, field: str) -> str:
        """An address for a file, good for a few minutes."""
        if not media_id.replace("_", "").replace("-", "").isalnum():
            raise DownloadError("The file has no id")
        url = URL(self.settings.base_url) / media_id % {"phone_number_id": self.settings.phone_number_id}
        reply = await self.call("GET", url)
        if reply.status == 200 and isinstance(address := reply.body.get(field), str):
            return address
        if is_missing(reply):
            raise DownloadError("WhatsApp no longer has the file")
        raise self.error(reply)

    @cached_property
    def messages_url(self) -> URL:
        return URL(self.settings.base_url) / self.settings.phone_number_id / "messages"

    async def _post(self, body: Part) -> Reply:
        return await self.call("POST", self.messages_url, {"messaging_product": "whatsapp", **body})


def render(message: Outgoing) -> list[Part]:
    """Each message is billed, so a reply is one message unless it is over the limit."""
    if message.template:
        return [{"type": "template", "template": _template(message.template)}]
    text, choices = render_markdown(message.markdown, _STYLE), message.choices
    if choices and 0 < length(text) <= _BODY_LIMIT and (action := _action(choices, message.choose)):
        type = "button" if "buttons" in action else "list"
        interactive = {"type": type, "body": {"text": text}, "action": action}
        return [{"type": "interactive", "interactive": interactive}]
    pieces = split_text(f"{text}\n\n{numbered(choices)}".strip(), _TEXT_LIMIT)
    # A preview would have Meta open private links.
    return [{"type": "text", "text": {"body": piece, "preview_url": False}} for piece in pieces]


def _action(choices: Sequence[Choice], choose: str) -> Part | None:
    """Buttons if the choices fit them, else a list if they fit that."""
    distinct_labels = len({choice.label for choice in choices}) == len(choices)
    if distinct_labels and _fit(choices, most=3, label=_BUTTON_LIMIT, id=256):
        return {"buttons": [{"type": "reply", "reply": {"id": c.id, "title": c.label}} for c in choices]}
    if _fit(choices, most=10, label=72, id=200):
        return {"button": _cut(choose, _BUTTON_LIMIT), "sections": [{"rows": list(map(_row, choices))}]}
    return None


def _fit(choices: Sequence[Choice], *, most: int, label: int, id: int) -> bool:
    return len({choice.id for choice in choices}) == len(choices) <= most and all(
        choice.label.strip() and length(choice.label) <= label and length(choice.id) <= id
        for choice in choices
    )


def _row(choice: Choice) -> Part:
    title = _cut(choice.label, _ROW_LIMIT)
    return {"id": choice.id, "title": title} | (
        {} if title == choice.label else {"description": choice.label}
    )


def _cut(text: str, limit: int) -> str:
    return text if length(text) <= limit else f"{split_text(text, limit - 1)[0]}…"


def _template(template: FilledTemplate) -> Part:
    parameters = [
        {"type": "text", "text": value} | ({} if blank.isdecimal() else {"parameter_name": blank})
        for blank, value in template.values.items()
    ]
    body = {"components": [{"type": "body", "parameters": parameters}]} if parameters else {}
    return {"name": template.name, "language": {"code": template.language}, **body}
