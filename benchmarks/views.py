"""How long the pages of records and the overview take, over HTTP, on a large store."""

import asyncio
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import aiohttp
from sqlalchemy import text

from frontdesk import Record
from frontdesk.assistants.damage.report import Report
from frontdesk.assistants.leads.lead import Lead
from frontdesk.core.staging import Change
from frontdesk.store import activity, counters, records
from frontdesk.store.transaction import Transaction
from frontdesk.testing import Rig

RECORDS = 50_000
MESSAGES = 1_000_000
TARGET_MS = 200

REPORTS, LEADS = "/console/records/assistant/Report", "/console/records/assistant/Lead"
REPORT_PAGES = (
    *("", "?page=200", "?flag=Danger", "?level=Minor&work=Unassigned&county=Harris"),
    *("?q=zzzz", "?q=street", "?q=ba+street&level=Major", "/map", "/map?level=Minor"),
    *("/points", "/points?level=Minor", "/points?q=street", "/duplicates", "/counts"),
)
LEAD_PAGES = ("", "?page=200", "?tier=Hot", "?tier=Hot&stage=Completed", "?q=zzzz", "?q=toko")

dice = random.Random(0)


def _word() -> str:
    return "".join(dice.choice("bdfgklmnprstv") + dice.choice("aeiou") for _ in range(3)).title()


def _reports() -> Iterator[Record]:
    phone = ""
    for number in range(RECORDS):
        phone = phone if number % 20 == 1 else f"(281) 5{number // 10_000:02}-{number % 10_000:04}"
        located = dice.random() < 0.9
        yield Report.model_construct(
            **_stamps(number),
            name=f"{_word()} {_word()}",
            address=f"{dice.randrange(9999)} {_word()} Street, Houston",
            phone=phone,
            description="Water came into every room. " * 8,
            event="Storm",
            status=dice.choices(("completed", "pending"), (9, 1))[0],
            county=dice.choice(("Harris", "Harris", "Fort Bend", "Galveston", "Liberty")),
            extent=dice.choice(("cosmetic", "minor", "minor", "structural", "destroyed")),
            tenure=dice.choice(("owner", "renter")),
            hazards=("gas",) * (dice.random() < 0.02),
            residents=("over_60",) * (dice.random() < 0.2),
            work_status=dice.choice(("unassigned", "assigned", "done")),
            latitude=dice.uniform(29, 30.5) if located else None,
            longitude=dice.uniform(-96, -94.5) if located else None,
        )


def _leads() -> Iterator[Record]:
    for number in range(RECORDS):
        score = dice.randrange(100)
        tier = "hot" if score >= 70 else "warm" if score >= 40 else "cold"
        stage = {"hot": "handoff", "warm": "scoring", "cold": "completed"}[tier]
        yield Lead(
            **_stamps(number),
            name=_word(),
            business_type=f"Toko {_word()}",
            score=score,
            tier=tier,
            stage=stage,
        )


def _stamps(number: int) -> dict:
    at = datetime.fromtimestamp(time.time() - 60 * number, UTC)
    return {
        "id": f"{dice.getrandbits(48):012X}",
        "owner": f"person{number}",
        "created_at": at,
        "updated_at": at,
    }


def _add_messages(tx: Transaction) -> None:
    """Over 90 days, with the daily totals that their turns would have kept."""
    tx.run(
        text(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :count) "
            "INSERT INTO messages "
            "(conversation_id, role, status, text, created_at, urgent, part, parts, attempts, doubts) "
            "SELECT 'c' || (i / 10), 'customer', 'answered', '', :now - i * 7.7, false, 0, 1, 0, 0 FROM n"
        ),
        count=MESSAGES,
        now=tx.now,
    )
    for ago in range(90):
        for what in ("conversations", "handoffs", "dollars", *(f"replies_{band}" for band in range(4))):
            counters.add(tx, f"{what}:assistant", activity.day(tx.now - ago * 86_400), dice.randrange(3000))


async def _measure(use: str, made: Iterator[Record], pages: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with Rig(use, Path(folder)) as rig:
            store, scope = rig.desk.store, rig.desk.deployments["assistant"].scope()
            while changes := [Change(None, each) for each in islice(made, 10_000)]:
                await store.write(records.apply, scope, changes, "benchmark")
            if use == "leads":
                await store.write(_add_messages)
            async with aiohttp.ClientSession(rig.url, cookie_jar=aiohttp.CookieJar(unsafe=True)) as http:
                (await http.get(await rig.sign_in("ana@example.org", "agent"))).release()
                for page in pages:
                    wall, cpu = map(
                        statistics.median, zip(*[await _time(http, page) for _ in range(5)], strict=True)
                    )
                    verdict = "" if wall < TARGET_MS else f"  over {TARGET_MS} ms"
                    print(
                        f"{page.rpartition('assistant/')[2]:52}{wall:6.0f} ms{cpu:6.0f} ms of CPU{verdict}",
                        flush=True,
                    )


async def _time(http: aiohttp.ClientSession, page: str) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    async with http.get(page, allow_redirects=False) as response:
        assert response.status == 200 and await response.read(), page
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def main() -> None:
    print(f"{RECORDS:,} records of each type and {MESSAGES:,} messages, on SQLite. The median of 5 requests.")
    asyncio.run(_measure("damage", _reports(), [REPORTS + each for each in REPORT_PAGES]))
    asyncio.run(
        _measure("leads", _leads(), [*(LEADS + each for each in LEAD_PAGES), "/console/overview?days=90"])
    )
