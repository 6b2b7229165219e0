"""What a site holds, and how much of it is usual."""

import random
import time
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from sqlalchemy import insert

from benchmarks.wide import cases, prose
from benchmarks.wide.site import ME
from frontdesk.assistants.damage.report import Report
from frontdesk.assistants.leads.lead import Lead
from frontdesk.core.staging import Change
from frontdesk.store import counters, records, schema, search
from frontdesk.store.records import Scope


class Amount(NamedTuple):
    usual: int
    unit: str


_MESSAGES_EACH = 10
SECTIONS_EACH = 10
CONVERSATIONS = Amount(10_000, "conversations")
MESSAGES = Amount(_MESSAGES_EACH * CONVERSATIONS.usual, "messages")
REPORTS = Amount(5000, "reports")
LEADS = Amount(5000, "leads")
CASES = Amount(5000, "cases")
SECTIONS = Amount(100, "sections")


async def conversations(site):
    total = site.count(CONVERSATIONS)
    for first in range(0, total, 5000):
        await site.store.write(_add_conversations, range(first, min(first + 5000, total)), total)
    await site.store.write(_add_daily_totals)
    await search.catch_up(site.store)
    _analyze(site.store.engine)


async def reports(site):
    await _add_records(site, "damage", Report, _reports(random.Random(3), site.count(REPORTS)))


async def leads(site):
    await _add_records(site, "leads", Lead, _leads(random.Random(4), site.count(LEADS)))


async def caseload(site):
    printed = await site.command("perm", "import", case_file(site, CASES, "csv"), "--owner", ME)
    assert f"{site.count(CASES):,} added" in printed, printed
    _analyze(site.store.engine)


async def manuals(site):
    dice, folder = random.Random(5), site.folder / "manuals"
    folder.mkdir()
    for number in range(max(site.count(SECTIONS) // SECTIONS_EACH, 1)):
        (folder / f"{number}.md").write_text(prose.manual(dice, SECTIONS_EACH))
    await site.command("knowledge", "add", "manuals", folder)


EVERYTHING = (conversations, reports, leads, caseload, manuals)


def case_file(site, amount, suffix):
    count = site.count(amount)
    if not (file := site.folder / f"cases-{count}.{suffix}").exists():
        {"csv": cases.write_csv, "xlsx": cases.write_xlsx}[suffix](file, count, datetime.now(UTC).date())
    return file


def conversation_id(site):
    """Of one in the middle."""
    return f"{site.count(CONVERSATIONS) // 2:020}"


def _analyze(engine):
    """A running PostgreSQL's autovacuum would have done this."""
    if engine.name == "postgresql":
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")


async def _add_records(site, assistant, type, made):
    scope = Scope("default", assistant)
    await site.store.write(records.reindex, scope, type)  # Or the server would, when it starts.
    while changes := [Change(None, each) for each in islice(made, 10_000)]:
        await site.store.write(records.write, records.prepare(scope, changes), "benchmark")
    _analyze(site.store.engine)


def _add_daily_totals(tx):
    dice = random.Random(6)
    for ago in range(90):
        for what in ("conversations", "handoffs", "dollars", *(f"replies_{band}" for band in range(4))):
            counters.add(tx, f"{what}:leads", counters.day(tx.now - (ago + 1) * 86_400), dice.randrange(3000))


def _add_conversations(tx, numbers, total):
    """Of the conversations, 30% are closed, 3% are with staff, 2% ask for a person, 2% are urgent and 1% failed."""
    dice, people, threads, messages = random.Random(numbers[0]), [], [], []
    for number in numbers:
        id, at, phone = f"{number:020}", tx.now - 60 * (total - number), f"62812{number:08}"
        status = dice.choices(["bot", "closed", "takeover", "handoff"], [65, 30, 3, 2])[0]
        shared = {"id": id, "workspace": "default", "created_at": at}
        people.append({**shared, "name": f"{prose.name(dice)} {prose.name(dice)}", "phone": phone})
        threads.append(
            {
                **shared,
                **dict.fromkeys(("version", "arrivals", "restarts", "summary_through", "unread"), 1),
                "assistant": "leads",
                "channel": "leads_web" if number % 5000 == 0 else "messenger",
                "person_id": id,
                "address": phone,
                "status": status,
                "state": {"memory": {"note": prose.chatter(dice)}},
                "hazards": {},
                "opted_out": False,
                "urgent": status != "closed" and dice.random() < 0.03,
                "handoff_reason": "user_requested" if status == "handoff" else None,
                "claimed_by": dice.choice([ME, *"bcdefghij"]) if status == "takeover" else None,
                "updated_at": at,
            }
        )
        for place in range(_MESSAGES_EACH):
            failed = place == 1 and number % 100 == 0
            messages.append(
                {
                    **dict.fromkeys(("part", "attempts", "doubts"), 0),
                    "parts": 1,
                    "conversation_id": id,
                    "role": "assistant" if place % 2 else "customer",
                    "status": "failed" if failed else "read" if place % 2 else "answered",
                    "error": "Not delivered" if failed else None,
                    "text": prose.chatter(dice),
                    "created_at": at,
                    "urgent": False,
                }
            )
    actions = [
        {"workspace": "default", "actor": ME, "action": "replied in", "subject": "", "created_at": tx.now}
    ]
    tx.run_many(insert(schema.people), people)
    tx.run_many(insert(schema.conversations), threads)
    tx.run_many(insert(schema.messages), messages)
    tx.run_many(insert(schema.audit), actions * len(numbers))


def _reports(dice, count):
    phone = ""
    for number in range(count):
        phone = phone if number % 20 == 1 else f"(281) 5{number // 10_000:02}-{number % 10_000:04}"
        located = dice.random() < 0.9
        yield Report.model_construct(
            **_stamps(dice, number),
            name=f"{prose.name(dice)} {prose.name(dice)}",
            address=f"{dice.randrange(9999)} {prose.name(dice)} Street, Houston",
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


def _leads(dice, count):
    for number in range(count):
        score = dice.randrange(100)
        tier = "hot" if score >= 70 else "warm" if score >= 40 else "cold"
        stage = {"hot": "handoff", "warm": "scoring", "cold": "completed"}[tier]
        yield Lead(
            **_stamps(dice, number),
            name=prose.name(dice),
            business_type=f"Toko {prose.name(dice)}",
            score=score,
            tier=tier,
            stage=stage,
        )


def _stamps(dice, number):
    at = datetime.fromtimestamp(time.time() - 60 * number, UTC)
    return {
        "id": f"{dice.getrandbits(48):012X}",
        "owner": f"person{number}",
        "created_at": at,
        "updated_at": at,
    }
