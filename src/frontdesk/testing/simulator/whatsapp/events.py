"""What happens at a WhatsApp number. An event is one `change` of Meta's webhook body."""

import secrets
from typing import TYPE_CHECKING

from frontdesk.testing.simulator.provider import Provider, Sent
from frontdesk.testing.simulator.service import Json
from frontdesk.testing.simulator.whatsapp.rules import is_user_id

if TYPE_CHECKING:
    from frontdesk.testing.simulator.server import Simulator

BUSINESS_PHONE = "12025550100"


class Events(Provider):
    """A customer is named by the digits of their number, or by a business-scoped id such as `ID.123`."""

    phone_number_id = "100000000000001"

    def __init__(self, sim: "Simulator") -> None:
        super().__init__(sim)
        self.user_ids: dict[str, str] = {}
        """By number. Events for these numbers carry both."""
        self.names: dict[str, str] = {}
        self.media: dict[str, tuple[bytes, str]] = {}
        """Content and type by id."""

    def message(
        self, sender: str, type: str, body: object, *, at: float | None = None, **rest: object
    ) -> Json:
        """A message of any type. `rest` may have its `context` or `referral`."""
        item: Json = {**self._item(type, body, at), **self._ids(sender, "from", "from_user_id"), **rest}
        self.open_window(sender, at=int(item["timestamp"]))
        return self._change(sender, "messages", messages=[item])

    def text(self, sender: str, text: str, *, at: float | None = None, **rest: object) -> Json:
        return self.message(sender, "text", {"body": text}, at=at, **rest)

    def tap(self, sender: str, label: str, id: str, *, at: float | None = None) -> Json:
        last = self._sent_to[sender][-1:]
        type = "list_reply" if last and last[0].form == "list" else "button_reply"
        reply = {"type": type, type: {"id": id, "title": label}}
        context = {"context": {"from": BUSINESS_PHONE, "id": last[0].id}} if last else {}
        return self.message(sender, "interactive", reply, at=at, **context)

    def photo(self, sender: str, image: bytes, text: str | None = None, *, at: float | None = None) -> Json:
        caption = {"caption": text} if text else {}
        return self.message(sender, "image", self.file(image, "image/jpeg") | caption, at=at)

    def voice(self, sender: str, audio: bytes, *, at: float | None = None, **rest: object) -> Json:
        file = self.file(audio, "audio/ogg; codecs=opus")
        return self.message(sender, "audio", file | {"voice": True}, at=at, **rest)

    def document(self, sender: str, content: bytes, content_type: str, name: str) -> Json:
        """Anything that is sent "as a file"."""
        return self.message(sender, "document", self.file(content, content_type) | {"filename": name})

    def about_product(self, sender: str, text: str, product: str) -> Json:
        """A question asked from a product's page in the catalog."""
        referred = {"catalog_id": "300000000000001", "product_retailer_id": product}
        context = {"from": BUSINESS_PHONE, "id": new_message_id(), "referred_product": referred}
        return self.text(sender, text, context=context)

    def chat_opened(self, sender: str) -> Json:
        return self.message(sender, "request_welcome", None)

    def placeholder(self, event: Json) -> Json:
        """What a number that is shared with the business app may get ahead of a message, under its id."""
        item = item_of(event)
        errors = [{"code": 131060, "title": "This message is unavailable."}]
        sender = item.get("from") or item["from_user_id"]
        return self.message(sender, "unsupported", {"type": "unknown"}, id=item["id"], errors=errors)

    def pin(self, sender: str, lat: float, lon: float, *, at: float | None = None) -> Json:
        return self.message(sender, "location", {"latitude": lat, "longitude": lon}, at=at)

    def edit(self, sender: str, original: Json, text: str) -> Json:
        changed = {
            "original_message_id": id_of(original),
            "message": {"type": "text", "text": {"body": text}},
        }
        return self.message(sender, "edit", changed)

    def new_number(self, old: str, new: str) -> Json:
        notice = {"type": "user_changed_number", "body": f"User changed from {old} to {new}", "wa_id": new}
        self.open_window(new, at=self._last_heard.get(old, 0))
        return self._change(old, "messages", messages=[self._item("system", notice, None) | {"from": old}])

    def staff_reply(self, customer: str, text: str, *, at: float | None = None) -> Json:
        """The echo of what a person typed in the business app."""
        item = self._item("text", {"body": text}, at) | self._ids(customer, "to", "to_user_id")
        return self._change(customer, "smb_message_echoes", message_echoes=[item | {"from": BUSINESS_PHONE}])

    def status(self, sent: Sent, status: str, code: int | None = None) -> Json:
        """News of a message that we accepted. `code` says why it failed."""
        item: Json = {"id": sent.id, "status": status, "timestamp": str(int(self.sim.now()))}
        item |= self._ids(sent.recipient, "recipient_id", "recipient_user_id")
        item |= {"biz_opaque_callback_data": sent.key} if sent.key else {}
        item |= {"errors": [{"code": code, "title": "Simulated failure"}]} if code else {}
        return self._change(sent.recipient, "messages", statuses=[item])

    def file(self, content: bytes, content_type: str) -> Json:
        id = str(700000000000000 + len(self.media))
        self.media[id] = content, content_type
        return {"id": id, "mime_type": content_type}

    def _item(self, type: str, body: object, at: float | None) -> Json:
        timestamp = str(int(self.sim.now() if at is None else at))
        return {"id": new_message_id(), "timestamp": timestamp, "type": type} | (
            {} if body is None else {type: body}
        )

    def _ids(self, customer: str, phone_key: str, id_key: str) -> Json:
        if is_user_id(customer):
            return {id_key: customer}
        return {phone_key: customer} | (
            {id_key: self.user_ids[customer]} if customer in self.user_ids else {}
        )

    def _change(self, customer: str, field: str, **lists: list[Json]) -> Json:
        profile = {"profile": {"name": self.names[customer]}} if customer in self.names else {}
        value = {
            "messaging_product": "whatsapp",
            "metadata": {"display_phone_number": BUSINESS_PHONE, "phone_number_id": self.phone_number_id},
            "contacts": [self._ids(customer, "wa_id", "user_id") | profile],
        }
        return {"field": field, "value": value | lists}


def item_of(event: Json) -> Json:
    """The message, echo or status in an event."""
    value = event["value"]
    return dict((value.get("messages") or value.get("message_echoes") or value["statuses"])[0])


def id_of(event: Json) -> str:
    return str(item_of(event)["id"])


def new_message_id() -> str:
    return f"wamid.{secrets.token_urlsafe(18)}"
