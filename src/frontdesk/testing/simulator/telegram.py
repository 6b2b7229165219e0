"""A Telegram bot: what people do in their chats, the Bot API, and what it demands of a message."""

import itertools
import json
import re
import secrets
from contextlib import suppress
from html import unescape
from typing import Any

from aiohttp import web

from frontdesk.testing.script import Fail
from frontdesk.testing.simulator.provider import Provider, Rates, Sent
from frontdesk.testing.simulator.service import Json, Rejected, Routes, json_response, length, parsing

_LARGEST_FILE = 20 * 2**20
_WEBHOOK_URL = r"https://[^/:]+(:(443|80|88|8443))?(/.*)?"

_TAG = re.compile(r"<(/?)([^<>]*)>|<")
_TAGS = {"b", "strong", "i", "em", "u", "ins", "s", "strike", "del", "a", "code", "pre", "blockquote"}


class Telegram(Provider):
    """Posts each event to `webhook_url` as one update, or after `polled()` keeps it for `getUpdates`.

    A customer is named by the digits of their id.
    """

    prefix = "telegram"
    keys = "token", "webhook_secret", "base_url"
    credential = "token"
    token = "6000000001:simulated-bot-token"
    webhook_secret: str | None = "simulated-webhook-secret"
    pause = 1

    def _set_up(self) -> None:
        super()._set_up()
        self.update_ids = itertools.count(500_001)
        self.media: dict[str, bytes] = {}
        """By file id."""
        self.blocked: set[str] = set()
        """Those who have blocked the bot."""
        self._message_ids = itertools.count(1)
        self.base_url = self.url
        self.webhook: Json = {"url": ""}
        """What `setWebhook` was given. Nothing is posted there."""
        self.pending: list[Json] = []
        """The updates that no poll has confirmed."""
        self.calls: list[tuple[str, Json]] = []
        """Each method that was called, with its parameters."""
        self._rates = Rates(interval=1, burst=20)
        self._polls = 0

    def update(self, **kind: Json) -> Json:
        return {"update_id": next(self.update_ids), **kind}

    def message(self, sender: str, *, at: float | None = None, **fields: object) -> Json:
        self.open_window(sender, at=at)
        return self.update(message=self._message(sender, at) | {"from": _user(sender), **fields})

    def text(self, sender: str, text: str, *, at: float | None = None) -> Json:
        return self.message(sender, at=at, text=text)

    def tap(self, sender: str, label: str, id: str, *, at: float | None = None) -> Json:
        keyboard = {"inline_keyboard": [[{"text": label, "callback_data": id}]]}
        message = self._message(sender, at) | {"reply_markup": keyboard}
        tap = {"id": str(secrets.randbits(60)), "from": _user(sender), "message": message, "data": id}
        return self.update(callback_query=tap)

    def photo(self, sender: str, image: bytes, text: str | None = None, *, at: float | None = None) -> Json:
        sizes = [self.file(b"thumbnail", width=90, height=60), self.file(image, width=1280, height=853)]
        return self.message(sender, at=at, photo=sizes, **({"caption": text} if text else {}))

    def voice(self, sender: str, audio: bytes, *, at: float | None = None) -> Json:
        return self.message(sender, at=at, voice=self.file(audio, mime_type="audio/ogg", duration=2))

    def document(self, sender: str, content: bytes, content_type: str, name: str) -> Json:
        """Anything that is sent "as a file"."""
        return self.message(sender, document=self.file(content, mime_type=content_type, file_name=name))

    def pin(self, sender: str, lat: float, lon: float, *, at: float | None = None) -> Json:
        return self.message(sender, at=at, location={"latitude": lat, "longitude": lon})

    def edit(self, sender: str, original: Json, text: str) -> Json:
        changes = {"text": text, "edit_date": int(self.sim.now())}
        return self.update(edited_message=original["message"] | changes)

    def file(self, content: bytes, **fields: object) -> Json:
        id = f"file-{len(self.media)}"
        self.media[id] = content
        return {"file_id": id, "file_unique_id": f"unique-{id}", "file_size": len(content), **fields}

    def _message(self, customer: str, at: float | None) -> Json:
        chat = {"id": int(customer), "first_name": "Ana", "type": "private"}
        date = int(self.sim.now() if at is None else at)
        return {"message_id": next(self._message_ids), "chat": chat, "date": date}

    @property
    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in super().settings.items() if value is not None}

    def polled(self) -> dict[str, Any]:
        """Switch to polling. Returns the keys that do the same to a channel's table."""
        self.webhook_secret = None
        return {"webhook_secret": None}

    def routes(self) -> Routes:
        return {r"POST /bot([^/]+)/(\w+)": self._call, r"GET /file/bot([^/]+)/files/(.+)": self._download}

    def sign(self, body: bytes) -> dict[str, str]:
        secret = self.webhook_secret or ""
        return {"Content-Type": "application/json", "X-Telegram-Bot-Api-Secret-Token": secret}

    def body(self, *events: Json) -> bytes:
        [update] = events
        return json.dumps(update).encode()

    def overhear(self, payload: Any) -> None:
        chat = (
            payload["callback_query"]["from"] if "callback_query" in payload else payload["message"]["chat"]
        )
        self.open_window(str(chat["id"]))

    async def post(self, *events: Json | bytes) -> int:
        """A body holds one update, so several are one burst only if the channel has `quiet_seconds`."""
        if self.webhook_secret:
            return max([await Provider.post(self, each) for each in events])
        self.queue(*(json.loads(each) if isinstance(each, bytes) else each for each in events))
        await self.until(lambda: not self.pending, 10, lambda: "no poll had confirmed the updates")
        return 200

    def queue(self, *updates: Json) -> None:
        """Keep updates for a poll, without waiting for one."""
        self.pending += updates
        self._changed.set()

    def called(self, method: str) -> list[Json]:
        return [parameters for name, parameters in self.calls if name == method]

    def error_body(self, fail: Fail) -> Json:
        waiting = {"parameters": {"retry_after": fail.retry_after}} if fail.retry_after else {}
        return {"ok": False, "error_code": fail.status, "description": fail.message, **waiting}

    def error(self, fail: Fail) -> web.Response:
        return json_response(self.error_body(fail), fail.status)

    async def _call(self, request: web.BaseRequest, token: str, method: str) -> web.Response:
        self._authorize(token)
        with parsing():
            body = await request.json()
            if self.sim.record:
                self.calls.append((method, body))
            if method == "sendMessage":
                return await self._send(request, body)
            if method == "getUpdates":
                return await self._poll(body)
            if self.faults.is_queued_for(method):
                return await self.attempt(request, lambda: _ok(self._answer(method, body)), to=method)
            return json_response(_ok(self._answer(method, body)))

    def _answer(self, method: str, body: Json) -> object:
        """To make one of these fail, queue a fault `to` the method's name."""
        match method:
            case "getMe":
                return {"id": 6000000001, "is_bot": True, "first_name": self.name, "username": "shop_bot"}
            case "getWebhookInfo":
                return {"pending_update_count": len(self.pending), **self.webhook}
            case "setWebhook":
                _require(
                    re.fullmatch(_WEBHOOK_URL, body["url"]), "bad webhook: HTTPS on port 443, 80, 88 or 8443"
                )
                _require(re.fullmatch(r"[\w-]{1,256}", body["secret_token"]), "secret token is not allowed")
                self.webhook = body
                self._changed.set()
            case "sendChatAction":
                _require(str(body["chat_id"]) in self._last_heard, "chat not found")
                _require(body["action"] == "typing", "wrong parameter action in request")
            case "answerCallbackQuery":
                _require(body["callback_query_id"].isdecimal(), "query ID is invalid")
                _require(len(body.get("text", "")) <= 200, "MESSAGE_TOO_LONG")
            case "getFile":
                _require(body["file_id"] in self.media, "invalid file_id")
                _require(len(self.media[body["file_id"]]) <= _LARGEST_FILE, "file is too big")
                return {"file_id": body["file_id"], "file_path": f"files/{body['file_id']}"}
            case _:
                raise Rejected(404, "Not Found")
        return True

    async def _send(self, request: web.BaseRequest, body: Json) -> web.Response:
        chat, (text, choices) = str(body["chat_id"]), as_shown(body)
        _require(chat in self._last_heard, "chat not found")
        if chat in self.blocked:
            return self.error(Fail(403, message="Forbidden: bot was blocked by the user"))
        if self._rates.count(chat, self.sim.now(), per_second=30):
            self.sim.rejections.append("telegram: Too Many Requests")
            return self.error(Fail(429, message="Too Many Requests: retry after 1", retry_after=1))

        def accept() -> Json:
            message = self._message(chat, None) | {"text": text}
            self.keep(Sent(chat, text, choices, None, str(message["message_id"]), self.sim.now()))
            return _ok(message)

        return await self.attempt(request, accept, to=chat)

    async def _poll(self, body: Json) -> web.Response:
        if self.webhook["url"]:
            raise Rejected(409, "Conflict: can't use getUpdates method while webhook is active")
        self._polls += 1
        this = self._polls
        self.pending = [each for each in self.pending if each["update_id"] >= body.get("offset", 0)]
        self._changed.set()
        with suppress(TimeoutError):
            await self.until(lambda: bool(self.pending) or self._polls != this, body.get("timeout", 0), str)
        if self._polls != this:
            raise Rejected(409, "Conflict: terminated by other getUpdates request")
        return json_response(_ok(self.pending[: body.get("limit", 100)]))

    async def _download(self, request: web.BaseRequest, token: str, id: str) -> web.Response:
        self._authorize(token)
        return web.Response(body=self.media[id], content_type="application/octet-stream")

    def _authorize(self, token: str) -> None:
        if token != self.token:
            raise Rejected(401, "Unauthorized")


