"""A Facebook Page: the events that Meta posts about it, its Send API, and what that refuses."""

import json
import secrets
from typing import Any

from aiohttp import web

from frontdesk.core.clock import DAY
from frontdesk.testing.simulator.meta import MetaService, at_most, one_of, require
from frontdesk.testing.simulator.provider import Files, Provider, Sent
from frontdesk.testing.simulator.service import Json, Rejected, Routes, json_response, parsing

PAGE_INBOX_APP_ID = 263902037430900
THUMBS_UP = 369239263222822


class Messenger(Provider, MetaService):
    prefix = "messenger"
    keys = "page_id", "app_secret", "verify_token", "access_token", "base_url"
    page_id = "100000000000001"
    app_id = 400000000000001

    def _set_up(self) -> None:
        super()._set_up()
        self.echoes = True
        self.actions: list[tuple[str, str]] = []
        """Sender actions, as `(recipient, action)`."""
        files = self.sim.service(Files)
        self.host, self.redirect, self.downloads = files.host, files.redirect, files.downloads

    def routes(self) -> Routes:
        return {r"POST /v\d+\.\d+/([^/]+)/messages": self._send, r"GET /v\d+\.\d+/me": self._me}

    def text(self, sender: str, text: str, *, at: float | None = None) -> Json:
        return self._message(sender, at, text=text)

    def tap(self, sender: str, label: str, id: str, *, at: float | None = None) -> Json:
        return self._message(sender, at, text=label, quick_reply={"payload": id})

    def postback(self, sender: str, title: str, payload: str, *, at: float | None = None) -> Json:
        postback = {"mid": _mid(), "title": title, "payload": payload}
        return self._event(sender, self.page_id, at, postback=postback)

    def photo(
        self, sender: str, image: bytes | str, text: str | None = None, *, at: float | None = None
    ) -> Json:
        """A photo, given as its bytes or as a URL from `host` or `redirect`."""
        url = self.host(image) if isinstance(image, bytes) else image
        caption = {"text": text} if text else {}
        return self._message(sender, at, attachments=[{"type": "image", "payload": {"url": url}}], **caption)

    def voice(self, sender: str, audio: bytes, *, at: float | None = None) -> Json:
        """A voice note, which Meta serves as a video."""
        payload = {"url": self.host(audio, "video/mp4")}
        return self._message(sender, at, attachments=[{"type": "audio", "payload": payload}])

    def document(self, sender: str, content: bytes, content_type: str, name: str) -> Json:
        """Anything that is sent "as a file". Only its URL has its name."""
        payload = {"url": f"{self.host(content, content_type, name=name)}?oe=1"}
        return self._message(sender, None, attachments=[{"type": "file", "payload": payload}])

    def about_product(self, sender: str, text: str, product: str) -> Json:
        """A question asked from a product's page in the shop."""
        return self._message(sender, None, text=text, referral={"product": {"id": product}})

    def sticker(self, sender: str, sticker_id: int = THUMBS_UP, *, at: float | None = None) -> Json:
        payload = {"url": self.host(b"", "image/png"), "sticker_id": sticker_id}
        return self._message(sender, at, attachments=[{"type": "sticker", "payload": payload}])

    def pin(self, sender: str, lat: float, lon: float, *, at: float | None = None) -> Json:
        payload = {"coordinates": {"lat": lat, "long": lon}}
        return self._message(sender, at, attachments=[{"type": "location", "payload": payload}])

    def staff_reply(self, customer: str, text: str, *, at: float | None = None) -> Json:
        """The echo of what a person typed in the Page's inbox."""
        message = {"mid": _mid(), "is_echo": True, "app_id": PAGE_INBOX_APP_ID, "text": text}
        return self._event(self.page_id, customer, at, message=message)

    def body(self, *events: Json) -> bytes:
        entry = {"id": self.page_id, "time": int(self.sim.now() * 1000), "messaging": events}
        return json.dumps({"object": "page", "entry": [entry]}, separators=(",", ":")).encode()

    def overhear(self, payload: Any) -> None:
        for entry in payload["entry"]:
            for event in entry.get("messaging", []) + entry.get("standby", []):
                self._note(event)

    def _message(self, sender: str, at: float | None, **content: object) -> Json:
        return self._event(sender, self.page_id, at, message={"mid": _mid(), **content})

    def _event(self, sender: str, recipient: str, at: float | None, **content: Json) -> Json:
        timestamp = int((self.sim.now() if at is None else at) * 1000)
        event = {"sender": {"id": sender}, "recipient": {"id": recipient}, "timestamp": timestamp, **content}
        self._note(event)
        return event

    def _note(self, event: Json) -> None:
        from_person = "sender" in event and not event.get("message", {}).get("is_echo")
        if from_person and event.keys() & {"message", "postback", "reaction", "referral"}:
            self.open_window(str(event["sender"]["id"]), at=event["timestamp"] / 1000)

    def _authorize(self, request: web.BaseRequest) -> None:
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if request.query.get("access_token", bearer) != self.access_token:
            raise Rejected(400, "Invalid OAuth access token - Cannot parse access token", 190)

    async def _me(self, request: web.BaseRequest) -> web.Response:
        self._authorize(request)
        return json_response({"name": self.name, "id": self.page_id})

    async def _send(self, request: web.BaseRequest, page_id: str) -> web.Response:
        self._authorize(request)
        if page_id not in (self.page_id, "me"):
            raise Rejected(
                400, f"Unsupported post request. Object with ID '{page_id}' does not exist", 100, 33
            )
        with parsing(code=100):
            body = await request.json()
            recipient = str(body["recipient"]["id"])
            check_send(body)
        check_window(body, self._last_heard.get(recipient), self.sim.now())
        if "sender_action" in body:
            if self.sim.record:
                self.actions.append((recipient, body["sender_action"]))
            return json_response({"recipient_id": recipient})
        return await self.attempt(request, lambda: self._accept(recipient, body["message"]), to=recipient)

    def _accept(self, recipient: str, message: Json) -> Json:
        choices = [
            (each.get("title", ""), each.get("payload", "")) for each in message.get("quick_replies", ())
        ]
        sent = Sent(
            recipient, message.get("text", ""), choices, message.get("metadata"), _mid(), self.sim.now()
        )
        self.keep(sent)
        if self.echoes and self.webhook_url:
            echo = {"mid": sent.id, "is_echo": True, "app_id": self.app_id}
            echo |= {key: message[key] for key in ("text", "metadata") if key in message}
            self.deliver_later(self.body(self._event(self.page_id, recipient, sent.at, message=echo)))
        return {"recipient_id": recipient, "message_id": sent.id}


