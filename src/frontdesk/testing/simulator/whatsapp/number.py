"""A WhatsApp number: what happens there, and the API for sending, which Kapso passes on unchanged.

An event is one `change` of Meta's webhook body.
"""

import asyncio
import json
import re
import secrets
from collections.abc import Iterator, Mapping

from aiohttp import web

from frontdesk.core.clock import DAY
from frontdesk.testing.script import Fail
from frontdesk.testing.simulator.meta import at_most, graph_error, one_of, require
from frontdesk.testing.simulator.provider import Provider, Rates, Sent
from frontdesk.testing.simulator.service import Json, Rejected, json_response, parsing

BUSINESS_PHONE = "12025550100"

Approved = Mapping[tuple[str, str], str]
"""Templates' bodies by name and language."""
_BLANK = re.compile(r"\{\{(\w+)\}\}")


class Number(Provider):
    """A customer is named by the digits of their number, or by a business-scoped id such as `ID.123`."""

    phone_number_id = "100000000000001"
    account_id = "900000000000001"
    messages_per_second = 80

    def _set_up(self) -> None:
        super()._set_up()
        self.user_ids: dict[str, str] = {}
        """By number. Events for these numbers carry both."""
        self.names: dict[str, str] = {}
        self.media: dict[str, tuple[bytes, str]] = {}
        """Content and type by id."""
        self.statuses: tuple[str, ...] = ("sent", "delivered")
        """What is posted after each accepted message."""
        self.approved: dict[tuple[str, str], str] = {}
        """Templates' bodies by name and language."""
        self.read: list[str] = []
        """The ids of the messages that were marked as read."""
        self._rates = Rates(interval=6, burst=45)
        self._posting: set[asyncio.Task[None]] = set()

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

    def approve(self, name: str, language: str, text: str, **options: object) -> Json:
        """Approve a template, and return its table for a channel's `templates`."""
        self.approved[name, language] = text
        return {"name": name, "language": language, "text": text, **options}

    def body(self, *events: Json) -> bytes:
        entry = {"id": self.account_id, "changes": events}
        return json.dumps({"object": "whatsapp_business_account", "entry": [entry]}).encode()

    def overhear(self, payload: object) -> None:
        for sender in _customers_in(payload):
            self.open_window(sender)

    async def settle(self) -> bool:
        return bool(self._posting and await asyncio.wait(self._posting))

    def error_body(self, fail: Fail) -> Json:
        return graph_error(fail)

    async def _send(self, request: web.BaseRequest, phone_number_id: str) -> web.Response:
        if phone_number_id != self.phone_number_id:
            raise Rejected(400, f"Object with ID '{phone_number_id}' does not exist", 100, 33)
        with parsing(code=100):
            body = await request.json()
            one_of(body, "messaging_product", "whatsapp")
            if "status" in body:
                return self._mark_read(body)
            recipient = recipient_of(body)
            form, text, choices = as_shown(body, self.approved)
        now = self.sim.now()
        if form != "template" and now - self._last_heard.get(recipient, 0) > DAY:
            raise self._too_late()
        match self._rates.count(recipient, now, self.messages_per_second):
            case "account":
                raise Rejected(400, "Rate limit hit", 130429)
            case "customer":
                raise Rejected(400, "(Business Account, Consumer Account) pair rate limit hit", 131056)
        sent = Sent(
            recipient, text, choices, body.get("biz_opaque_callback_data"), new_message_id(), now, form
        )
        return await self._attempt(request, sent)

    async def _attempt(self, request: web.BaseRequest, sent: Sent) -> web.Response:
        return await self.attempt(request, lambda: self._accept(sent), to=sent.recipient)

    def _too_late(self) -> Rejected:
        return Rejected(400, "More than 24 hours have passed since the recipient last replied", 131047)

    def _profile(self, **more: object) -> web.Response:
        names = {"verified_name": self.name, "display_phone_number": f"+{BUSINESS_PHONE}"}
        return json_response({"id": self.phone_number_id, **names, **more})

    def _mark_read(self, body: Json) -> web.Response:
        one_of(body, "status", "read")
        require(body["message_id"].startswith("wamid."), "Param message_id is not a message's id")
        if self.sim.record:
            self.read.append(body["message_id"])
        return json_response({"success": True})

    def _accept(self, sent: Sent) -> Json:
        self.keep(sent)
        for status in self.statuses if self.webhook_url else ():
            posting = self.deliver_later(self.body(self.status(sent, status)))
            self._posting.add(posting)
            posting.add_done_callback(self._posting.discard)
        contact = {"input": sent.recipient} | self._ids(sent.recipient, "wa_id", "user_id")
        return {"messaging_product": "whatsapp", "contacts": [contact], "messages": [{"id": sent.id}]}


