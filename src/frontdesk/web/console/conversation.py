"""One conversation: its messages, the person, and the turns that show why the assistant said what it did."""

from dataclasses import dataclass

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from frontdesk.core.records import Query, Record
from frontdesk.engine.inbound.local_chat import MAX_TEXT
from frontdesk.engine.outbox.rendering import address
from frontdesk.engine.setup.deployment import Line
from frontdesk.store import conversations, jobs, media, messages, people, records, search, traces
from frontdesk.store.conversations import Conversation
from frontdesk.store.inbox import InboxQuery, Summary, find, of_person, summaries
from frontdesk.store.jobs import Job
from frontdesk.store.media import Media
from frontdesk.store.messages import Excerpt
from frontdesk.store.transaction import Transaction
from frontdesk.web.console import inbox
from frontdesk.web.console.records.section import OpenSection, sections
from frontdesk.web.console.visit import Staff, Visit, found, whole_number

_MESSAGES = 60
_RECORDS = 5
_CANDIDATES = 20

router = APIRouter(prefix=inbox.PATH + "/{id}")


@dataclass(frozen=True)
class Kept:
    """A person's latest records of one type."""

    section: OpenSection
    records: list[Record]
    total: int


@dataclass(frozen=True)
class Thread:
    summary: Summary
    conversation: Conversation
    line: Line | None
    """None if its channel is not one that this server runs."""
    excerpt: Excerpt
    files: dict[str, Media]
    failed_jobs: list[Job]
    parked: list[int]
    kept: list[Kept]
    elsewhere: list[Summary]
    """The person's other conversations."""

    @property
    def window_closes(self) -> float | None:
        return self.line.window_closes(self.conversation) if self.line else None


def summary_of(tx: Transaction, visit: Visit, id: str) -> Summary:
    """Raises a 404 unless it is in the visitor's workspace."""
    return found(next(iter(summaries(tx, visit.workspace, [id])), None))


@router.get("")
async def show(visit: Staff, id: str) -> Response:
    thread = await visit.desk.store.read(_load, visit, id)
    if thread.summary.id != id:
        return RedirectResponse(visit.url(f"{inbox.PATH}/{thread.summary.id}"), 303)
    listed = await inbox.load(visit)
    return await visit.render(
        "conversation.html",
        thread=thread,
        inbox=listed,
        views=inbox.VIEWS,
        max_text=MAX_TEXT,
        address=address,
    )


@router.get("/link")
async def choose_whom_to_link(visit: Staff, id: str) -> Response:
    def load(tx: Transaction) -> tuple[Summary, list[inbox.Row]]:
        summary, query = summary_of(tx, visit, id), visit.query("q")
        matches = search.conversations_with(tx, visit.workspace, query).matches
        others = find(
            tx, InboxQuery(visit.workspace, "", "all", among=list(matches) if query else None), _CANDIDATES
        )
        return summary, [
            inbox.row(tx, each, matches.get(each.id)) for each in others if each.person != summary.person
        ]

    await search.catch_up(visit.desk.store)
    summary, rows = await visit.desk.store.read(load)
    return await visit.render("link.html", summary=summary, rows=rows)


def _load(tx: Transaction, visit: Visit, id: str) -> Thread:
    id = people.current_conversation_id(tx, id)
    summary, conversation = summary_of(tx, visit, id), found(conversations.get(tx, id))
    excerpt = messages.excerpt(tx, id, _MESSAGES, whole_number(visit.query("at")))
    attached = [each.media_id for one in excerpt.entries for each in one.message.attachments if each.media_id]
    return Thread(
        summary,
        conversation,
        visit.desk.routes.get(conversation.route),
        excerpt,
        media.get_all(tx, attached),
        jobs.given_up(tx, id),
        messages.parked(tx, id),
        _kept(tx, visit, conversation),
        [
            each
            for each in of_person(tx, visit.workspace, conversation.person_id)
            if each.id != id and each.last
        ],
    )


def _kept(tx: Transaction, visit: Visit, conversation: Conversation) -> list[Kept]:
    kept = []
    for each in sorted(sections(visit), key=lambda each: each.deployment.name != conversation.assistant):
        scope, type = each.deployment.scope(conversation.person_id), each.view.type
        if latest := records.find(tx, scope, Query(type, limit=_RECORDS)):
            section = OpenSection(visit, each.deployment, each.view, scope)
            kept.append(Kept(section, latest[::-1], records.count(tx, scope, Query(type))))
    return kept


@router.get("/turns")
async def list_turns(visit: Staff, id: str) -> Response:
    def load(tx: Transaction) -> dict[str, object]:
        summary, paging = summary_of(tx, visit, id), visit.paging()
        listing = paging.of(traces.latest(tx, id, paging.limit, paging.offset))
        said = messages.of_turns(tx, id, [each.id for each in listing.rows])
        return {"summary": summary, "listing": listing, "said": said}

    return await visit.render("turns.html", status=200, **await visit.desk.store.read(load))


@router.get("/turns/{turn_id}")
async def show_turn(visit: Staff, id: str, turn_id: str) -> Response:
    def load(tx: Transaction) -> dict[str, object]:
        summary, trace = summary_of(tx, visit, id), traces.get(tx, turn_id)
        trace = found(trace if trace and trace.conversation_id == id else None)
        said = [each.message for each in messages.of_turns(tx, id, [turn_id])]
        return {"summary": summary, "trace": trace, "said": said, "webhooks": traces.webhooks_of(tx, trace)}

    return await visit.render("turn.html", status=200, **await visit.desk.store.read(load))
