"""For admins: the tag that puts each web chat on a site."""

from fastapi import APIRouter, Response

from frontdesk.web import chat
from frontdesk.web.console.visit import Admin, Entry, Visit

router = APIRouter(prefix="/console")


def entries(visit: Visit) -> list[Entry]:
    return [Entry("Widget", "/console/widget", "code", "Manage")] if visit.account.role == "admin" else []


@router.get("/widget")
async def show(visit: Admin) -> Response:
    return await visit.render(
        "widget.html", chats=[line for line in visit.lines.values() if chat.serves(line)]
    )
