"""A messaging provider on a bad day: it repeats, delays and loses webhooks, and fails sends."""

import asyncio
import time
from collections import Counter, deque
from contextlib import suppress
from statistics import median

from aiohttp import ClientError, ClientTimeout

from faults.evidence import Received, Written
from frontdesk.testing.script import Fail, Hang
from frontdesk.testing.simulator.faults import AcceptThenDrop, AcceptThenHang, Drop

SEND_FAULTS = {
    "send throttled": (0.02, Fail(429, retry_after=1)),
    "send failed": (0.01, Fail(500)),
    "send refused": (0.003, Fail(400)),
    "send dropped": (0.003, Drop()),
    "send dropped after it was accepted": (0.005, AcceptThenDrop()),
    "send timed out": (0.002, Hang()),
    "send timed out after it was accepted": (0.003, AcceptThenHang()),
    # So that kills land both before and after the provider has accepted one.
    "send slow": (0.2, Hang(0.2)),
    "send slow after it was accepted": (0.2, AcceptThenHang(0.2)),
}
LOST_ECHOES = 0.3
_MOST_OPEN = 48
"""To one server. A slow machine would otherwise spend itself on requests that had already timed out."""


class Provider:
    def __init__(self, sim, session, dice, evidence, servers):
        """`servers` gives the addresses that are up."""
        self.page = sim.messenger
        self.acknowledged = 0
        self.under_way = set()
        self.throttled = {}
        """Customers to whom every send is turned away, each with an event that is set when one has been."""
        self._sim, self._session, self._dice = sim, session, dice
        self._evidence, self._servers = evidence, servers
        self._news = {}
        self._waits = deque([0], maxlen=50)
        self._open = Counter()
        """Requests, by server."""
        self.page.echoes = False
        self.page.on_send = self._accepted
        self.page.faults.take = self._send_fault

    @property
    def attempts(self):
        """Webhooks that were answered, with whatever status."""
        return self._evidence.statuses.total()

    @property
    def usual_wait(self):
        """How long the latest replies took, of those that came."""
        return median(self._waits)

    def write(self, customer, text, *, at=None, button=None, by_staff=False):
        """A message that has been written, and is yet to be posted."""
        earlier = self._evidence.written[customer]
        at = at or max([time.time(), *(each.at + 0.002 for each in earlier[-1:])])
        if button:
            event = self.page.tap(customer, text, button, at=at)
        else:
            event = (self.page.staff_reply if by_staff else self.page.text)(customer, text, at=at)
        earlier.append(Written(event["message"]["mid"], text, at, button, by_staff))
        return event, earlier[-1]

    async def post(self, *messages):
        """In one webhook, perhaps late and perhaps several times. Returns at the first 200."""
        body = self.page.body(*(event for event, _ in messages))
        if self._dice.chance("webhook repeated", 0.15):
            self._later(self._deliver(body, self._dice.choice([0, 0, 0.1, 3])))
        await self._deliver(body, self._dice.random() if self._dice.chance("webhook late", 0.1) else 0)
        for _, written in messages:
            written.acknowledged_at = time.time()
            self.acknowledged += not written.by_staff

    async def reply(self, customer, seen, seconds):
        """The latest message to a customer, once there are more than `seen`. None if that takes too long."""
        received = self._evidence.received[customer]
        if len(received) == seen:
            news = self._news[customer] = asyncio.Event()
            since = time.monotonic()
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), seconds)
                self._waits.append(time.monotonic() - since)
        return received[-1] if len(received) > seen else None

    def _send_fault(self, to):
        if to in self.throttled:
            self.throttled[to].set()
            return Fail(429, retry_after=1)
        return None if to.startswith("trap") else self._dice.fault(SEND_FAULTS)

    def _accepted(self, sent):
        received = Received(sent.key, sent.text, [id for _, id in sent.choices], sent.at)
        self._evidence.received[sent.recipient].append(received)
        if news := self._news.pop(sent.recipient, None):
            news.set()
        if not self._dice.chance("echo lost", LOST_ECHOES):
            self._later(self._echo(sent, received))

    async def _echo(self, sent, received):
        event = self.page.staff_reply(sent.recipient, sent.text)
        event["message"] |= {"mid": sent.id, "app_id": self.page.app_id, "metadata": sent.key}
        await self._deliver(self.page.body(event), self._dice.random() / 2)
        received.echo_acknowledged_at = time.time()

    def _later(self, work):
        self.under_way.add(task := self._sim.spawn(work))
        task.add_done_callback(self.under_way.discard)

    async def _deliver(self, body, delay):
        await asyncio.sleep(delay)
        while await self._try(body) != 200:  # noqa: ASYNC110
            await asyncio.sleep(0.1 + self._dice.random() / 2)

    async def _try(self, body):
        if not (servers := [each for each in self._servers() if self._open[each] < _MOST_OPEN]):
            return None
        server = self._dice.choice(servers)
        url, timeout = f"{server}/webhooks/page", ClientTimeout(total=20)
        self._open[server] += 1
        try:
            async with self._session.post(
                url, data=body, headers=self.page.sign(body), timeout=timeout
            ) as got:
                self._evidence.statuses[got.status] += 1
                return got.status
        except (ClientError, TimeoutError):
            return None
        finally:
            self._open[server] -= 1
