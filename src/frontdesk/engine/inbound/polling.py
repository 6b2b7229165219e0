"""Getting a provider's events to come: registering a webhook, or polling for as long as the desk is open."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

import structlog

from frontdesk.channels import Channel, Polled, SendError
from frontdesk.core.clock import MINUTE
from frontdesk.core.draft import Alert
from frontdesk.core.events import Event
from frontdesk.core.ids import new_id
from frontdesk.engine.inbound import arrivals
from frontdesk.engine.services import Services, problems
from frontdesk.engine.services.failures import backoff, error_location
from frontdesk.engine.setup.deployment import Line
from frontdesk.store import facts
from frontdesk.store.database import Store, StoreError
from frontdesk.store.transaction import Transaction

log = structlog.get_logger()

_LONGEST_HOLD = 10
_ACKNOWLEDGE_SECONDS = 2
_LEASE_SECONDS = 30
"""Twice the longest poll. A process that is killed is replaced after this long."""
_STANDBY_SECONDS = 2


async def register(store: Store, line: Line, url: str) -> None:
    for failures in itertools.count(1):
        try:
            await line.channel.register(url)
        except Exception as error:
            wait = await _report("webhook_not_registered", store, line, error, failures)
            await asyncio.sleep(wait if isinstance(error, SendError) and error.retryable else 5 * MINUTE)
        else:
            problems.worked(line.deployment, "receiving", line.channel.name, store.clock.now())
        if ("receiving", line.channel.name) in line.deployment.worked_at:  # It may have been set by hand.
            return


async def acknowledge(channel: Channel, events: Sequence[Event]) -> None:
    if type(channel).acknowledge is not Channel.acknowledge:  # Spares most webhooks a timer.
        with suppress(Exception):
            await asyncio.wait_for(channel.acknowledge(events), _ACKNOWLEDGE_SECONDS)


async def _report(what: str, store: Store, line: Line, error: Exception, failures: int) -> float:
    """Returns the seconds until the next try."""
    name, expected = line.channel.name, error if isinstance(error, SendError) else None
    log.warning(what, channel=name, **({"reason": str(expected)} if expected else error_location(error)))
    reason = str(expected or type(error).__name__).rstrip(".")
    alert = Alert(f"{name} cannot receive", f"{reason}. Customers' messages may not be reaching us.")
    patience = 0 if expected and expected.kind == "fault" else problems.PATIENCE
    with suppress(StoreError):
        await store.write(problems.report, line.deployment, "receiving", name, alert, patience=patience)
    return max(backoff(failures, longest=MINUTE), expected.wait if expected else 0)


class Poller:
    """The cursor is stored with what it brought."""

    def __init__(self, services: Services, line: Line, on_caught_up: Callable[[], Awaitable[None]]) -> None:
        self._on_caught_up = on_caught_up
        self._services = services
        self._line = line
        self._fact = f"cursor:{line.channel.name}"
        self._failures = 0
        self._id = new_id()
        self.caught_up = asyncio.Event()
        services.catching_up.add(line.channel.name)

    async def run(self) -> None:
        try:
            await self._keep_polling()
        finally:
            with suppress(StoreError):
                await self._hold_lease(0)

    async def _keep_polling(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            first = tasks.create_task(self.poll())
            await asyncio.wait([first], timeout=_LONGEST_HOLD)
            self._services.catching_up.remove(self._line.channel.name)
            self.caught_up.set()
            with suppress(StoreError):
                await self._on_caught_up()
        wait = first.result()
        while True:
            await asyncio.sleep(wait)
            wait = await self.poll()

    async def poll(self) -> float:
        """Ask once. Returns the seconds until the next time."""
        store, channel = self._services.store, self._line.channel
        try:
            if not await self._hold_lease(_LEASE_SECONDS):
                return _STANDBY_SECONDS
            cursor = await store.read(facts.get, self._fact)
            polled = await channel.poll(cursor)
            if polled.events or polled.cursor != cursor:
                await store.write(self._keep, polled)
                await acknowledge(channel, polled.events)
        except Exception as error:
            self._failures += 1
            return await _report("poll_failed", store, self._line, error, self._failures)
        problems.worked(self._line.deployment, "receiving", channel.name, store.clock.now())
        self._failures = 0
        return polled.wait

    async def _hold_lease(self, seconds: float) -> bool:
        store, channel = self._services.store, self._line.channel
        contested = store.shared and channel.polls_alone
        return not contested or await store.write(facts.hold_lease, f"poll:{channel.name}", self._id, seconds)

    def _keep(self, tx: Transaction, polled: Polled) -> None:
        arrivals.accept(tx, self._line, polled.events, None)
        facts.put(tx, self._fact, polled.cursor)
