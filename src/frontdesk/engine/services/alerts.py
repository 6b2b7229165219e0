"""Messages to staff, through Apprise. A flood is folded into digests, so that it neither buries nor delays others.

A folded alert is still a job of its conversation: it survives a restart, and can be cancelled or forgotten. The
digest is one more job, which sends those that name it.
"""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

import structlog

from frontdesk.core.clock import DAY
from frontdesk.core.draft import Alert
from frontdesk.core.errors import ConfigError
from frontdesk.core.ids import digest
from frontdesk.core.redaction import without_secrets
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.store import counters, jobs, people
from frontdesk.store.conversations import Conversation
from frontdesk.store.jobs import Job
from frontdesk.store.transaction import Transaction

log = structlog.get_logger()

DIGEST_SECONDS = 15
MOST_IN_A_DIGEST = 500
_ADDRESSES_AT_FULL_RATE = 5
_LONGEST_QUOTE = 1000


def check_urls(deployment: Deployment) -> None:
    """A mistyped URL should stop the start, not lose the first alert."""
    for number, url in enumerate(deployment.alert_urls, 1):
        from apprise import Apprise

        if not Apprise().add(url.get_secret_value()):
            raise ConfigError(
                f"alerts: URL {number} for {deployment.name} is not one that Apprise understands. "
                "Write it as https://github.com/caronc/apprise shows for your service."
            )


def queue(
    tx: Transaction,
    deployment: Deployment,
    conversation: Conversation | None,
    alert: Alert,
    *,
    remind_at: float | None = None,
    reminder: jobs.Kind = "reminder",
) -> None:
    """A job for each of the assistant's URLs, so that one that is down repeats nothing to the others.

    Every alert comes through here. It is about to leave for someone else's service, so secrets are taken out.
    One with `remind_at` waits until then, as a job of the kind `reminder`, by which it can be cancelled.
    """
    id = conversation.id if conversation else None
    if not deployment.alert_urls:
        if remind_at is None:
            log.info("alert_has_nowhere_to_go", assistant=deployment.name, conversation=id)
        return
    title = " ".join(f"{deployment.title}: {without_secrets(alert.title)}".split())
    body = without_secrets(alert.body)
    kind: jobs.Kind = reminder if remind_at else "alert"
    at, flood = remind_at or tx.now, None
    if conversation:
        body = f"{body}\nFrom: {_who(tx, conversation)}, on {conversation.channel}".strip()
        flood = _flooding_source(tx, deployment, conversation, alert, at)
    for target in range(len(deployment.alert_urls)):
        data = {"assistant": deployment.name, "title": title, "body": body, "target": target}
        if id and flood:
            _fold(tx, flood, id, kind, data, at)
        else:
            jobs.add(tx, id, kind, data, at=at)


def _who(tx: Transaction, conversation: Conversation) -> str:
    person = people.get(tx, conversation.person_id)
    name = " ".join(without_secrets(person.name or "").split())
    return ", ".join(filter(None, (name, person.phone, person.email))) or conversation.address


def longest_body(url: str) -> int:
    """The characters that the service takes in one message. An SMS service joins up to ten texts into one."""
    from apprise import Apprise

    return max(int(Apprise(url)[0].body_maxlen), 1500)


def notify(url: str, title: str, body: str) -> bool:
    """Blocks, so call it in a thread."""
    from apprise import Apprise, NotifyFormat

    return bool(Apprise(url).notify(body=body, title=title, body_format=NotifyFormat.TEXT))


def _flooding_source(
    tx: Transaction, deployment: Deployment, conversation: Conversation, alert: Alert, at: float
) -> str | None:
    """Count an alert that is due `at`. Returns its source if that has had too many in that minute."""
    most, channel = deployment.limits.alerts_per_minute, conversation.channel
    if not deployment.limits.enabled:
        return None
    if conversation.network is None:
        # A known sender has one alert for each hazard, so theirs need never wait.
        allowances = {} if alert.of_hazard else {f"{channel}:{alert.title}": most}
    else:
        visitors = f"{channel}:{alert.of_hazard}"
        allowances = {f"{visitors}:{conversation.network}": most, visitors: most * _ADDRESSES_AT_FULL_RATE}
    for source, allowed in allowances.items():
        if counters.add_and_get(tx, f"alerts:{digest(source)[:20]}", counters.minute(at), 1) > allowed:
            return source
    return None


def _fold(
    tx: Transaction, source: str, conversation_id: str, kind: jobs.Kind, data: dict[str, object], at: float
) -> None:
    due_at = (at // DIGEST_SECONDS + 1) * DIGEST_SECONDS
    id = digest(f"{source}:{data['target']}:{due_at}")[:20]
    if not jobs.get(tx, id, lock=True):
        jobs.add(tx, None, "digest", {key: data[key] for key in ("assistant", "target")}, at=due_at, id=id)
    # If no digest has got through by then, it is tried alone, and so can be listed as failed.
    jobs.add(tx, conversation_id, kind, data, at=due_at + DAY, digest=id)


def compose_digest(folded: Sequence[Job], conversations_url: str, room: int) -> tuple[Alert, list[Job]]:
    """A message with an entry for each conversation that fits in `room` characters, and the jobs that it covers."""
    entries: list[str] = []
    covered: list[Job] = []
    for conversation_id, group in groupby(folded, attrgetter("conversation_id")):
        theirs = list(group)
        entry = f"{_entry(theirs)}\n{conversations_url}/{conversation_id}"
        room -= len(entry) + 2
        if entries and room < 0:
            break
        entries.append(entry)
        covered += theirs
    more = f", and {len(covered) - 1} more" if covered[1:] else ""
    return Alert(covered[0].data["title"] + more, "\n\n".join(entries)), covered


def _entry(theirs: Sequence[Job]) -> str:
    """Every title, and each line of their bodies once. The last line of a body says who it is from."""
    titles = dict.fromkeys(job.data["title"] for job in theirs)
    lines = dict.fromkeys(line for job in theirs for line in job.data["body"].splitlines()[:-1])
    said = "\n".join(lines)
    quote = said if len(said) <= _LONGEST_QUOTE else f"{said[:_LONGEST_QUOTE]}…"
    return "\n".join(filter(None, (*titles, quote, theirs[-1].data["body"].splitlines()[-1])))


def finish_digest(tx: Transaction, job: Job, sent: Sequence[Job]) -> None:
    """The digest runs again for what did not fit, or was folded into it meanwhile."""
    for each in (job, *sent):
        jobs.remove(tx, each)
    if jobs.folded_into(tx, job.id, 1):
        jobs.add(tx, None, "digest", job.data, id=job.id)
