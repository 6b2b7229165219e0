"""The page behind a private link."""

from dataclasses import replace

from fastapi import APIRouter, HTTPException, Response

from frontdesk.core.pages import Page
from frontdesk.core.texts import Texts, humanize
from frontdesk.core.turn import Turn
from frontdesk.engine.desk import Desk
from frontdesk.engine.setup import overrides
from frontdesk.engine.turn.attempt import new_turn
from frontdesk.store import conversations, media, people, records
from frontdesk.web.console.formats import plain
from frontdesk.web.pages import DeskOf, photo, render

router = APIRouter(prefix="/r/{token}")


@router.get("")
async def show(desk: DeskOf, token: str) -> Response:
    if found := await _open(desk, token):
        turn, page = found
        files = await desk.store.read(media.get_all, page.photos)
        page = replace(page, photos=[id for id in page.photos if id in files and files[id].status == "ready"])
        return render("record.html", page=page, token=token, say=turn.translate, language=turn.language)
    # We no longer know whose it was, so say it in each language that is spoken here.
    languages = list(
        dict.fromkeys(each for one in desk.deployments.values() for each in one.texts.languages)
    ) or ["en"]
    return render("expired.html", status=404, texts=Texts(languages), language=languages[0])


@router.get("/photos/{media_id}")
async def show_photo(desk: DeskOf, token: str, media_id: str) -> Response:
    found = await _open(desk, token)
    if found is None or media_id not in found[1].photos:
        raise HTTPException(404, "There is no such photo.")
    return await photo(desk, (await desk.store.read(media.get_all, [media_id])).get(media_id))


async def _open(desk: Desk, token: str) -> tuple[Turn, Page] | None:
    if (link := await desk.store.read(records.find_link, token)) is None:
        return None
    conversation_id, kind, record_id = link
    conversation = await desk.store.read(conversations.get, conversation_id)
    deployment = desk.deployments.get(conversation.assistant) if conversation else None
    if not (conversation and deployment and kind in deployment.assistant.record_types):
        return None
    await desk.store.read(overrides.refresh, deployment)
    person = await desk.store.read(people.get, conversation.person_id)
    turn = new_turn(desk.store, deployment, person, conversation.channel, conversation.language)
    if (record := await turn.records.get(deployment.assistant.record_types[kind], record_id)) is None:
        return None
    if page := deployment.assistant.hooks.page:
        return turn, page(turn, record)
    facts = [(humanize(name), text) for name, value in record.data().items() if (text := plain(value))]
    return turn, Page(title=record.title, facts=facts)
