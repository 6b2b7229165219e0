"""The console's pages, forms and files, over HTTP."""

import random
import re

import aiohttp

from benchmarks.wide import prose, stock
from benchmarks.wide.commands import SOME_CASES, SOME_SECTIONS
from benchmarks.wide.feature import Features
from benchmarks.wide.prose import WORDS
from benchmarks.wide.site import ME, METRICS_TOKEN, PASSWORD
from benchmarks.wide.stock import CASES, CONVERSATIONS, LEADS, MESSAGES, REPORTS, SECTIONS

FEATURES = Features(served=True)
feature = FEATURES.add

INBOX = "/console/conversations"
REPORT_LIST, LEAD_LIST, CASE_LIST = (
    "/console/records/damage/Report",
    "/console/records/leads/Lead",
    "/my/perm/Case",
)
_STOCK = {
    CONVERSATIONS: stock.conversations,
    MESSAGES: stock.conversations,
    REPORTS: stock.reports,
    LEADS: stock.leads,
    CASES: stock.caseload,
    SECTIONS: stock.manuals,
}


def pages(name, amount, base, *endings):
    """Where there are several, the row has the slowest."""

    @feature(name, amount, _STOCK[amount])
    async def run(site):
        path = base if isinstance(base, str) else await base(site)
        with site.slowest():
            for ending in endings or [""]:
                async with site.timed():
                    await site.fetch(path + ending)


def first_of(list_path):
    async def path(site):
        return re.search(f"{list_path}/id/[\\w-]+", await site.fetch(list_path))[0]

    return path


async def a_conversation(site):
    return f"{INBOX}/{stock.conversation_id(site)}"


_VIEWS = [f"?view={view}" for view in ("open", "waiting", "urgent", "mine", "failed", "closed")]
_SEARCHES = [WORDS[0], f"{WORDS[0]}+{WORDS[1]}", WORDS[100], f"{WORDS[30_000]}+{WORDS[0]}", WORDS[5][:4]]
_SEARCHES += ["nowhere", "0812+0000+0043", f"{WORDS[0]}&view=waiting"]

pages("Inbox: views, filters, page 100", CONVERSATIONS, INBOX, *_VIEWS, "?page=100", "?channel=leads_web")
pages("Inbox: searches", MESSAGES, f"{INBOX}?q=", *_SEARCHES)
pages(
    "A conversation, its turns, people to link",
    MESSAGES,
    a_conversation,
    "",
    "/turns",
    f"/link?q={WORDS[100]}",
)
pages("Overview, 90 days", MESSAGES, "/console/overview?days=90")
pages("Audit trail", CONVERSATIONS, "/console/audit", "", "?actor=nobody")
pages("Settings, access, widget", MESSAGES, "/console/", "settings", "access", "widget")
pages("Home, account, web chat", MESSAGES, "/", "", "account", "chat/leads_web", "chat/leads_web/widget.js")
pages("Knowledge: sources, a search", SECTIONS, "/console/knowledge/manuals", "", "?q=replace+the+filter")
pages(
    "Leads: list, filters, search", LEADS, LEAD_LIST, "", "?page=20", "?tier=Hot&stage=Completed", "?q=toko"
)
pages("Leads: one lead", LEADS, first_of(LEAD_LIST))
pages("Leads: export, CSV", LEADS, f"{LEAD_LIST}/export/csv")
pages(
    "Reports: list, filters, search",
    REPORTS,
    REPORT_LIST,
    *("", "?page=20", "?flag=Danger", "?level=Minor&work=Unassigned&county=Harris", "?q=zzzz", "?q=street"),
)
pages("Reports: map and points", REPORTS, REPORT_LIST, "/map", "/points", "/points?q=street")
pages("Reports: counts, duplicates", REPORTS, REPORT_LIST, "/counts", "/duplicates")
pages("Reports: one report", REPORTS, first_of(REPORT_LIST))
pages("Reports: export, JSON", REPORTS, f"{REPORT_LIST}/export/json")
pages("Cases: list, search", CASES, CASE_LIST, "", "?page=20", "?q=alder+labs", "?q=zzzz")
pages("Cases: one case, its form", CASES, first_of(CASE_LIST), "", "/edit")
pages("Cases: export, CSV", CASES, f"{CASE_LIST}/export/csv")
pages("Cases: calendar", CASES, f"{CASE_LIST}/downloads/deadlines.ics")


@feature("Cases: import, to its preview", SOME_CASES, stock.caseload)
async def preview_import(site):
    file = stock.case_file(site, SOME_CASES, "csv")
    async with site.timed():
        page = await site.fetch(f"{CASE_LIST}/import", _upload(site, "_file", file.name, file.read_bytes()))
    assert "unchanged" in page.lower(), page


@feature("Knowledge: upload", SOME_SECTIONS, stock.manuals, once=True)
async def upload_manual(site):
    text = prose.manual(random.Random(10), site.count(SOME_SECTIONS))
    async with site.timed():
        await site.fetch("/console/knowledge/manuals", _upload(site, "files", "new.md", text.encode()))


@feature("Knowledge: upload, in French", SOME_SECTIONS, stock.manuals, once=True)
async def upload_french(site):
    dice = random.Random(11)
    sections = (
        f"## {prose.name(dice)}\n\n{prose.french_rule(dice)}\n\n" for _ in range(site.count(SOME_SECTIONS))
    )
    async with site.timed():
        await site.fetch(
            "/console/knowledge/manuals", _upload(site, "files", "fr.md", "".join(sections).encode())
        )


@feature("A note on a conversation", MESSAGES, stock.conversations)
async def add_note(site):
    form = {"csrf": site.csrf, "kind": "note", "text": "Called them back."}
    async with site.timed():
        await site.fetch(f"{await a_conversation(site)}/messages", form)


@feature("Signing in", MESSAGES)
async def sign_in(site):
    form = {"email": ME, "password": PASSWORD}
    async with (
        site.timed(),
        site.sim.client.post(f"{site.server.url}/sign-in", data=form, allow_redirects=False) as response,
    ):
        assert response.status == 303


@feature("`/metrics`", MESSAGES, stock.conversations)
async def metrics(site):
    async with site.timed():
        await site.fetch("/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"})


def _upload(site, field, name, content):
    form = aiohttp.FormData({"csrf": site.csrf})
    form.add_field(field, content, filename=name)
    return form
