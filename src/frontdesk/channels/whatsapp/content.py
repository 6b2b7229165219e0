"""What a WhatsApp message says, whichever provider brought it."""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from frontdesk.channels import Attachment, Content, Payload, parse_json, plain_values


class _Text(Payload):
    body: str


class _File(Payload):
    id: str | None = None
    caption: str | None = None
    filename: str | None = None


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


class _Name(Payload):
    formatted_name: str | None = None


class _Phone(Payload):
    phone: str | None = None


class _Card(Payload):
    name: _Name | None = None
    phones: list[_Phone] | None = None

    def __str__(self) -> str:
        details = [
            self.name.formatted_name if self.name else None,
            *(each.phone for each in self.phones or ()),
        ]
        return ", ".join(filter(None, details))


class _Product(Payload):
    product_retailer_id: str
    quantity: str = "1"


class _Order(Payload):
    text: str | None = None
    product_items: list[_Product]


def content_of(message: dict[str, Any]) -> Content:
    """A message that cannot be read is still a message: the customer is told so."""
    referral = plain_values(message.get("referral"))
    type = str(message.get("type"))
    with suppress(ValidationError, ValueError):
        text, attachments, picked = _read(type, message.get(type))
        if text or attachments:
            return Content(text=text or "", attachments=tuple(attachments), picked=picked, referral=referral)
    return Content(attachments=(Attachment("unsupported"),), referral=referral)


def _read(type: str, body: object) -> tuple[str | None, list[Attachment], str | None]:
    match type:
        case "text":
            return _Text.model_validate(body).body, [], None
        case "image" | "video" | "audio" | "document":
            file = _File.model_validate(body or {})
            return file.caption, [Attachment(type, source=file.id, name=file.filename)], None
        case "sticker":
            return None, [Attachment("sticker")], None
        case "location":
            place = _Place.model_validate(body)
            name = ", ".join(filter(None, (place.name, place.address))) or None
            pin = Attachment("location", name=name, latitude=place.latitude, longitude=place.longitude)
            return None, [pin], None
        case "contacts" if isinstance(body, list):
            cards = map(_Card.model_validate, body)
            return None, [Attachment("contact", name=str(card) or None) for card in cards], None
        case "order":
            order = _Order.model_validate(body)
            items = ", ".join(f"{each.quantity} × {each.product_retailer_id}" for each in order.product_items)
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
