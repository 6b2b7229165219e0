"""What an open web chat is sent: each message, and what the assistant is doing."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import asdict

from frontdesk.channels.markup import render_html, render_plain_html
from frontdesk.core.messages import Message
from frontdesk.engine.inbound.local_chat import LocalChat
from frontdesk.engine.outbox import rendering
from frontdesk.engine.outbox.rendering import address, caption
from frontdesk.engine.services.live import Activity
from frontdesk.store import conversations
from frontdesk.web.pages import KEEP_ALIVE_SECONDS, event

_FRAME_SECONDS = 0.04
_POLL_SECONDS = 3


async def feed(chat: LocalChat, conversation_id: str, after: int) -> AsyncGenerator[bytes]:
    live = chat.services.live
    with live.listen(conversation_id) as listener:
        stirred = False
        while not live.closing:
            if listener.changed or not stirred:
                listener.changed.clear()
                news = await chat.since(conversation_id, after)
                if not news and await chat.services.store.read(conversations.get, conversation_id) is None:
                    return  # Staff have joined it to another, which the page finds when it reconnects.
                for message in news:
                    # With `after`, a tab that has this from another can tell whether it has missed any.
                    yield event("message", await _as_json(chat, conversation_id, message) | {"after": after})
                    after = message.id
            yield event("activity", _activity(listener.activity))
            await asyncio.sleep(_FRAME_SECONDS)
            stirred = await listener.wait(KEEP_ALIVE_SECONDS)


async def catch_up(chat: LocalChat, conversation_id: str, after: int) -> AsyncGenerator[bytes]:
    """For a chat that may not stay connected: what is new, and when to ask again."""
    for message in await chat.since(conversation_id, after):
        yield event("message", await _as_json(chat, conversation_id, message))
    yield event("activity", None)
    yield event("later", _POLL_SECONDS)


def _activity(activity: Activity | None) -> object:
    return activity and {"kind": activity.kind, "html": render_html(activity.draft)}


def _html(message: Message) -> str | None:
    if message.role == "customer" or not message.text:
        return None
    return render_html(message.text) if message.role == "assistant" else render_plain_html(message.text)


async def _as_json(chat: LocalChat, conversation_id: str, message: Message) -> dict[str, object]:
    paths = (
        await chat.services.store.write(rendering.link_paths, conversation_id, message)
        if message.links
        else []
    )
    texts = chat.line.deployment.texts
    language = message.language or texts.languages[0]
    return {
        "id": message.id,
        "key": (message.external_id or "").partition(":")[2],
        "role": message.role,
        "text": message.text,
        "html": _html(message),
        "language": message.language,
        "urgent": message.role == "assistant" and bool(message.hazards),
        "choices": [asdict(choice) for choice in message.choices],
        "links": [{"label": label, "url": path} for label, path in paths],
        "sources": [
            {"caption": caption(each, texts, language), "html": render_html(each.text), "url": address(each)}
            for each in message.sources
        ],
        "photos": [each.media_id for each in message.attachments if each.kind == "image" and each.media_id],
    }
