"""A whole installation in one process: the desk, its server, and a simulator of everything outside."""

import os
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, Self
from unittest import mock

from frontdesk.config import Config, validate
from frontdesk.core.assistant import Assistant
from frontdesk.core.messages import Message
from frontdesk.core.records import Query, R
from frontdesk.engine.desk import Desk
from frontdesk.engine.setup.deployment import Line
from frontdesk.store import accounts, conversations, messages, records, traces
from frontdesk.store.accounts import Role
from frontdesk.store.conversations import Conversation
from frontdesk.store.traces import Trace
from frontdesk.store.transaction import Transaction
from frontdesk.testing.clock import MovableClock, pass_time
from frontdesk.testing.simulator import Provider, Sent, Simulator
from frontdesk.web.server import Server, address_of, bind

NAME = "assistant"


class Rig:
    """Serves one assistant on the Messenger channel `page` and the web chat `web`.

    `channel` is the type that customers write on, or the `Provider` class that simulates one of your own: any but
    Messenger adds a channel named after its type. `options` are keys of the `[assistants.NAME]` table, and
    `channels` gives more channel tables, or more keys for these.
    `site` gives top-level keys. The default is guided mode: with a `model`, set `rig.sim.model.script`.
    """

    def __init__(
        self,
        use: str | Assistant,
        data_dir: Path,
        *,
        database_url: str | None = None,
        start: float | None = None,
        quiet_seconds: float = 0,
        channel: str | type[Provider] = "messenger",
        channels: Callable[[Simulator], Mapping[str, Mapping[str, Any]]] = lambda sim: {},
        site: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self.clock = MovableClock(start)
        self.sim = Simulator(now=self.clock.now)
        self._assistant = {"use": use, "model": "guided", **options}
        self._site = {"data_dir": data_dir, "database_url": database_url, **(site or {})}
        self._quiet_seconds = quiet_seconds
        self._channel = channel if isinstance(channel, str) else channel.prefix
        self._own_provider = None if isinstance(channel, str) else channel
        self._channels = channels
        self._port = 0
        self._running = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as cleanup:
            await cleanup.enter_async_context(self.sim)
            if self._own_provider:
                self.sim.providers[self._channel] = self.sim.service(self._own_provider)
            cleanup.enter_context(mock.patch.dict(os.environ, self.sim.environment))
            cleanup.push_async_callback(self.stop)
            await self.start()
            self._cleanup = cleanup.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._cleanup.aclose()

    async def start(self) -> None:
        await self._running.enter_async_context(self._serving())
        for poller in self.desk.pollers.values():
            await poller.caught_up.wait()

    async def stop(self) -> None:
        await self._running.aclose()

    async def restart(self) -> None:
        await self.stop()
        await self.start()

    async def settle(self) -> None:
        """Wait until everything that is due has been done."""
        await self.wait(0)

    async def wait(self, duration: float | timedelta) -> None:
        """Move the clock on, stopping for each timer and retry on the way."""
        seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
        await pass_time(self.desk, self.clock, seconds, [each.settle for each in self.sim.providers.values()])

    async def poll(self) -> None:
        """Have each channel that polls for missed webhooks do so now, and settle."""
        for name, poller in self.desk.pollers.items():
            if self.desk.lines[name].channel.has_webhook:
                await poller.poll()
        await self.settle()

    def customer(self, id: str = "200", *, on: str | None = None) -> "Customer":
        """`on` is the type of one of the rig's channels."""
        return Customer(self, id, self.sim.providers[on or self._channel])

    def line(self, provider: Provider) -> Line:
        """The channel that talks to a provider, with its assistant."""
        return self.desk.lines[_name(provider.prefix)]

    async def sign_in(self, email: str, role: Role = "member", *, workspace: str = "default") -> str:
        """A one-time sign-in link, for an account that is made if need be."""

        def link(tx: Transaction) -> str:
            account = accounts.find(tx, email) or accounts.add(tx, workspace, email, role, None, None)
            return f"{self.url}/sign-in/{accounts.begin_session(tx, account, 'link')}"

        return await self.desk.store.write(link)

    async def records(self, type: type[R]) -> list[R]:
        """Everyone's, oldest first."""
        return await self.desk.store.read(records.find, self.desk.deployments[NAME].scope(), Query(type))

    async def conversation(self, address: str) -> Conversation:
        [conversation] = await self.desk.store.read(conversations.at_address, address)
        return conversation

    async def transcript(self, address: str) -> list[Message]:
        return await self.desk.store.read(messages.latest, (await self.conversation(address)).id, 10_000)

    async def traces(self, address: str) -> list[Trace]:
        return await self.desk.store.read(traces.of_conversation, (await self.conversation(address)).id)

    def _tables(self) -> dict[str, dict[str, Any]]:
        tables = {_name(type): self.sim.providers[type].settings for type in ("messenger", self._channel)}
        tables["web"] = {"type": "web"}
        for name, keys in self._channels(self.sim).items():
            tables[name] = {**tables.get(name, {}), **keys}
        return tables

    @asynccontextmanager
    async def _serving(self) -> AsyncIterator[None]:
        with bind("127.0.0.1", self._port) as listener:
            self._port, self.url = listener.getsockname()[1], address_of(listener)
            tables = self._tables()
            shared = {"assistant": NAME, "quiet_seconds": self._quiet_seconds}
            site = {
                "site_url": self.url,
                "alerts": self.sim.alerts.url,
                "assistants": {NAME: self._assistant},
            }
            channels = {name: {**shared, **table} for name, table in tables.items()}
            self.desk = Desk(validate(Config, {**site, **self._site, "channels": channels}), clock=self.clock)
            for type, provider in self.sim.providers.items():
                if _name(type) in tables:
                    provider.webhook_url = f"{self.url}/webhooks/{_name(type)}"
            async with self.desk, Server(self.desk).in_background(listener):
                yield


def _name(type: str) -> str:
    return "page" if type == "messenger" else type


class Customer:
    """Someone on a messaging channel. Each method returns what they were sent in answer."""

    def __init__(self, rig: Rig, id: str, provider: Provider) -> None:
        self.rig = rig
        self.id = id
        self.provider = provider
        """It builds their other events, and holds what it was sent."""

    @property
    def received(self) -> list[Sent]:
        return self.provider.sent_to(self.id)

    async def say(self, *texts: str) -> str:
        """Several texts are one burst."""
        return await self.send(*(self.provider.text(self.id, text) for text in texts))

    async def show(self, image: bytes, text: str | None = None) -> str:
        """Send a photo."""
        return await self.send(self.provider.photo(self.id, image, text))

    async def tap(self, label: str) -> str:
        """Tap a button under the last message."""
        buttons = dict(self.received[-1].choices)
        if label not in buttons:
            raise AssertionError(
                f"There is no {label!r} among {list(buttons)}, under {self.received[-1].text!r}"
            )
        return await self.send(self.provider.tap(self.id, label, buttons[label]))

    async def send(self, *events: Any) -> str:
        """Post events that `provider` built."""
        before = len(self.received)
        if (status := await self.provider.post(*events)) != 200:
            raise AssertionError(f"The webhook was answered with {status}")
        await self.rig.wait(self.rig.line(self.provider).quiet_seconds + self.provider.pause)
        return "\n\n".join(sent.text for sent in self.received[before:])
