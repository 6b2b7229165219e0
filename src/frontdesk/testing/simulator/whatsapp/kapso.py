"""Kapso: its own webhook bodies, its list of messages, and its limits on top of WhatsApp's."""

import hmac
import json
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import datetime

from aiohttp import web

from frontdesk.testing.script import Fail
from frontdesk.testing.simulator.meta import require
from frontdesk.testing.simulator.provider import Files, Sent
from frontdesk.testing.simulator.service import Json, Rejected, Routes, json_response, parsing
from frontdesk.testing.simulator.whatsapp.number import Number, item_of, new_message_id

_Handler = Callable[..., Awaitable[web.Response]]
_API = r"/meta/whatsapp/v\d+\.\d+"


class Kapso(Number):
    """An event is listed as soon as it is built, so one that is never posted is a missed webhook."""

    prefix = "kapso"
    keys = "phone_number_id", "api_key", "webhook_secret", "base_url"
    credential = "api_key"
    api_key = "simulated-kapso-key"
    webhook_secret = "simulated-webhook-secret"
    requests_per_minute = 2000
    passthrough = False
    """Post Meta's bodies, not Kapso's."""
    has_credit = True
    returns_keys = True
    """Whether its own bodies give back a send's `biz_opaque_callback_data`, which its samples do not show."""

    def _set_up(self) -> None:
        super()._set_up()
        self.base_url = f"{self.url}/meta/whatsapp/v24.0"
        self.headers: dict[str, str] = {}
        """Sent with each webhook, over those that its body implies."""
        self.sandbox: set[str] | None = None
        """Makes it a sandbox number, which writes only to these customers."""
        self.held_elsewhere: dict[str, str] = {}
        """The customers whose conversation another app has, with Kapso's code for the reason."""
        self._outbound: dict[str, Sent] = {}
        self._listed: dict[str, tuple[float, Json]] = {}
        self._calls: Counter[int] = Counter()
        self._in_flight: set[str] = set()

    def routes(self) -> Routes:
        return {
            f"POST {_API}/([^/]+)/messages": self._metered(self._send),
            f"GET {_API}/([^/]+)/messages": self._metered(self._list),
            rf"GET {_API}/(\d+)": self._metered(self._look_up),
        }

    def transcribed(self, sender: str, audio: bytes, transcript: str) -> Json:
        """A voice note with Kapso's transcript."""
        return self.voice(sender, audio, kapso={"transcript": {"text": transcript}})

    def imported(self, sender: str, text: str, *, at: float) -> Json:
        """An old message from the business's phone."""
        return self.text(sender, text, at=at, kapso={"origin": "history_sync"})

    def inbox_reply(self, customer: str, text: str) -> Json:
        """What a person typed in Kapso's inbox. It is reported like any send through the API."""
        return self.status(Sent(customer, text, [], None, new_message_id(), self.sim.now()), "sent")

    def status(self, sent: Sent, status: str, code: int | None = None) -> Json:
        self._outbound[sent.id] = sent
        return super().status(sent if self.returns_keys else replace(sent, key=None), status, code)

    def body(self, *events: Json) -> bytes:
        if self.passthrough:
            return super().body(*events)
        singles = list(map(self._single, events))
        batch = {"type": "whatsapp.message.received", "batch": True, "data": singles}
        return json.dumps(singles[0] if len(singles) == 1 else batch, ensure_ascii=False).encode()

    def sign(self, body: bytes) -> dict[str, str]:
        digest = hmac.new(self.webhook_secret.encode(), body, "sha256").hexdigest()
        return {
            "Content-Type": "application/json",
            "X-Webhook-Signature": digest,
            **_describe(body),
        } | self.headers

    def error_body(self, fail: Fail) -> Json:
        """A number as the `code` makes it Meta's error. Kapso's own have a name for a code, or none."""
        if isinstance(fail.code, str):
            return {"error": fail.message, "code": fail.code}
        own = fail.code is None and 400 < fail.status < 500
        return {"error": fail.message} if own else super().error_body(fail)

    def _change(self, customer: str, field: str, **lists: list[Json]) -> Json:
        event = super()._change(customer, field, **lists)
        if self.sim.record:
            single = self._single(event)
            message, conversation = single["message"], single["conversation"]
            message["kapso"] |= {key: conversation[key] for key in ("phone_number", "contact_name")}
            self._listed[message["id"]] = self._listed.get(message["id"], (self.sim.now(),))[0], message
        return event

    def _single(self, event: Json) -> Json:
        value, message = event["value"], item_of(event)
        added = {"direction": "inbound", "status": "received", "origin": "cloud_api"}
        if "message_echoes" in value:
            added = {"direction": "outbound", "status": "sent", "origin": "business_app"}
        elif "statuses" in value:
            added |= {"direction": "outbound", "status": message["status"], "statuses": value["statuses"]}
            message = {key: message[key] for key in ("id", "timestamp")}
            message |= _as_sent(self._outbound[message["id"]])
        content = message.get(message["type"])
        if isinstance(content, dict) and content.get("id") in self.media:
            files = self.sim.service(Files)
            added["media_url"] = files.redirect(files.host(*self.media[content["id"]]))
        [contact] = value["contacts"]
        conversation = {
            "phone_number": f"+{contact['wa_id']}" if "wa_id" in contact else None,
            "business_scoped_user_id": contact.get("user_id"),
            "contact_name": contact.get("profile", {}).get("name"),
        }
        message["kapso"] = added | message.get("kapso", {})
        return {"message": message, "conversation": conversation, "phone_number_id": self.phone_number_id}

    def _metered(self, handler: _Handler) -> _Handler:
        async def metered(request: web.BaseRequest, name: str) -> web.Response:
            if request.headers.get("X-API-Key") != self.api_key:
                raise Rejected(401, "Invalid API key")
            minute = int(self.sim.now() // 60)
            self._calls[minute] += 1
            left = self.requests_per_minute - self._calls[minute]
            if left < 0:
                self.sim.rejections.append("kapso: Rate limit exceeded")
                response = self.error(Fail(429, message="Rate limit exceeded", retry_after=60))
            else:
                response = await handler(request, name)
            response.headers["X-RateLimit-Limit"] = str(self.requests_per_minute)
            response.headers["X-RateLimit-Remaining"] = str(max(left, 0))
            return response

        return metered

    async def _attempt(self, request: web.BaseRequest, sent: Sent) -> web.Response:
        if not self.has_credit:
            return self.error(Fail(402, "insufficient_credits", message="Add credits to send messages"))
        if self.sandbox is not None and sent.recipient not in self.sandbox:
            return self.error(Fail(403, message="Active sandbox session required to send messages"))
        if sent.form != "template" and (code := self.held_elsewhere.get(sent.recipient)):
            return self.error(Fail(409, code, message="Another app is handling this conversation"))
        if sent.recipient in self._in_flight:
            raise Rejected(409, "Another message is in flight for this conversation")
        self._in_flight.add(sent.recipient)
        try:
            return await super()._attempt(request, sent)
        finally:
            self._in_flight.remove(sent.recipient)

    def _too_late(self) -> Rejected:
        return Rejected(422, "Cannot send non-template messages outside the 24-hour window.")

    async def _list(self, request: web.BaseRequest, phone_number_id: str) -> web.Response:
        """Newest first. To make it fail, queue a fault `to="list"`."""
        query = request.query
        with parsing(code=100):
            since = datetime.fromisoformat(query["since"]).timestamp() if "since" in query else 0
            limit, before = int(query.get("limit", 20)), int(query.get("after", len(self._listed)))
        require(phone_number_id == self.phone_number_id and limit <= 100, "Invalid number or limit")
        found = [
            (place, message)
            for place, (listed_at, message) in enumerate(self._listed.values())
            if place < before and listed_at >= since
        ][::-1]
        after = str(found[:limit][-1][0]) if found else None
        paging = {"cursors": {"after": after}, "next": after if len(found) > limit else None}
        page = {"data": [message for _, message in found[:limit]], "paging": paging}
        if not self.faults.is_queued_for("list"):
            return json_response(page)
        return await self.attempt(request, lambda: page, to="list")

    async def _look_up(self, request: web.BaseRequest, id: str) -> web.Response:
        if id == self.phone_number_id and self.sandbox is not None:
            words = "Sandbox WhatsApp configurations only support messaging endpoints"
            return self.error(Fail(403, message=words))
        if id == self.phone_number_id:
            return self._profile()
        require(request.query.get("phone_number_id") == self.phone_number_id, "phone_number_id is required")
        if id not in self.media:
            return json_response({"error": "Media not found"}, 404)
        return json_response({"id": id, "download_url": self.sim.service(Files).host(*self.media[id])})


def _as_sent(sent: Sent) -> Json:
    if sent.form == "text":
        return {"type": "text", "text": {"body": sent.text}}
    return {"type": "template" if sent.form == "template" else "interactive"}


def _describe(body: bytes) -> dict[str, str]:
    """The headers that Kapso sends with its own bodies."""
    try:
        payload = json.loads(body)
        if payload.get("batch"):
            return {"X-Webhook-Event": payload["type"], "X-Webhook-Batch": "true"}
        return {
            "X-Webhook-Event": f"whatsapp.message.{payload['message']['kapso'].get('status', 'received')}"
        }
    except (ValueError, LookupError, AttributeError, TypeError):
        return {}