def item_of(event: Json) -> Json:
    """The message, echo or status in an event."""
    value = event["value"]
    return dict((value.get("messages") or value.get("message_echoes") or value["statuses"])[0])


def id_of(event: Json) -> str:
    return str(item_of(event)["id"])


def new_message_id() -> str:
    return f"wamid.{secrets.token_urlsafe(18)}"


def _customers_in(node: object) -> Iterator[str]:
    """Everyone who is named in a body that was built elsewhere."""
    if isinstance(node, list):
        for child in node:
            yield from _customers_in(child)
    for key, value in node.items() if isinstance(node, dict) else ():
        if key in ("from", "from_user_id", "wa_id", "user_id", "phone_number") and isinstance(value, str):
            yield from {value.removeprefix("+")} - {BUSINESS_PHONE}
        yield from _customers_in(value)


def is_user_id(id: str) -> bool:
    return re.fullmatch(r"[A-Z]{2}\.[A-Za-z0-9]{1,128}", id) is not None


def recipient_of(body: Json) -> str:
    if "to" in body:
        # Stricter than Meta, which without the plus may deliver to another country's number.
        require(re.fullmatch(r"\+\d+", body["to"]), "Param to must be a phone number with its country code")
        return str(body["to"][1:])
    require(is_user_id(body["recipient"]), "Param recipient must be a business-scoped user id")
    return str(body["recipient"])


def as_shown(body: Json, approved: Approved) -> tuple[str, str, list[tuple[str, str]]]:
    """A message's form, text and choices."""
    one_of(body, "type", "text", "interactive", "template")
    at_most(512, body.get("biz_opaque_callback_data", ""), "biz_opaque_callback_data")
    content = body[body["type"]]
    if body["type"] == "text":
        return "text", _filled(4096, content["body"], "text[body]"), []
    if body["type"] == "template":
        return "template", _template(content, approved), []
    one_of(content, "type", "button", "list")
    choices = (_buttons if content["type"] == "button" else _rows)(content["action"])
    require(len({id for _, id in choices}) == len(choices), "Duplicate id")
    return content["type"], _filled(1024, content["body"]["text"], "body[text]"), choices


def _buttons(action: Json) -> list[tuple[str, str]]:
    replies = [button["reply"] for button in action["buttons"] if button["type"] == "reply"]
    require(1 <= len(replies) <= 3, "Invalid buttons count. Min allowed buttons: 1, Max allowed buttons: 3")
    require(len({each["title"] for each in replies}) == len(replies), "Duplicate button title")
    return [(_filled(20, each["title"], "title"), _filled(256, each["id"], "id")) for each in replies]


def _rows(action: Json) -> list[tuple[str, str]]:
    _filled(20, action["button"], "action[button]")
    rows = [row for section in action["sections"] for row in section["rows"]]
    require(1 <= len(rows) <= 10, "Total row count exceed max allowed count: 10")
    for row in rows:
        _filled(24, row["title"], "title")
        at_most(72, row.get("description", ""), "description")
    return [(row.get("description") or row["title"], _filled(200, row["id"], "id")) for row in rows]


def _template(template: Json, approved: Approved) -> str:
    if (text := approved.get((template["name"], template["language"]["code"]))) is None:
        raise Rejected(404, "Template name does not exist in the translation", 132001)
    given = [each for part in template.get("components", ()) for each in part["parameters"]]
    values = {each.get("parameter_name", str(at)): each["text"] for at, each in enumerate(given, 1)}
    if set(values) != set(_BLANK.findall(text)):
        raise Rejected(400, "Number of parameters does not match the expected number of params", 132000)
    if any(re.search(r"^$|[\n\t]| {5}", value) for value in values.values()):
        raise Rejected(400, "Param text cannot be empty or have new-line, tab or many spaces", 132012)
    return _BLANK.sub(lambda match: values[match[1]], text)


def _filled(limit: int, text: str, name: str) -> str:
    require(text.strip(), f"Param {name} must not be empty")
    at_most(limit, text, name)
    return text
