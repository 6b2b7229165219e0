"""What simulated messaging providers share: webhooks, customers to drive, rate limits and a media host."""

import asyncio
import json
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from aiohttp import ClientError, web

from frontdesk.testing.simulator.service import Json, Rejected, Routes, Service, parsing


class WebhookService(Service):
    webhook_url: str | None = None
    redeliveries = 240
    redelivery_pause = 0.25

    def sign(self, body: bytes) -> dict[str, str]:
        """The headers that prove where a body came from."""
        raise NotImplementedError

    async def deliver(self, body: bytes) -> int:
        """Post a signed body once, and return the HTTP status."""
        if not self.webhook_url:
            raise RuntimeError("Set webhook_url before posting a webhook.")
        async with self.sim.client.post(self.webhook_url, data=body, headers=self.sign(body)) as response:
            return response.status

    def deliver_later(self, body: bytes) -> asyncio.Task[None]:
        """Post a body in the background, again and again while the server is down or does not answer 200."""
        return self.sim.spawn(self._redeliver(body))

    async def _redeliver(self, body: bytes) -> None:
        for _ in range(1 + self.redeliveries):
            with suppress(ClientError, TimeoutError):
                if not self.webhook_url or await self.deliver(body) == 200:
                    return
            await asyncio.sleep(self.redelivery_pause)


@dataclass(frozen=True)
class Sent:
    """A message that a provider accepted."""

    recipient: str
    text: str
    choices: list[tuple[str, str]]
    """Buttons, as `(label, id)`."""
    key: str | None
    """The sender's correlation key."""
    id: str
    """The provider's own."""
    at: float
    form: str = "text"
    """On WhatsApp also `button`, `list` or `template`."""


class Provider(WebhookService):
    """Its `prefix` is the type of the channel that talks to it."""

    keys: ClassVar[tuple[str, ...]]
    """The attributes that are a channel's settings."""
    credential: ClassVar[str] = "access_token"
    """The one of them that calls to the provider carry."""
    name = "Simulated Shop"
    """What the provider calls the account."""
    pause: float = 0
    """Seconds that a customer lets pass after writing, so that a long test stays inside the rate limits."""

    def _set_up(self) -> None:
        self.sent: list[Sent] = []
        self.on_send: Callable[[Sent], object] | None = None
        """Called with each accepted message, even when nothing is recorded."""
        self._sent_to: defaultdict[str, list[Sent]] = defaultdict(list)
        self._last_heard: dict[str, float] = {}

    @property
    def settings(self) -> dict[str, Any]:
        """A channel's configuration for this provider, less its `assistant`."""
        return {"type": self.prefix} | {key: getattr(self, key) for key in self.keys}

    def text(self, sender: str, text: str, *, at: float | None = None) -> Json:
        raise NotImplementedError

    def tap(self, sender: str, label: str, id: str, *, at: float | None = None) -> Json:
        """A tap on a button."""
        raise NotImplementedError

    def photo(self, sender: str, image: bytes, text: str | None = None, *, at: float | None = None) -> Json:
        raise NotImplementedError

    def body(self, *events: Json) -> bytes:
        """The body of a webhook that brings these events."""
        raise NotImplementedError

    async def post(self, *events: Json | bytes) -> int:
        """Post events, or one whole body given as bytes, to `webhook_url`, and return the HTTP status."""
        built = [event for event in events if isinstance(event, dict)]
        if len(built) == len(events):
            return await self.deliver(self.body(*built))
        if not isinstance(body := events[0], bytes) or len(events) > 1:
            raise TypeError("Post either events or one body.")
        with suppress(Rejected), parsing():  # Tests post broken bodies on purpose.
            self.overhear(json.loads(body))
        return await self.deliver(body)

    def overhear(self, payload: Any) -> None:
        """Call `open_window` for whoever writes in a body that was built elsewhere."""

    async def settle(self) -> bool:
        """Wait for webhooks that a send may be waiting for. Returns whether there were any."""
        return False

    def open_window(self, sender: str, *, at: float | None = None) -> None:
        """Note that someone wrote, for webhooks that were neither built nor posted here."""
        at = self.sim.now() if at is None else at
        self._last_heard[sender] = max(at, self._last_heard.get(sender, at))

    def sent_to(self, recipient: str) -> list[Sent]:
        return list(self._sent_to[recipient])

    async def wait_for(self, recipient: str, count: int = 1, timeout: float = 10) -> list[Sent]:
        """Wait until someone has been sent at least `count` messages in all, and return them."""
        sent = self._sent_to[recipient]
        await self.until(
            lambda: len(sent) >= count,
            timeout,
            lambda: f"{recipient} had {len(sent)} of {count} messages: {[each.text for each in sent]}",
        )
        return list(sent)

    def keep(self, sent: Sent) -> None:
        """Record a message as accepted."""
        if self.sim.record:
            self.sent.append(sent)
            self._sent_to[sent.recipient].append(sent)
        if self.on_send:
            self.on_send(sent)


class Rates:
    """A limit a second for the account, and for each customer one message an `interval` after a `burst`."""

    def __init__(self, *, interval: float, burst: int) -> None:
        self._interval = interval
        self._burst = burst
        self._recent: deque[float] = deque()
        self._rested_at: dict[str, float] = {}

    def count(self, customer: str, now: float, per_second: int) -> Literal["account", "customer"] | None:
        """Count a message, or name the limit that it would break."""
        while self._recent and self._recent[0] <= now - 1:
            self._recent.popleft()
        if len(self._recent) >= per_second:
            return "account"
        rested_at = max(self._rested_at.get(customer, 0), now) + self._interval
        if rested_at - now > self._burst * self._interval:
            return "customer"
        self._recent.append(now)
        self._rested_at[customer] = rested_at
        return None


@dataclass
class _File:
    status: int
    headers: dict[str, str]
    content: bytes = b""
    delay: float = 0


class Files(Service):
    """A provider's media host."""

    prefix = "files"

    def _set_up(self) -> None:
        self.downloads: list[str] = []
        """The path of each request for a file."""
        self._files: dict[str, _File] = {}

    def routes(self) -> Routes:
        return {"GET /(.+)": self._download}

    def host(
        self,
        content: bytes,
        content_type: str = "image/jpeg",
        *,
        delay: float = 0,
        status: int = 200,
        name: str = "",
    ) -> str:
        """The URL of a new file, which answers after `delay` seconds."""
        return self._add(_File(status, {"Content-Type": content_type}, content, delay), name)

    def redirect(self, url: str) -> str:
        """A URL that redirects to another."""
        return self._add(_File(302, {"Location": url}))

    def _add(self, file: _File, ending: str = "") -> str:
        name = f"{len(self._files) + 1}{ending}"
        self._files[name] = file
        return f"{self.url}/{name}"

    async def _download(self, request: web.BaseRequest, name: str) -> web.Response:
        if self.sim.record:
            self.downloads.append(request.path)
        file = self._files.get(name) or _File(404, {})
        await asyncio.sleep(file.delay)
        return web.Response(status=file.status, headers=file.headers, body=file.content)
