"""Copying a customer's file from their provider."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import structlog

from frontdesk.channels import DownloadError, SendError
from frontdesk.core.draft import Alert
from frontdesk.core.messages import AttachmentKind, Content
from frontdesk.engine import alerts, storage
from frontdesk.engine.deployment import Line
from frontdesk.engine.outbox import enqueue
from frontdesk.store import conversations, images, media, messages
from frontdesk.store.conversations import Conversation
from frontdesk.store.jobs import Job
from frontdesk.store.transaction import Transaction

if TYPE_CHECKING:
    from frontdesk.engine.desk import Desk

log = structlog.get_logger()


async def download(desk: "Desk", line: Line, conversation: Conversation, job: Job) -> None:
    store, id = desk.store, job.data["media"]
    content_type: str | None = None
    changes: dict[str, Any]
    try:
        file = await line.channel.download(job.data["source"])
        kind, found_type = await _what_it_is(job, file.content, file.content_type)
    except (DownloadError, SendError, images.UnreadableImage) as error:
        passing = isinstance(error, DownloadError | SendError) and error.passing
        if passing and desk.clock.now() - job.created_at < line.channel.keeps_files_seconds:
            raise
        log.warning("media_not_copied", conversation=job.conversation_id, reason=str(error))
        changes = {"media_id": None}
    else:
        if await store.write(_reserve, desk, job, len(file.content)):
            await asyncio.to_thread(media.write, store.data_dir, id, file.content)
            content_type, changes = found_type, {} if kind == job.data["kind"] else {"kind": kind}
        else:
            changes = {"media_id": None, "no_room": True}
    if not await store.write(_settle, line, conversation.id, job, content_type, changes):
        await asyncio.to_thread(media.remove, store.data_dir, [id])


async def _what_it_is(job: Job, content: bytes, declared: str) -> tuple[AttachmentKind, str]:
    """Its kind and content type. What was sent "as a file" is a photo if we can show it, and else a document."""
    kind = job.data["kind"]
    if kind not in ("image", "document"):
        return kind, declared
    try:
        return "image", await images.identify(content)
    except images.UnreadableImage:
        if kind == "image" and not job.data.get("named"):
            raise
        return "document", declared


def _reserve(tx: Transaction, desk: "Desk", job: Job, size: int) -> bool:
    conversation = conversations.holding(tx, job.data["message"])
    return bool(conversation and storage.reserve(tx, desk, conversation, {job.data["media"]: size}))


def _settle(
    tx: Transaction, line: Line, id: str, job: Job, content_type: str | None, changes: dict[str, Any]
) -> bool:
    """Applies `changes` to its attachment. False if its sender was forgotten meanwhile."""
    media_id = job.data["media"]
    conversation = conversations.holding(tx, job.data["message"])
    id = conversation.id if conversation else id
    media.settle(tx, media_id, content_type)
    if changes and (message := messages.get(tx, id, job.data["message"])):
        changed = (
            replace(each, **changes) if each.media_id == media_id else each for each in message.attachments
        )
        messages.rewrite(tx, message, attachments=tuple(changed))
        # A turn that has yet to run says so itself. This one stopped waiting, and answered as if the file would come.
        if content_type is None and conversation and message.status == "answered":
            if "no_room" in changes:
                _say(tx, line, conversation, "no_room")
            else:
                _tell_of_lost_file(tx, line, conversation, job.data["kind"])
    tx.changed.add(id)
    tx.wake("turn", id)
    return bool(media.get_all(tx, [media_id]))


def _tell_of_lost_file(tx: Transaction, line: Line, conversation: Conversation, kind: str) -> None:
    said = _say(tx, line, conversation, "guided.photo_failed" if kind == "image" else "guided.file_failed")
    asked = "They have been asked to send it again." if said else "Ask them to send it again."
    alert = Alert("A customer's file was lost", f"The provider did not give us their {kind}. {asked}")
    alerts.queue(tx, line.deployment, conversation, alert)


def _say(tx: Transaction, line: Line, conversation: Conversation, key: str) -> bool:
    """False if staff have the conversation."""
    if conversation.status == "takeover":
        return False
    texts = line.deployment.texts
    language = conversation.language or texts.languages[0]
    enqueue(
        tx, line, conversation.id, "assistant", Content(text=texts.render(key, language), language=language)
    )
    return True
