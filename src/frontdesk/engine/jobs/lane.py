"""The job lane: what a commit left to be done outside the database. Each job runs at least once."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import structlog

from frontdesk.core.clock import MINUTE
from frontdesk.core.draft import Alert
from frontdesk.engine import staff
from frontdesk.engine.jobs import geocoding
from frontdesk.engine.jobs.downloads import download
from frontdesk.engine.jobs.summary import summarize
from frontdesk.engine.services import Services, alerts, problems
from frontdesk.engine.services.failures import GIVE_UP_AFTER, backoff, error_location
from frontdesk.engine.setup.deployment import Deployment, Line
from frontdesk.store import conversations, jobs
from frontdesk.store.conversations import Conversation
from frontdesk.store.jobs import Job
from frontdesk.store.transaction import Transaction, quick

log = structlog.get_logger()

# Turns need the loop's own few threads, and a stalled alert service would take them all.
_ALERT_THREADS = ThreadPoolExecutor(32, thread_name_prefix="alert")


class _Undelivered(Exception):
    pass


async def run_job(services: Services, job_id: str) -> None:
    job, conversation = await services.store.read(_load, job_id)
    if job is None or job.due_at is None or job.due_at > services.clock.now():
        return
    line = services.routes.get(conversation.route) if conversation else None
    deployment = line.deployment if line else services.deployments.get(job.data.get("assistant", ""))
    if deployment is None:
        return
    folded: list[Job] = []
    try:
        if job.kind in ("alert", "reminder", "possible_hazard", "digest"):
            folded = await _alert(services, deployment, job)
        elif line and conversation:
            await _run(services, line, conversation, job)
    except Exception as error:
        log.warning(
            "job_failed", kind=job.kind, job=job.id, attempts=job.attempts + 1, **error_location(error)
        )
        lifetime = line.channel.keeps_files_seconds if line and job.kind == "download" else 0
        await services.store.write(_failed, deployment, job, error, lifetime + GIVE_UP_AFTER)
    else:
        if job.kind == "digest":
            await services.store.write(alerts.finish_digest, job, folded)
        else:
            await services.store.write(jobs.remove, job)


@quick
def _load(tx: Transaction, job_id: str) -> tuple[Job | None, Conversation | None]:
    job = jobs.get(tx, job_id)
    return job, conversations.get(tx, job.conversation_id) if job and job.conversation_id else None


async def _run(services: Services, line: Line, conversation: Conversation, job: Job) -> None:
    match job.kind:
        case "effect":
            await _effect(line, job)
        case "download":
            await download(services, line, conversation, job)
        case "geocode":
            await geocoding.look_up(services, line.deployment, conversation.id, job)
        case "summary":
            await summarize(services, line.deployment, conversation, job.data["through"])
        case "resume":
            await services.store.write(staff.resume, line.deployment, conversation.id)


def _failed(tx: Transaction, deployment: Deployment, job: Job, error: Exception, lifetime: float) -> None:
    again = tx.now - job.created_at < lifetime
    jobs.postpone(tx, job, tx.now + backoff(job.attempts) if again else None, type(error).__name__)
    if isinstance(error, _Undelivered):
        alert = Alert("Alerts are not getting through", f"URL {error} of `alerts` does not take them.")
        problems.report(tx, deployment, "alerts", str(error), alert, patience=problems.PATIENCE)
    elif job.kind == "effect" and job.conversation_id and not again:
        alert = Alert(
            f"The effect {job.data['name']} was given up on", "Open the conversation to try it again."
        )
        problems.report(tx, deployment, "undelivered", job.conversation_id, alert)


async def _alert(services: Services, deployment: Deployment, job: Job) -> list[Job]:
    """Send an alert or a digest. Returns the folded alerts that it has dealt with."""
    is_digest, urls = job.kind == "digest", deployment.alert_urls
    folded = await services.store.read(jobs.folded_into, job.id, alerts.MOST_IN_A_DIGEST) if is_digest else []
    if not urls or (is_digest and not folded):  # The URLs or the alerts have been removed since.
        return folded
    number = min(job.data["target"] + 1, len(urls))
    url, pages = urls[number - 1].get_secret_value(), f"{services.config.base_url}/console/conversations"
    if is_digest:
        alert, folded = alerts.compose_digest(folded, pages, alerts.longest_body(url))
    else:
        alert = Alert(
            job.data["title"], f"{job.data['body']}\n{pages}/{job.conversation_id or ''}".rstrip("/")
        )
    if not await asyncio.wrap_future(_ALERT_THREADS.submit(alerts.notify, url, alert.title, alert.body)):
        raise _Undelivered(number)
    problems.worked(deployment, "alerts", str(number), services.clock.now())
    return folded


async def _effect(line: Line, job: Job) -> None:
    effect = line.deployment.assistant.effects[job.data["name"]]
    async with asyncio.timeout(MINUTE):
        await effect.function(job.id, **dict(effect.parameters.model_validate(job.data["arguments"])))
