"""What a WhatsApp message says, whichever provider brought it."""

from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pydantic import ValidationError

from frontdesk.channels import (
    Attachment,
    Content,
    Payload,
    about,
    each,
    kind_of_file,
    listed,
    parse_json,
    plain_values,
)

_NOT_AVAILABLE_YET = 131060
# Each comes as a message's type, or as the type inside an `unsupported` or `interactive` one.
_NOTICES = {"request_welcome", "call_permission_reply", "keep_in_chat", "pin", "poll_update", "reaction"}


class _Text(Payload):
    body: str


class _File(Payload):
    id: str | None = None
    caption: str | None = None
    filename: str | None = None
    mime_type: str | None = None


class _Place(Payload):
    latitude: float
    longitude: float
    name: str | None = None
    address: str | None = None


class _Row(Payload):
    id: str
    title: str
    description: str | None = None

    @property
    def label(self) -> str:
        """A label too long for a list's title is whole in its description."""
        cut = self.title.endswith("…") and (self.description or "").startswith(self.title[:-1])
        return self.description or "" if cut else self.title


class _FlowReply(Payload):
    response_json: str


class _Interactive(Payload):
    button_reply: _Row | None = None
    list_reply: _Row | None = None
    nfm_reply: _FlowReply | None = None


class _TemplateButton(Payload):
    text: str
    payload: str | None = None


class _Card(Payload):
    name: Any = None
    org: Any = None
    phones: Any = None
    emails: Any = None
    addresses: Any = None
    urls: Any = None

    def __str__(self) -> str:
        details = (
            *_values([self.name], "formatted_name"),
            *_values([self.org], "title", "company"),
            *_values(self.phones, "phone"),
            *_values(self.emails, "email"),
            *_values(self.addresses, "street", "city", "state", "zip", "country"),
            *_values(self.urls, "url"),
        )
        return listed(*details) or ""


class _Product(Payload):
    product_retailer_id: str
    quantity: Decimal = Decimal(1)
    item_price: Decimal | None = None
    currency: str | None = None

    def __str__(self) -> str:
        price = listed("at", str(self.item_price), self.currency, "each", between=" ")
        return f"{self.quantity} × {self.product_retailer_id}" + (
            "" if self.item_price is None else f" {price}"
        )


class _Order(Payload):
    text: str | None = None
    product_items: list[_Product]


class _Context(Payload):
    referred_product: _Product | None = None


class Error(Payload):
    code: int


def content_of(message: dict[str, Any]) -> Content:
    """A message that cannot be read is still a message: the customer is told so."""
    content = Content(about=_about(message), referral=plain_values(message.get("referral")))
    type = str(message.get("type"))
    with suppress(ValidationError, ValueError):
        text, attachments, picked = _read(type, message.get(type))
        if text or attachments:
            return replace(content, text=text or "", attachments=tuple(attachments), picked=picked)
    to_come = any(error.code == _NOT_AVAILABLE_YET for error in each(Error, message.get("errors")))
    return replace(content, attachments=(Attachment("unsupported"),), placeholder=to_come)


def is_notice(message: dict[str, Any]) -> bool:
    """Whether WhatsApp only reports something, such as that the chat was opened or a message pinned."""
    type = str(message.get("type"))
    return not _NOTICES.isdisjoint([type, *_values([message.get(type)], "type")])


def _about(message: dict[str, Any]) -> str | None:
    context = next(each(_Context, [message.get("context") or {}]), _Context())
    return about(
        product=context.referred_product.product_retailer_id if context.referred_product else None,
        ad=listed(*_values([message.get("referral")], "headline", "body"), between=": "),
    )


def _values(tables: object, *keys: str) -> list[str]:
    """What a list of objects has under some keys. A part that is oddly shaped costs only itself."""
    plain = (plain_values(table) or {} for table in (tables if isinstance(tables, list) else ()))
    return [table[key] for table in plain for key in keys if key in table]


def _read(type: str, body: object) -> tuple[str | None, list[Attachment], str | None]:
    match type:
        case "text":
            return _Text.model_validate(body).body, [], None
        case "image" | "video" | "audio" | "document":
            file = _File.model_validate(body or {})
            kind = kind_of_file(file.mime_type, file.filename) if type == "document" else type
            return file.caption, [Attachment(kind, source=file.id, name=file.filename)], None
        case "sticker":
            return None, [Attachment("sticker")], None
        case "location":
            place = _Place.model_validate(body)
            name = listed(place.name, place.address)
            pin = Attachment("location", name=name, latitude=place.latitude, longitude=place.longitude)
            return None, [pin], None
        case "contacts" if isinstance(body, list):
            cards = map(_Card.model_validate, body)
            return None, [Attachment("contact", name=str(card) or None) for card in cards], None
        case "order":
            order = _Order.model_validate(body)
            items = ", ".join(map(str, order.product_items))
            return order.text, [Attachment("order", name=items)], None
        case "button":
            button = _TemplateButton.model_validate(body)
            # With no payload of its own it is just its words, which may be "Stop".
            return button.text, [], button.payload if button.payload != button.text else None
        case "interactive":
            reply = _Interactive.model_validate(body)
            if row := reply.button_reply or reply.list_reply:
                return row.label, [], row.id
            if reply.nfm_reply:
                return _form_answers(reply.nfm_reply), [], None
    return None, [], None


def _form_answers(reply: _FlowReply) -> str:
    answers = parse_json(reply.response_json)
    named = answers.items() if isinstance(answers, dict) else ()
    return "\n".join(f"{name}: {value}" for name, value in named if name != "flow_token")
