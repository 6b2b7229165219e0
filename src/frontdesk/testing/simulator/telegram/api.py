"""The Bot API, and its two ways of delivering updates."""

import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from aiohttp import web

from frontdesk.testing.script import Fail
from frontdesk.testing.simulator.provider import Sent
from frontdesk.testing.simulator.rates import Rates
from frontdesk.testing.simulator.service import Json, Rejected, Routes, json_response, parsing
from frontdesk.testing.simulator.telegram.rules import as_shown, require
from frontdesk.testing.simulator.telegram.updates import Updates

if TYPE_CHECKING:
    from frontdesk.testing.simulator.server import Simulator

_LARGEST_FILE = 20 * 2**20
_WEBHOOK_URL = r"https://[^/:]+(:(443|80|88|8443))?(/.*)?"


class Telegram(Updates):
    """Posts each update to `webhook_url`, or after `polled()` keeps it for `getUpdates`."""

    prefix = "telegram"
    keys = "token", "webhook_secret", "base_url"
    credential = "token"
    token = "6000000001:simulated-bot-token"
    webhook_secret: str | None = "simulated-webhook-secret"
    pause = 1

    def __init__(self, sim: "Simulator") -> None:
        super().__init__(sim)
        self.base_url = self.url
        self.webhook: Json = {"url": ""}
        """What `setWebhook` was given. Nothing is posted there."""
        self.pending: list[Json] = []
        """The updates that no poll has confirmed."""
        self.calls: list[tuple[str, Json]] = []
        """Each method that was called, with its parameters."""
        self._rates = Rates(interval=1, burst=20)
        self._polls = 0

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
            return max([await Updates.post(self, each) for each in events])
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
                require(
                    re.fullmatch(_WEBHOOK_URL, body["url"]), "bad webhook: HTTPS on port 443, 80, 88 or 8443"
                )
                require(re.fullmatch(r"[\w-]{1,256}", body["secret_token"]), "secret token is not allowed")
                self.webhook = body
                self._changed.set()
            case "sendChatAction":
                require(str(body["chat_id"]) in self._last_heard, "chat not found")
                require(body["action"] == "typing", "wrong parameter action in request")
            case "answerCallbackQuery":
                require(body["callback_query_id"].isdecimal(), "query ID is invalid")
                require(len(body.get("text", "")) <= 200, "MESSAGE_TOO_LONG")
            case "getFile":
                require(body["file_id"] in self.media, "invalid file_id")
                require(len(self.media[body["file_id"]]) <= _LARGEST_FILE, "file is too big")
                return {"file_id": body["file_id"], "file_path": f"files/{body['file_id']}"}
            case _:
                raise Rejected(404, "Not Found")
        return True

    async def _send(self, request: web.BaseRequest, body: Json) -> web.Response:
        chat, (text, choices) = str(body["chat_id"]), as_shown(body)
        require(chat in self._last_heard, "chat not found")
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


def _ok(result: object) -> Json:
    return {"ok": True, "result": result}
