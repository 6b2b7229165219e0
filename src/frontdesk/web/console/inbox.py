"""The inbox's list of conversations."""

from dataclasses import dataclass, replace

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from frontdesk.channels.markup import render_markdown
from frontdesk.engine import staff
from frontdesk.store import inbox, messages, search
from frontdesk.store.inbox import InboxQuery, Summary, View
from frontdesk.store.transaction import Transaction
from frontdesk.web.console.visit import Entry, Listing, Staff, Visit, found

PATH = "/console/conversations"
VIEWS: dict[View, str] = {
    "open": "Open",
    "waiting": "Needs a person",
    "urgent": "Urgent",
    "mine": "Mine",
    "failed": "Failed",
    "closed": "Closed",
}
_COUNTED: tuple[View, ...] = ("waiting", "urgent", "mine", "failed")
_PAGE_SIZE = 30
_PREVIEW = 160

router = APIRouter()


@dataclass(frozen=True)
class Row:
    summary: Summary
    preview: str
    match: int | None
    """The message that a search found."""


@dataclass(frozen=True)
class Inbox:
    view: View
    listing: Listing[Row]
    counts: dict[View, int]
    complete: bool


def entries(visit: Visit) -> list[Entry]:
    return [Entry("Inbox", PATH, "inbox")] if visit.account.is_staff else []


@router.post("/console/channels/{name}/retry")
async def retry_channel(visit: Staff, name: str) -> Response:
    line = found(visit.lines.get(name))
    held = await visit.act(lambda tx: staff.retry_channel(tx, line), "retried the channel", name)
    return visit.done("Trying the held replies again." if held else "No replies are being held.")


@router.get("/console")
async def home(visit: Staff) -> Response:
    return RedirectResponse(PATH, 303)


@router.get(PATH)
async def list_conversations(visit: Staff) -> Response:
    return await visit.render("inbox.html", inbox=await load(visit), views=VIEWS)


async def load(visit: Visit) -> Inbox:
    if visit.query("q"):
        await search.catch_up(visit.desk.store)
    return await visit.desk.store.read(_load, visit)


def _load(tx: Transaction, visit: Visit) -> Inbox:
    view: View = next((each for each in VIEWS if each == visit.query("view")), "open")
    filter = InboxQuery(
        visit.workspace, visit.account.email, view, visit.query("assistant"), visit.query("channel")
    )
    hits = search.Hits({}, complete=True)
    if query := visit.query("q"):
        hits = search.conversations_with(tx, visit.workspace, query)
        filter = replace(filter, among=list(hits.matches), view="all" if view == "open" else view)
    paging = visit.paging(_PAGE_SIZE)
    summaries = inbox.find(tx, filter, paging.limit, paging.offset)
    return Inbox(
        view,
        paging.of([row(tx, each, hits.matches.get(each.id)) for each in summaries]),
        {each: inbox.count(tx, replace(filter, view=each)) for each in _COUNTED if not query},
        hits.complete,
    )


def row(tx: Transaction, summary: Summary, match: int | None) -> Row:
    message = messages.get(tx, summary.id, match) if match else summary.last
    if message is None:
        return Row(summary, "", None)
    text = replace(message, quote=None, about=None).describe()[:_PREVIEW]
    prefix = {"customer": "", "assistant": "Assistant: ", "staff": "Staff: ", "note": "Note: "}[message.role]
    return Row(summary, prefix + (render_markdown(text) if message.role == "assistant" else text), match)
