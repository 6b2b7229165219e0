"""Start-up and the commands. Each time includes starting Python."""

import json
import random
import shutil
import time

from benchmarks.databases import database
from benchmarks.measures import cpu_seconds, peak_memory
from benchmarks.wide import prose, stock
from benchmarks.wide.feature import Features
from benchmarks.wide.site import BY_CPU, ME, POSTGRESQL, Sample
from benchmarks.wide.stock import CASES, EVERYTHING, LEADS, MESSAGES, REPORTS, SECTIONS, Amount
from frontdesk.testing.script import Script
from tests.knowledge.test_formats import docx, pdf

BEFORE_SERVING = Features(served=False)
AFTER_SERVING = Features(served=False)
feature = BEFORE_SERVING.add

SOME_CASES = Amount(500, "cases")
SOME_SECTIONS = Amount(30, "sections")
SCRIPTS = Amount(5, "scripts")
CLAIMS = Amount(20, "claims")
SOURCE = Amount(200, "sentences")


@feature("`perm import`, CSV", CASES, once=True)
async def import_cases(site):
    await site.fill(stock.caseload)


@feature("`knowledge add`, Markdown", SECTIONS, once=True)
async def add_manuals(site):
    await site.fill(stock.manuals)


@feature("`serve`, until it answers", MESSAGES, *EVERYTHING)
async def serve(site):
    started = time.perf_counter()
    async with site.server as server, site.sim.client.get(f"{server.url}/healthz", raise_for_status=True):
        seconds = cpu_seconds(server.pid) if BY_CPU else time.perf_counter() - started
        site.samples.append(Sample(seconds, megabytes=peak_memory(server.pid)))


def command(line, amount, *needs, expect, name=None, typed=""):
    @feature(name or f"`{line}`", amount, *needs)
    async def run(site):
        printed = await site.command(*line.split(), typed=typed)
        assert expect in printed, printed[:2000]


command("--help", MESSAGES, expect="Commands")
command("account list", MESSAGES, stock.conversations, expect=ME)
command("chat leads", MESSAGES, stock.conversations, typed="halo", expect="?", name="`chat`, one message")
command("export leads", LEADS, stock.leads, expect="Toko")
command("export damage --format geojson", REPORTS, stock.reports, expect="Point")
command(f"perm calendar --owner {ME}", CASES, stock.caseload, expect="VEVENT", name="`perm calendar`")
command("knowledge list", SECTIONS, stock.manuals, expect="0.md")
command(
    "knowledge search manuals filter", SECTIONS, stock.manuals, expect="filter", name="`knowledge search`"
)


@feature("`init`", MESSAGES)
async def init(site):
    await site.command("init", f"new-{next(site.numbers)}")


@feature("`doctor`", MESSAGES, stock.conversations)
async def doctor(site):
    site.sim.model.script = Script(then="OK")
    assert "database" in (await site.command("doctor")).lower()


@feature("`test`", SCRIPTS)
async def run_scripts(site):
    await site.command("init", folder := f"new-{next(site.numbers)}")
    site.samples.pop()
    repeats = f"--repeat={site.count(SCRIPTS)}"
    await site.command("test", "conversations.yaml", "--model=guided", "--only=order", repeats, within=folder)


@feature("`perm import`, the same file again", CASES, stock.caseload)
async def import_again(site):
    printed = await site.command("perm", "import", stock.case_file(site, CASES, "csv"), "--owner", ME)
    assert f"{site.count(CASES):,} unchanged" in printed, printed


@feature("`perm deadlines --json`, XLSX", SOME_CASES)
async def deadlines(site):
    printed = await site.command("perm", "deadlines", stock.case_file(site, SOME_CASES, "xlsx"), "--json")
    assert len(json.loads(printed)) == site.count(SOME_CASES)


@feature("`knowledge add`, nothing changed", SECTIONS, stock.manuals)
async def add_again(site):
    assert "unchanged" in await site.command("knowledge", "add", "manuals", "manuals")


@feature("`knowledge add`, a PDF, a DOCX and a web page", SOME_SECTIONS, once=True)
async def add_formats(site):
    dice, folder = random.Random(8), site.folder / "formats"
    pages, paragraphs, parts = (
        prose.sections(dice, max(site.count(SOME_SECTIONS) // 3, 1)) for _ in range(3)
    )
    folder.mkdir()
    (folder / "a.pdf").write_bytes(pdf(*(text.split(". ") for _, text in pages)))
    (folder / "b.docx").write_bytes(docx(*(("Normal", text) for _, text in paragraphs)))
    (folder / "c.html").write_text("".join(f"<h2>{heading}</h2><p>{text}</p>" for heading, text in parts))
    assert "3 added" in await site.command("knowledge", "add", "formats", folder)


@feature("`knowledge check`, 5 sentences in each source", CLAIMS)
async def check_claims(site):
    await _check(site, site.count(CLAIMS), 5)


@feature("`knowledge check`, one long source", SOURCE)
async def check_long_source(site):
    await _check(site, 1, site.count(SOURCE))


async def _check(site, claims, sentences):
    dice = random.Random(9)
    sources = [[prose.rule(dice) for _ in range(sentences)] for _ in range(claims)]
    pairs = [
        {"claim": dice.choice(each).replace("must", "has to"), "source": " ".join(each)} for each in sources
    ]
    printed = await site.command("knowledge", "check", "--json", typed="\n".join(map(json.dumps, pairs)))
    assert printed.count("verdict") == claims


async def _backed_up(site):
    await site.command("backup", "backup.zip")


@AFTER_SERVING.add("`backup`", MESSAGES, *EVERYTHING, once=True)
async def back_up(site):
    await site.fill(_backed_up)


@AFTER_SERVING.add("`restore`", MESSAGES, *EVERYTHING, _backed_up)
async def restore(site):
    (folder := site.folder / "restored").mkdir()
    with database(POSTGRESQL) as url:
        elsewhere = {"FRONTDESK_DATABASE_URL": url or ""}
        assert "messages" in await site.command(
            "restore", "../backup.zip", within=folder, environment=elsewhere
        )
    shutil.rmtree(folder)


@AFTER_SERVING.add("`forget`", MESSAGES, *EVERYTHING, once=True)
async def forget(site):
    assert "Forgotten" in await site.command("forget", stock.conversation_id(site), "--yes")