def _user(id: str) -> Json:
    return {"id": int(id), "is_bot": False, "first_name": "Ana"}


def _ok(result: object) -> Json:
    return {"ok": True, "result": result}


def _require(condition: object, description: str) -> None:
    if not condition:
        raise Rejected(400, f"Bad Request: {description}")


def as_shown(body: Json) -> tuple[str, list[tuple[str, str]]]:
    """The text of a `sendMessage` with its markup taken out, and its buttons."""
    _require(body.get("parse_mode") in (None, "HTML"), "only HTML is simulated")
    text = _without_tags(body["text"]) if "parse_mode" in body else body["text"]
    _require(text.strip(), "message text is empty")
    _require(length(text) <= 4096, "message is too long")
    rows = body.get("reply_markup", {}).get("inline_keyboard", [])
    buttons = [(button["text"], button["callback_data"]) for row in rows for button in row]
    _require(len(buttons) <= 100 and all(len(row) <= 8 for row in rows), "reply markup is too long")
    _require(all(label and 0 < len(data.encode()) <= 64 for label, data in buttons), "BUTTON_DATA_INVALID")
    return text.strip(), buttons


def _without_tags(html: str) -> str:
    opened: list[str] = []
    for tag in _TAG.finditer(html):
        name = (tag[2] or "").partition(" ")[0]
        _require(name in _TAGS, f"can't parse entities: Unsupported start tag at offset {tag.start()}")
        if tag[1]:
            _require(
                opened[-1:] == [name], f"can't parse entities: Unmatched end tag at offset {tag.start()}"
            )
            opened.pop()
        else:
            opened.append(name)
    _require(not opened, "can't parse entities: Can't find end tag")
    return unescape(_TAG.sub("", html))
