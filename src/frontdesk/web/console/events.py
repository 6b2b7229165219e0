"""Tells a workspace's open pages when to fetch themselves again, and what deserves a notification."""

import asyncio
from collections.abc import AsyncGenerator, Collection

from fastapi import APIRouter, Response

from frontdesk.store import inbox
from frontdesk.store.accounts import Account
from frontdesk.store.transaction import Transaction
from frontdesk.web.accounts import while_signed_in
from frontdesk.web.console.visit import Staff, Visit
from frontdesk.web.pages import KEEP_ALIVE_SECONDS, event, streamed

_PAUSE_SECONDS = 0.5
_MOST_NOTICES = 500

router = APIRouter(prefix="/console")


@router.get("/events")
async def events(visit: Staff) -> Response:
    stream = while_signed_in(visit.desk, visit.session, _stream(visit))
    return streamed(stream)


@router.get("/problems")
async def problems(visit: Staff) -> Response:
    return await visit.render("problems.html")


async def _stream(visit: Visit) -> AsyncGenerator[bytes]:
    """An event at once, so that a page catches up, and then at each change and keep-alive."""
    desk, loop = visit.desk, asyncio.get_running_loop()
    with desk.live.listen(None) as listener:
        due_at = 0.0
        while not desk.live.closing:
            changed, listener.changed = listener.changed, set()
            if news := await desk.store.read(_news, visit, changed, loop.time() >= due_at):
                due_at = loop.time() + KEEP_ALIVE_SECONDS
                yield event("changed", news)
            await asyncio.sleep(_PAUSE_SECONDS)
            await listener.wait(max(due_at - loop.time(), 0))


def _news(tx: Transaction, visit: Visit, changed: Collection[str], due: bool) -> object:
    rows = inbox.summaries(tx, visit.workspace, list(changed)[:_MOST_NOTICES])
    if not (rows or due):
        return None
    notices = [
        {"key": f"{row.id}:{row.arrivals}:{reason}", "title": row.name, "body": reason, "id": row.id}
        for row in rows
        if (reason := _reason_to_notify(row, visit.account))
    ]
    waiting, problems = visit.needing_staff(tx)
    return {"waiting": waiting, "problems": problems.fingerprint, "notices": notices}


def _reason_to_notify(row: inbox.Summary, account: Account) -> str | None:
    """It can show on a locked screen, so it quotes nothing."""
    if not row.unread:
        return None
    if row.has_hazard:
        return "Urgent"
    if row.claimed_by:
        return "New message" if row.claimed_by == account.email else None
    return "Needs a person" if row.waiting else None