def _mid() -> str:
    return f"m_{secrets.token_urlsafe(18)}"


def check_send(body: Json) -> None:
    if "sender_action" in body:
        require("message" not in body, "Cannot send a sender action and a message at the same time")
        one_of(body, "sender_action", "typing_on", "typing_off", "mark_seen")
        return
    one_of(body, "messaging_type", "RESPONSE", "UPDATE", "MESSAGE_TAG")
    if "tag" in body or body["messaging_type"] == "MESSAGE_TAG":
        one_of(body, "messaging_type", "MESSAGE_TAG")
        # The tags for event, account and purchase updates were retired on 2026-04-27.
        one_of(body, "tag", "HUMAN_AGENT")
    message = body["message"]
    text = message.get("text", "")
    require(bool(text.strip() or message.get("attachment")), "Param message[text] must not be empty")
    at_most(1999, text, "message[text]")
    at_most(999, message.get("metadata", ""), "message[metadata]")
    if "quick_replies" in message:
        require(1 <= len(message["quick_replies"]) <= 13, "Param quick_replies must have 1 to 13 elements")
    for choice in message.get("quick_replies", ()):
        one_of(choice, "content_type", "text", "user_phone_number", "user_email")
        if choice["content_type"] == "text":
            require(bool(choice["title"].strip()), "Param quick_replies[title] must not be empty")
            at_most(20, choice["title"], "quick_replies[title]")
            at_most(1000, choice["payload"], "quick_replies[payload]")


def check_window(body: Json, last_heard: float | None, now: float) -> None:
    if last_heard is None:
        raise Rejected(400, "No matching user found", 100, 2018001)
    if now - last_heard > (7 * DAY if body.get("tag") == "HUMAN_AGENT" else DAY):
        raise Rejected(400, "This message is sent outside of allowed window.", 10, 2018278)
