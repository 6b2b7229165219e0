"""The job lane: what a commit left to be done outside the database. Each job runs at least once."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

import structlog

from frontdesk.channels import DownloadError, SendError
from frontdesk.core.clock import HOUR, MINUTE
from frontdesk.core.messages import Content
from frontdesk.engine import alerts, geocoding
from frontdesk.engine.deployment import Line
from frontdesk.engine.failures import GIVE_UP_AFTER, backoff, whereabouts
from frontdesk.engine.outbox import enqueue
from frontdesk.engine.summary import summarize
from frontdesk.store import conversations, images, jobs, media, messages
from frontdesk.store.conversations import Conversation
from frontdesk.store.jobs import Job
from frontdesk.store.transaction import Transaction

if TYPE_CHECKING:
    from frontdesk.engine.desk import Desk

log = structlog.get_logger()

# Turns need the loop's own few threads, and a stalled alert service would take them all.
_ALERT_THREADS = ThreadPoolExecutor(32, thread_name_prefix="alert")


class _Undelivered(Exception):
    pass


async def run_job(desk: "Desk", job_id: str) -> None:
    job, conversation = await desk.store.quick_read(_load, job_id)
    line = desk.routes.get(conversation.route) if conversation else None
    if not (job and conversation and line) or job.due_at is None or job.due_at > desk.clock.now():
        return
    try:
        match job.kind:
            case "alert" | "reminder" | "possible_danger":
                await _alert(desk, line, job)
            case "effect":
                await _effect(line, job)
            case "download":
                await _download(desk, line, job)
            case "geocode":
                await geocoding.look_up(desk, line.deployment, job)
            case "summary":
                await summarize(desk, line.deployment, conversation, job.data["through"])
    except Exception as error:
        log.warning("job_failed", kind=job.kind, job=job.id, attempts=job.attempts + 1, **whereabouts(error))
        now = desk.clock.now()
        due_at = now + backoff(job.attempts) if now - job.created_at < GIVE_UP_AFTER else None
        await desk.store.write(jobs.postpone, job, due_at, type(error).__name__)
    else:
        await desk.store.quick_write(jobs.remove, job)


def _load(tx: Transaction, job_id: str) -> tuple[Job | None, Conversation | None]:
    job = jobs.get(tx, job_id)
    return job, conversations.get(tx, job.conversation_id) if job else None


async def _alert(desk: "Desk", line: Line, job: Job) -> None:
    urls = line.deployment.alert_urls
    if not urls:  # They have been taken out of the configuration since.
        return
    url = urls[min(job.data["target"], len(urls) - 1)].get_secret_value()
    body = f"{job.data['body']}\n{desk.site_url}/console/conversations/{job.conversation_id}"
    if not await asyncio.wrap_future(_ALERT_THREADS.submit(alerts.notify, url, job.data["title"], body)):
        raise _Undelivered


async def _effect(line: Line, job: Job) -> None:
    effect = line.deployment.assistant.effects[job.data["name"]]
    async with asyncio.timeout(MINUTE):
        await effect.function(job.id, **dict(effect.parameters.model_validate(job.data["arguments"])))


async def _download(desk: "Desk", line: Line, job: Job) -> None:
    content_type: str | None
    try:
        file = await line.channel.download(job.data["source"])
        await asyncio.to_thread(media.write, desk.store.data_dir, job.data["media"], file.content)
        is_image = job.data["kind"] == "image"
        content_type = (
            await asyncio.to_thread(images.identify, file.content) if is_image else file.content_type
        )
    except (DownloadError, SendError, images.UnreadableImage) as error:
        passing = isinstance(error, DownloadError | SendError) and error.passing
        if passing and desk.clock.now() - job.created_at < HOUR:
            raise
        log.warning("media_not_copied", conversation=job.conversation_id, reason=str(error))
        content_type = None
    if not await desk.store.write(_settle_download, line, job, content_type):
        await asyncio.to_thread(media.remove, desk.store.data_dir, [job.data["media"]])


def _settle_download(tx: Transaction, line: Line, job: Job, content_type: str | None) -> bool:
    """False if its sender was forgotten meanwhile."""
    media_id = job.data["media"]
    conversation = conversations.holding(tx, job.data["message"])
    id = conversation.id if conversation else job.conversation_id
    media.settle(tx, media_id, content_type)
    if content_type is None and (message := messages.get(tx, id, job.data["message"])):
        left = (
            replace(each, media_id=None) if each.media_id == media_id else each
            for each in message.attachments
        )
        messages.rewrite(tx, message, attachments=tuple(left))
        # Its turn stopped waiting, and answered as if the photo would come.
        missed = message.status == "answered" and message.role == "customer" and job.data["kind"] == "image"
        if missed and conversation and conversation.status == "bot":
            _ask_for_the_photo_again(tx, line, conversation)
    tx.changed.add(id)
    tx.wake("turn", id)
    return bool(media.get_all(tx, [media_id]))


def _ask_for_the_photo_again(tx: Transaction, line: Line, conversation: Conversation) -> None:
    texts = line.deployment.texts
    language = conversation.language or texts.languages[0]
    content = Content(text=texts.render("guided.photo_failed", language), language=language)
    enqueue(tx, line, conversation.id, "assistant", content)
