"""Kapso's own bodies: a message in Meta's shape, with Kapso's additions and its conversation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from frontdesk.channels import Event, Incoming, Payload, Sender, StaffEcho, each
from frontdesk.channels.whatsapp import webhook as meta
from frontdesk.channels.whatsapp.webhook import Item, Status, from_customer, from_staff, receipt, sender_of


class _Transcript(Payload):
    text: str | None = None


class _Additions(Payload):
    direction: str | None = None
    origin: str | None = None
    passive: bool | None = None
    """Another app has the conversation, and this is a copy."""
    status: str | None = None
    statuses: Any = None
    transcript: _Transcript | None = None
    media_url: str | None = None
    phone_number: str | None = None
    contact_name: str | None = None


class Message(Item):
    kapso: _Additions = _Additions()

    @property
    def transcript(self) -> str:
        heard = self.kapso.transcript if self.type == "audio" else None
        return (heard.text or "").strip() if heard else ""


class _Conversation(Payload):
    phone_number: str | None = None
    phone_number_id: str | None = None
    business_scoped_user_id: str | None = None
    contact_name: str | None = None
    kapso: _Additions | None = None


_UNKNOWN = _Conversation()


class _Body(Payload):
    message: Message | None = None
    conversation: _Conversation | None = None
    phone_number_id: str | None = None


def read_webhook(payload: Any, event: str | None, phone_number_id: str) -> Iterator[Event]:
    """`event` is the header that names it. A body may be one message, a batch, or Meta's own."""
    if not isinstance(payload, dict):
        return
    if payload.get("object") == meta.OBJECT:
        yield from meta.read_webhook(payload, phone_number_id)
        return
    event = event or payload.get("event") or payload.get("type")
    for body in each(_Body, payload.get("data") if payload.get("batch") else [payload]):
        conversation = body.conversation or _UNKNOWN
        if body.message and (body.phone_number_id or conversation.phone_number_id) in (phone_number_id, None):
            yield from read_message(body.message, conversation, received=event == "whatsapp.message.received")


def read_message(
    message: Message, conversation: _Conversation = _UNKNOWN, *, received: bool = False
) -> Iterator[Event]:
    kapso = message.kapso
    if kapso.origin == "history_sync":
        return
    events: list[Event | None] = []
    if kapso.direction == "inbound" or (kapso.direction is None and received):
        customer = _customer(message, conversation, message.from_, message.from_user_id)
        events.append(from_customer(message, customer, answer=not kapso.passive))
    else:
        customer = _customer(message, conversation, message.to, message.to_user_id)
        statuses = list(each(Status, kapso.statuses)) or [Status(id=message.id, status=kapso.status or "")]
        if kapso.origin == "business_app":
            events.append(from_staff(message, customer))
        elif _may_be_typed(message, statuses) and isinstance(
            echo := from_staff(message, customer), StaffEcho
        ):
            events.append(replace(echo, may_be_ours=True))
        for status in statuses:
            events.append(
                receipt(status, customer or sender_of(status.recipient_id, status.recipient_user_id))
            )
    yield from (_with_media(event, message) for event in events if event)


def _may_be_typed(message: Message, statuses: list[Status]) -> bool:
    """Kapso's inbox sends through the same API as programs do, so all that we can do is rule those out."""
    kapso = message.kapso
    return (
        kapso.direction == "outbound"
        and kapso.origin in ("cloud_api", None)
        and not kapso.passive
        and message.type not in ("template", "interactive")
        # A send that is pending has had no status yet to bring back its key.
        and kapso.status in ("sent", "delivered", "read")
        and not any(status.biz_opaque_callback_data for status in statuses)
    )


def _customer(
    message: Message, conversation: _Conversation, phone: str | None, user_id: str | None
) -> Sender | None:
    summary = conversation.kapso or message.kapso
    return sender_of(
        phone or conversation.phone_number or message.kapso.phone_number,
        user_id or conversation.business_scoped_user_id,
        name=summary.contact_name or conversation.contact_name,
    )


def _with_media(event: Event, message: Message) -> Event:
    """Add the transcript, and where Kapso keeps its copy of the file."""
    if not (
        isinstance(event, Incoming | StaffEcho) and message.type in ("image", "video", "audio", "document")
    ):
        return event
    file = event.content.attachments[0]
    source = f"{file.source or ''} {message.kapso.media_url}" if message.kapso.media_url else file.source
    file = replace(file, source=source, transcribed=bool(message.transcript))
    text = message.transcript or event.content.text
    return replace(event, content=replace(event.content, text=text, attachments=(file,)))
