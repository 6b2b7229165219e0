"""The web chat: its page, and the requests that the page makes."""

import re
from contextlib import nullcontext
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from starlette.datastructures import UploadFile

from frontdesk.channels.local import Web
from frontdesk.core.messages import Content
from frontdesk.core.texts import Texts
from frontdesk.engine.inbound.local_chat import (
    LIMITS,
    MAX_PHOTOS,
    MAX_TEXT,
    MAX_UPLOAD_BYTES,
    LocalChat,
    Refused,
)
from frontdesk.engine.setup.deployment import Line
from frontdesk.store import media
from frontdesk.web import visitors
from frontdesk.web.accounts import MaybeSession, while_signed_in
from frontdesk.web.addresses import Addresses
from frontdesk.web.chat_feed import catch_up, feed
from frontdesk.web.pages import DeskOf, photo, render, streamed
from frontdesk.web.refusals import capped

UPLOADS_IN_MEMORY = 2
"""The others wait on disk."""
_TEXT_ONLY_BYTES = 64 * 1024

router = APIRouter(prefix="/chat/{name}")


def serves(line: Line) -> bool:
    return isinstance(line.channel, Web)


async def _line(desk: DeskOf, name: str) -> Line:
    if (line := desk.lines.get(name)) is None or not serves(line):
        raise HTTPException(404, "No chat has this name.")
    return line


LineOf = Annotated[Line, Depends(_line)]


async def _chat(desk: DeskOf, line: LineOf, request: Request, session: MaybeSession) -> LocalChat:
    sender = visitors.identify(desk, request, session, line.route.workspace)
    if session and sender == session.account.sender:
        return LocalChat(desk.services, line, sender)
    addresses: Addresses = request.app.state.addresses
    address = addresses.of(request.scope)
    return LocalChat(desk.services, line, sender, network=addresses.hash_of(address) if address else "")


ChatOf = Annotated[LocalChat, Depends(_chat)]


@router.get("")
async def page(line: LineOf, session: MaybeSession) -> Response:
    texts = line.deployment.texts
    shown = {language: _page_texts(texts, language) for language in texts.languages}
    return render(
        "chat.html",
        embedded_by=line.channel.settings.allowed_origins,
        title=line.deployment.title,
        language=texts.languages[0],
        texts=shown,
        max_text=MAX_TEXT,
        session=session,
        account_secret=visitors.account_secret(session, line.route.workspace),
    )


def _page_texts(texts: Texts, language: str) -> dict[str, str]:
    keys = sorted(key for key in texts.keys() if key.startswith("chat.") or key == "welcome")  # noqa: SIM118
    return {"refused.no_room": texts.render("no_room", language)} | {
        key.removeprefix("chat."): texts.render(key, language, **(LIMITS if ".refused." in key else {}))
        for key in keys
    }


@router.post("/visitors")
async def new_visitor(desk: DeskOf, line: LineOf) -> dict[str, str]:
    return {"secret": visitors.issue_secret(desk)}


@router.post("/messages", status_code=204)
async def post_message(chat: ChatOf, request: Request) -> None:
    """A form with `text`, and optionally `picked`, several `photo` files, and an `id` that makes retries safe.

    The page sends the words again with `only_if_hazard` when it was too much to send them with their photos.
    """
    refusal = request.scope.get("refusal")
    if refusal and int(request.headers.get("content-length", MAX_UPLOAD_BYTES)) > _TEXT_ONLY_BYTES:
        raise refusal
    async with capped(request, MAX_UPLOAD_BYTES).form(max_files=MAX_PHOTOS, max_fields=10) as form:
        fields = {name: value.replace("\r\n", "\n") for name, value in form.items() if isinstance(value, str)}
        content = Content(text=fields.get("text", "").strip(), picked=fields.get("picked", "")[:200] or None)
        if (refusal or "only_if_hazard" in fields) and not await chat.tells_of_hazard(content):
            raise refusal or HTTPException(422, "The message tells of no danger.")
        files = [each for each in form.getlist("photo") if isinstance(each, UploadFile)]
        async with request.app.state.uploads if files else nullcontext():
            photos = [await each.read() for each in files]
            try:
                await chat.send(content, photos=photos, id=re.sub(r"[^\w-]", "", fields.get("id", ""))[:64])
            except Refused as error:
                raise HTTPException(422, str(error), {"Refusal": error.key}) from None


@router.get("/events")
async def events(
    desk: DeskOf,
    chat: ChatOf,
    request: Request,
    session: MaybeSession,
    after: Annotated[int, Query(ge=0, lt=2**62)] = 0,
) -> Response:
    """Every message after the one with that id, and then each as it comes."""
    refusal = request.scope.get("refusal")
    if refusal and not await chat.has_hazard():
        raise refusal
    follow = catch_up if refusal or request.scope.get("crowded") else feed
    stream = follow(chat, await chat.conversation_id(), after)
    if session and chat.sender == session.account.sender:
        stream = while_signed_in(desk, session, stream)
    return streamed(stream)


@router.get("/photos/{media_id}")
async def show_photo(desk: DeskOf, chat: ChatOf, media_id: str) -> Response:
    file = (await desk.store.read(media.get_all, [media_id.replace("\0", "")])).get(media_id)
    return await photo(desk, file if file and file.conversation_id == await chat.conversation_id() else None)
