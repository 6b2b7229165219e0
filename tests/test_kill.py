"""SIGKILL at random moments, under bursts of duplicated webhooks.

For a long run with the real hold: KILLS=60 HOLD_SECONDS=30 SEED=2 pytest tests/test_kill.py -s
"""

import asyncio
import json
import os
import random
import time
from collections import Counter
from contextlib import suppress
from itertools import groupby, pairwise
from pathlib import Path

from sqlalchemy import select

from frontdesk.store import backlog, conversations, messages, outbox, schema
from frontdesk.store.database import Store
from frontdesk.testing import ServerProcess
from frontdesk.testing.script import Call, Script
from frontdesk.testing.simulator import AcceptThenHang, Hang, Simulator
from tests.fixtures import OPENAI

KILLS = int(os.environ.get("KILLS", 4))
HOLD = float(os.environ.get("HOLD_SECONDS", 4))
SEED = int(os.environ.get("SEED", 1))
CUSTOMERS_A_RUN = 25


class Storm:
    """Customers, the provider and the model, and what each of them saw."""

    def __init__(self, sim):
        self.random = random.Random(SEED)
        self.page = sim.messenger
        self.written = {}
        self.echoed_at = {}
        self.starts = []
        self.page.on_send = self._lose_some_echoes
        self.page.redelivery_pause, self.page.redeliveries = 0.2, 10_000
        self._deliver, self.page.deliver = self.page.deliver, self._watched_delivery
        self._acknowledged = set()
        sim.model.script = Script(then=self._think)

    def new_customer(self):
        customer, draw = str(1000 + len(self.written)), self.random
        words = self.written[customer] = [f"w{customer}x{n}" for n in range(draw.randint(1, 8))]
        pauses = [draw.choice([0, 0.02, None, None]) for _ in words]
        copies = [draw.choice([1, 1, 2, 3]) for _ in words]
        # Slow sends, so that kills land both before and after the provider has accepted one.
        for _ in words:
            self.page.faults.add(draw.choice([Hang, AcceptThenHang])(draw.random() / 4), to=customer)
        self.page.sim.spawn(self._write(customer, words, pauses, copies))

    def all_acknowledged(self):
        return len(self._acknowledged) == sum(map(len, self.written.values()))

    def started_before(self, moment):
        return max(start for start in self.starts if start <= moment)

    async def _write(self, customer, words, pauses, copies):
        for word, pause, times in zip(words, pauses, copies, strict=True):
            body = self.page.body(self.page.text(customer, word))
            for _ in range(times):
                self.page.deliver_later(body)
            if pause is None:  # Until the next reply, if it is not long in coming.
                with suppress(TimeoutError):
                    await self.page.wait_for(customer, len(self.page.sent_to(customer)) + 1, timeout=1)
            else:
                await asyncio.sleep(pause)

    async def _watched_delivery(self, body):
        if (status := await self._deliver(body)) == 200:
            message = json.loads(body)["entry"][0]["messaging"][0]["message"]
            if message.get("is_echo"):
                self.echoed_at.setdefault(message["mid"], time.time())
            else:
                self._acknowledged.add(message["text"])
        return status

    def _lose_some_echoes(self, sent):
        self.page.echoes = random.Random(f"{SEED}{sent.text}").random() < 0.5

    async def _think(self, request):
        await asyncio.sleep(0.02)
        words = request.last_user_text.split()
        return " ".join(words) if request.returned else Call("note", words=words)


async def test_nothing_acknowledged_is_lost_or_doubled(tmp_path):
    async with Simulator() as sim:
        storm = Storm(sim)
        config = {
            "assistants": {"tally": {"use": "tests.tally:assistant", "model": OPENAI}},
            "channels": {"page": {**sim.messenger.settings, "assistant": "tally", "quiet_seconds": 0.05}},
        }
        environment = {"PYTHONPATH": str(Path(__file__).parents[1]), "HOLD_SECONDS": str(HOLD)}
        server = ServerProcess(tmp_path, config, environment=sim.environment | environment)
        async with server, Store(server.data_dir) as store:
            sim.messenger.webhook_url = f"{server.url}/webhooks/page"
            for _ in range(KILLS):
                await run_until_killed(server, storm)
                await server.start()
            storm.starts.append(time.time())
            async with asyncio.timeout(HOLD + 60):
                while not storm.all_acknowledged() or await store.read(unfinished):  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
            figures = Counter()
            for customer in storm.written:
                figures += await store.read(check, storm, customer)

    print(f"\n{KILLS} kills: {dict(figures)}")
    assert figures["in doubt"], "No kill landed during a send, so this proved too little"
    assert sim.rejections == []
    assert "level=error" not in server.output


async def run_until_killed(server, storm):
    """The moment goes by progress, so that a slow machine is tested no less."""
    storm.starts.append(time.time())
    page, draw = storm.page, storm.random
    for _ in range(CUSTOMERS_A_RUN):
        storm.new_customer()
    sends = len(page.sent) + draw.randint(1, 2 * CUSTOMERS_A_RUN)
    with suppress(TimeoutError):
        await page.until(lambda: len(page.sent) >= sends, 10, str)
    await asyncio.sleep(draw.random() / 20)
    await server.kill()


def unfinished(tx):
    return backlog.due(tx, [("default", "tally", "page")], tx.now + 3600)


def check(tx, storm, customer):
    [conversation] = conversations.at_address(tx, customer)
    transcript = messages.latest(tx, conversation.id, 1000)
    heard = [each for each in transcript if each.role == "customer"]
    replies = [outbox.get(tx, conversation.id, each.id) for each in transcript if each.role == "assistant"]
    texts = [reply.message.text for reply in replies]

    # Each message is stored once, is in one reply, and changed the record once.
    written, answered = storm.written[customer], " ".join(texts).split()
    assert sorted(each.text for each in heard) == sorted(answered) == written
    mine = select(schema.records).where(schema.records.c.owner == conversation.person_id)
    [tally] = tx.run(mine).all()
    assert (json.loads(tally.data)["words"], tally.version) == (answered, len(replies))

    # The provider got those replies and no others, in order, with any repeat straight after its original.
    runs = [(text, list(run)) for text, run in groupby(storm.page.sent_to(customer), lambda sent: sent.text)]
    copies = dict(runs)
    assert [text for text, _ in runs] == [text for text in texts if text in copies]

    figures = Counter(messages=len(heard), replies=len(replies))
    for reply, newer in pairwise([*replies, None]):
        sent, status = copies.get(reply.message.text, []), reply.message.status
        # Only a crash during its send can cost a reply, and then staff are shown that.
        assert (status == "sent" and sent) or (status == "unconfirmed" and reply.doubts)
        if len(sent) > 1:
            check_repeat(storm, reply, newer, *sent)
        figures.update({"in doubt": bool(reply.doubts), "flagged": status == "unconfirmed"})
        figures.update({"repeated": len(sent) > 1, "flagged and never arrived": not sent})
    return figures


def check_repeat(storm, reply, newer, first, second, *more):
    """Once more, after a crash and a hold in which no echo came and no newer reply was written."""
    restart = storm.started_before(second.at)
    held_until = restart + HOLD / 2  # The server's clock started a little before we heard of it.
    assert reply.doubts and not more
    assert first.at < restart < held_until < second.at
    assert storm.echoed_at.get(first.mid, second.at) > held_until
    assert newer is None or newer.message.created_at > held_until
