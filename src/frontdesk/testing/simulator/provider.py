"""What simulated messaging providers share, so that a test can drive a customer on any of them."""

import json
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from frontdesk.testing.simulator.service import Json, Rejected, parsing
from frontdesk.testing.simulator.webhooks import WebhookService

if TYPE_CHECKING:
    from frontdesk.testing.simulator.server import Simulator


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

    def __init__(self, sim: "Simulator") -> None:
        super().__init__(sim)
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
