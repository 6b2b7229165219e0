"""The console's pages over HTTP, with 100,000 conversations and a million messages. See docs/console.md.

It runs on SQLite, and also on PostgreSQL if FRONTDESK_TEST_POSTGRES names a throwaway server on this machine.
"""

import asyncio
import itertools
import os
import random
import tempfile
import time
from pathlib import Path
from statistics import median

import aiohttp
import psutil
import structlog
from sqlalchemy import insert, text

from benchmarks.databases import database
from frontdesk import Assistant, Turn
from frontdesk.core.events import Sender
from frontdesk.core.messages import Content
from frontdesk.engine.local_chat import LocalChat
from frontdesk.store import schema
from frontdesk.testing import Rig

CONVERSATIONS = 100_000
MESSAGES_EACH = 10
ROUNDS = 5
TURNS = 500
LIMIT_MS = 200
ME = "ana@example.org"

SYLLABLES = [first + second for first in "bdgklmnprst" for second in "aeiou"]
WORDS = ["".join(each) for each in itertools.product(SYLLABLES, repeat=3)][::3]
random.Random(1).shuffle(WORDS)
# As in real text, the commonest word is in most messages, and most words are in very few.
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))

INBOX = "/console/conversations"
PAGES = {
    "Open": INBOX,
    "Open, page 500": f"{INBOX}?page=500",
    **{
        view.capitalize(): f"{INBOX}?view={view}"
        for view in ("waiting", "urgent", "mine", "failed", "closed")
    },
    "A rare channel": f"{INBOX}?channel=web",
    "An assistant with none": f"{INBOX}?assistant=none",
    "Search: the commonest word": f"{INBOX}?q={WORDS[0]}",
    "Search: two common words": f"{INBOX}?q={WORDS[0]}+{WORDS[1]}",
    "Search: the 100th word": f"{INBOX}?q={WORDS[100]}",
    "Search: a rare word": f"{INBOX}?q={WORDS[30_000]}",
    "Search: a common and a rare word": f"{INBOX}?q={WORDS[30_000]}+{WORDS[0]}",
    "Search: an unfinished word": f"{INBOX}?q={WORDS[5][:4]}",
    "Search: no match": f"{INBOX}?q=nowhere",
    "Search: a phone number": f"{INBOX}?q=0812+0005+4321",
    "Search within a view": f"{INBOX}?q={WORDS[0]}&view=waiting",
    "A conversation": f"{INBOX}/{CONVERSATIONS // 2:020}",
    "People to link": f"{INBOX}/{CONVERSATIONS // 2:020}/link?q={WORDS[100]}",
    "Audit trail, one person": "/console/audit?actor=nobody",
}

echo = Assistant(instructions="Answer.")


@echo.before_turn
async def answer(turn: Turn) -> None:
    turn.say(turn.text)


def main():
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))
    for name, server in (("SQLite", None), ("PostgreSQL", os.environ.get("FRONTDESK_TEST_POSTGRES"))):
        if server or name == "SQLite":
            print(f"\n{name}")
            with tempfile.TemporaryDirectory() as folder, database(server) as url:
                asyncio.run(run(Path(folder), url))


async def run(folder, url):
    async with Rig(echo, folder, database_url=url) as rig:
        for first in range(0, CONVERSATIONS, 1000):
            await rig.desk.store.write(seed, range(first, first + 1000))
        if url:  # A running server's autovacuum would have done this.
            with rig.desk.store.engine.connect().execution_options(
                isolation_level="AUTOCOMMIT"
            ) as connection:
                connection.exec_driver_sql("VACUUM ANALYZE")
        await time_pages(rig)
        await time_turns(rig)


