"""Why did it say that? A conversation's turns, and each one's steps."""

from fastapi import APIRouter, Response

from frontdesk.store import messages, traces
from frontdesk.store.transaction import Transaction
from frontdesk.web.console import inbox
from frontdesk.web.console.conversation import summary_of
from frontdesk.web.console.visit import Staff, found

router = APIRouter(prefix=inbox.PATH + "/{id}/turns")


@router.get("")
async def list_turns(visit: Staff, id: str) -> Response:
    def load(tx: Transaction) -> dict[str, object]:
        summary, paging = summary_of(tx, visit, id), visit.paging()
        listing = paging.of(traces.latest(tx, id, paging.limit, paging.offset))
        said = messages.of_turns(tx, id, [each.id for each in listing.rows])
        return {"summary": summary, "listing": listing, "said": said}

    return await visit.render("turns.html", status=200, **await visit.desk.store.read(load))


@router.get("/{turn_id}")
async def show_turn(visit: Staff, id: str, turn_id: str) -> Response:
    def load(tx: Transaction) -> dict[str, object]:
        summary, trace = summary_of(tx, visit, id), traces.get(tx, turn_id)
        trace = found(trace if trace and trace.conversation_id == id else None)
        said = [each.message for each in messages.of_turns(tx, id, [turn_id])]
        return {"summary": summary, "trace": trace, "said": said, "webhooks": traces.webhooks_of(tx, trace)}

    return await visit.render("turn.html", status=200, **await visit.desk.store.read(load))
