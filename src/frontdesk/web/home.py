"""The front page: the web chats, and the way to the pages that need an account."""

from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData

from frontdesk.web import chat
from frontdesk.web.accounts.sessions import MaybeSession
from frontdesk.web.console.visit import Entry, Visit
from frontdesk.web.pages import DeskOf, render

router = APIRouter()


@router.get("/")
async def home(desk: DeskOf, request: Request, session: MaybeSession) -> Response:
    demo: bool = request.app.state.demo
    if session and not session.account.is_staff:
        doors = Visit(desk, request, session, FormData()).entries
    else:
        doors = [Entry("The console", "/console", "inbox")] if session or demo else []
    chats = [line for line in desk.lines.values() if chat.serves(line)]
    return render("home.html", chats=chats, doors=doors, session=session, demo=demo, language="en")