async def time_pages(rig):
    print("| Page | Rows | ms | CPU ms |\n| --- | --- | --- | --- |")
    async with aiohttp.ClientSession(rig.url, cookie_jar=aiohttp.CookieJar(unsafe=True)) as http:
        await http.get(await rig.sign_in(ME, "admin"))
        for name, path in PAGES.items():
            times, cpu = [], await cpu_seconds(rig)
            for _ in range(ROUNDS):
                started = time.perf_counter()
                page = await (await http.get(path, raise_for_status=True)).text()
                times.append(1000 * (time.perf_counter() - started))
            cpu = 1000 * (await cpu_seconds(rig) - cpu) / ROUNDS
            rows = page.count('class="conversation ') + page.count('name="other"')
            over = " (over the limit)" * (median(times) > LIMIT_MS)
            print(f"| {name} | {rows} | {median(times):.0f}{over} | {cpu:.0f} |", flush=True)


async def time_turns(rig):
    """What the full-text index adds to a turn that does nothing else."""
    dice = random.Random(2)

    async def turns():
        cpu = await cpu_seconds(rig)
        for number in range(TURNS):
            chat = LocalChat(rig.desk, rig.desk.lines["web"], Sender((f"bench:{number % 50}",), "bench"))
            await chat.send(Content(text=sentence(dice)))
            await rig.desk.dispatcher.idle()
        return 1000 * (await cpu_seconds(rig) - cpu) / TURNS

    await turns()
    indexed = await turns()
    drop = (
        "DROP TRIGGER search_added"
        if rig.desk.store.engine.name == "sqlite"
        else "DROP INDEX search_messages"
    )
    await rig.desk.store.write(lambda tx: tx.run(text(drop)))
    print(f"CPU a turn: {indexed:.1f} ms with the full-text index, {await turns():.1f} ms without")


async def cpu_seconds(rig):
    """Of this process, and of the PostgreSQL processes that serve it."""
    ours = text("SELECT pid FROM pg_stat_activity WHERE datname = current_database()")
    local = rig.desk.store.engine.name == "sqlite"
    pids = [] if local else await rig.desk.store.read(lambda tx: tx.run(ours).scalars().all())
    return time.process_time() + sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)


def sentence(dice):
    return " ".join(dice.choices(WORDS, cum_weights=WEIGHTS, k=dice.randint(3, 25)))


def seed(tx, numbers):
    """Of the conversations, 30% are closed, 3% are with staff, 2% ask for a person, 2% are urgent and 1% failed."""
    dice, people, conversations, messages = random.Random(numbers[0]), [], [], []
    for number in numbers:
        id, at, phone = f"{number:020}", tx.now - 60 * (CONVERSATIONS - number), f"62812{number:08}"
        status = dice.choices(["bot", "closed", "takeover", "handoff"], [65, 30, 3, 2])[0]
        shared = {"id": id, "workspace": "default", "created_at": at}
        people.append({**shared, "name": " ".join(dice.choices(WORDS, k=2)).title(), "phone": phone})
        conversations.append(
            {
                **shared,
                **dict.fromkeys(("version", "arrivals", "restarts", "summary_through", "unread"), 1),
                "assistant": "assistant",
                "channel": "web" if number % 5000 == 0 else "page",
                "person_id": id,
                "address": phone,
                "status": status,
                "state": {"memory": {"note": sentence(dice)}},
                "hazards": {},
                "opted_out": False,
                "urgent": status != "closed" and dice.random() < 0.03,
                "handoff_reason": "user_requested" if status == "handoff" else None,
                "claimed_by": dice.choice([ME, *"bcdefghij"]) if status == "takeover" else None,
                "updated_at": at,
            }
        )
        for place in range(MESSAGES_EACH):
            failed = place == 1 and number % 100 == 0
            messages.append(
                {
                    **dict.fromkeys(("part", "parts", "attempts", "doubts"), 0),
                    "conversation_id": id,
                    "role": "assistant" if place % 2 else "customer",
                    "status": "failed" if failed else "read" if place % 2 else "answered",
                    "error": "Not delivered" if failed else None,
                    "text": sentence(dice),
                    "created_at": at,
                    "urgent": False,
                }
            )
    actions = [
        {"workspace": "default", "actor": ME, "action": "replied in", "subject": "", "created_at": tx.now}
    ]
    tx.run_many(insert(schema.people), people)
    tx.run_many(insert(schema.conversations), conversations)
    tx.run_many(insert(schema.messages), messages)
    tx.run_many(insert(schema.audit), actions * len(numbers))
