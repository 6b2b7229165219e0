"""Messaging providers on a bad day: they repeat, delay and lose webhooks, and fail sends."""

import asyncio
import re
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from statistics import median

from aiohttp import ClientTimeout, web

from faults.channels import APIS
from faults.evidence import Seen, Try, Written
from faults.sends import DOWN
from frontdesk.testing.script import Fail, Hang
from frontdesk.testing.simulator.service import AcceptThenDrop, AcceptThenHang, Drop

GATEWAY_ERROR, THROTTLED, TIMED_OUT = "gateway error", "throttled", "timed out"
SEND_FAULTS = {
    THROTTLED: (0.02, Fail(429, retry_after=1)),
    "failed": (0.01, Fail(500)),
    "refused": (0.003, Fail(400)),
    GATEWAY_ERROR: (0.003, Fail(502)),
    "gateway error after it was accepted": (0.003, None),
    "dropped": (0.003, Drop()),
    "dropped after it was accepted": (0.005, AcceptThenDrop()),
    TIMED_OUT: (0.002, Hang()),
    "timed out after it was accepted": (0.003, AcceptThenHang()),
    # So that kills land both before and after the provider has accepted one.
    "slow": (0.2, Hang(0.2)),
    "slow after it was accepted": (0.2, AcceptThenHang(0.2)),
    DOWN: (0, Fail(502)),
}
"""`faults.sends` says which of these are the provider's own failures."""
LOST_RECEIPTS = 0.3
_KEY = re.compile(rb"frontdesk:(\d+):")


@dataclass
class Trouble:
    """A fault that a scene arranges for one customer's next new message."""

    fault: str
    tries: float
    """How many more of that message's tries are to meet it."""
    message_id: int | None = None
    met: asyncio.Event = field(default_factory=asyncio.Event)


class Provider:
    """All three at once. A customer is on the one that they joined."""

    def __init__(self, sim, servers, dice, evidence):
        self.acknowledged = 0
        self.under_way = set()
        self.troubles = {}
        """By customer."""
        self._sim, self._servers, self._dice, self._evidence = sim, servers, dice, evidence
        self._apis = {api.channel: api(sim) for api in APIS}
        self._news = {}
        self._waits = deque([0], maxlen=50)
        self._accepting = None
        for api in self._apis.values():
            api.service.attempt = partial(self._attempt, api.service, api.service.attempt)
            api.service.on_send = partial(self._accepted, api)

    @property
    def attempts(self):
        """Webhooks that were answered, with whatever status."""
        return self._evidence.statuses.total()

    @property
    def usual_wait(self):
        """How long the latest replies took, of those that came."""
        return median(self._waits)

    def join(self, customer, number=0):
        """The numbers go round the providers. Gives the record of what is seen of the customer."""
        return self._evidence.customers.setdefault(customer, Seen(APIS[number % len(APIS)].channel))

    def write(self, customer, text, *, at=None, button=None, is_echo=False):
        """A message that has been written, and is yet to be posted."""
        seen = self._evidence.customers[customer]
        api = self._apis[seen.channel]
        at = at or max([time.time(), *(each.at + 0.002 for each in seen.written[-1:])])
        if button:
            event = api.service.tap(customer, text, button, at=at)
        else:
            event = (api.service.staff_reply if is_echo else api.service.text)(customer, text, at=at)
        seen.written.append(Written(api.mid(event), text, at, button, is_echo))
        return api, event, seen.written[-1]

    async def post(self, *messages):
        """One customer's messages, in as few webhooks as their provider allows. Returns when each has had a 200."""
        api = messages[0][0]
        for start in range(0, len(messages), api.events_in_a_webhook):
            _, events, written = zip(*messages[start : start + api.events_in_a_webhook], strict=True)
            body = api.service.body(*events)
            if self._dice.chance("webhook repeated", 0.15):
                self._later(self._deliver(api, body, self._dice.choice([0, 0, 0.1, 3])))
            await self._deliver(
                api, body, self._dice.random() if self._dice.chance("webhook late", 0.1) else 0
            )
            for each in written:
                each.acknowledged_at = time.time()
                self.acknowledged += not each.is_echo

    async def reply(self, customer, count, seconds):
        """The latest message to a customer, once there are more than `count`. None if that takes too long."""
        received = self._evidence.customers[customer].received
        if len(received) == count:
            news = self._news[customer] = asyncio.Event()
            since = time.monotonic()
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), seconds)
                self._waits.append(time.monotonic() - since)
        return received[-1] if len(received) > count else None

    async def _attempt(self, service, attempt, request, accept, to):
        """Stands before the simulator's own handling of a valid send, to choose its fault and to note it."""
        message_id = int(_KEY.search(await request.read())[1])
        this = Try(message_id, time.time(), self._choose_a_fault(to, message_id))
        self._evidence.customers[to].tries.append(this)
        if fault := this.fault and SEND_FAULTS[this.fault][1]:
            service.faults.add(fault)

        def accept_this():
            self._accepting = this
            return accept()

        response = await attempt(request, accept_this, to)
        # A gateway's error lacks the provider's own words, which would say that nothing was sent.
        return (
            web.Response(status=502) if this.fault == DOWN or GATEWAY_ERROR in str(this.fault) else response
        )

    def _choose_a_fault(self, to, message_id):
        if trouble := self.troubles.get(to):
            is_new = all(each.message_id != message_id for each in self._evidence.customers[to].tries)
            if is_new and trouble.message_id is None:
                trouble.message_id = message_id
            if trouble.message_id == message_id and trouble.tries:
                trouble.tries -= 1
                trouble.met.set()
                return trouble.fault
        if to.startswith("trap"):
            return None
        return next(
            (name for name, (share, _) in SEND_FAULTS.items() if self._dice.chance(f"send {name}", share)),
            None,
        )

    def _accepted(self, api, sent):
        this = self._accepting
        this.arrived_at, this.text, this.buttons = sent.at, sent.text, [id for _, id in sent.choices]
        self._evidence.customers[sent.recipient].received.append(this)
        if news := self._news.pop(sent.recipient, None):
            news.set()
        if api.channel.has_receipts and not self._dice.chance("receipt lost", LOST_RECEIPTS):
            self._later(self._post_a_receipt(api, sent, this))

    async def _post_a_receipt(self, api, sent, accepted):
        await self._deliver(api, api.service.body(api.receipt(sent)), self._dice.random() / 2)
        accepted.receipt_acknowledged_at = time.time()

    def _later(self, work):
        self.under_way.add(task := self._sim.spawn(work))
        task.add_done_callback(self.under_way.discard)

    async def _deliver(self, api, body, delay):
        await asyncio.sleep(delay)
        await self._servers.insist(
            "POST",
            f"/webhooks/{api.channel.name}",
            statuses=self._evidence.statuses,
            data=body,
            headers=api.service.sign(body),
            timeout=ClientTimeout(total=20),
        )
