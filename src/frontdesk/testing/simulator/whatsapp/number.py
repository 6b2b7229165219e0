"""WhatsApp's API for sending, which Kapso passes on unchanged."""

import asyncio
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from aiohttp import web

from frontdesk.testing.script import Fail
from frontdesk.testing.simulator.meta import DAY, graph_error, one_of, require
from frontdesk.testing.simulator.provider import Rates, Sent
from frontdesk.testing.simulator.service import Json, Rejected, json_response, parsing
from frontdesk.testing.simulator.whatsapp.events import BUSINESS_PHONE, Events, new_message_id
from frontdesk.testing.simulator.whatsapp.rules import as_shown, recipient_of

if TYPE_CHECKING:
    from frontdesk.testing.simulator.server import Simulator


class Number(Events):
    account_id = "900000000000001"
    messages_per_second = 80

    def __init__(self, sim: "Simulator") -> None:
        super().__init__(sim)
        self.statuses: tuple[str, ...] = ("sent", "delivered")
        """What is posted after each accepted message."""
        self.approved: dict[tuple[str, str], str] = {}
        """Templates' bodies by name and language."""
        self.read: list[str] = []
        """The ids of the messages that were marked as read."""
        self._rates = Rates(interval=6, burst=45)
        self._posting: set[asyncio.Task[None]] = set()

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


def _customers_in(node: object) -> Iterator[str]:
    """Everyone who is named in a body that was built elsewhere."""
    if isinstance(node, list):
        for child in node:
            yield from _customers_in(child)
    for key, value in node.items() if isinstance(node, dict) else ():
        if key in ("from", "from_user_id", "wa_id", "user_id", "phone_number") and isinstance(value, str):
            yield from {value.removeprefix("+")} - {BUSINESS_PHONE}
        yield from _customers_in(value)
