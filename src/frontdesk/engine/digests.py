"""Folding a flood of alerts into digests, so that it neither buries nor delays the others.

A folded alert is still a job of its conversation: it survives a restart, and can be cancelled or forgotten. The
digest is one more job, which sends those that name it.
"""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from frontdesk.core.clock import DAY
from frontdesk.core.draft import Alert
from frontdesk.core.ids import digest
from frontdesk.engine.deployment import Deployment
from frontdesk.store import counters, jobs
from frontdesk.store.conversations import Conversation
from frontdesk.store.jobs import Job
from frontdesk.store.transaction import Transaction

EVERY_SECONDS = 15
MOST_ALERTS = 500
_ADDRESSES_AT_FULL_RATE = 5
_LONGEST_QUOTE = 1000


def flooding_source(
    tx: Transaction, deployment: Deployment, conversation: Conversation, alert: Alert, at: float
) -> str | None:
    """Count an alert that is due `at`. Returns its source if that has had too many in that minute."""
    most, channel = deployment.limits.alerts_per_minute, conversation.channel
    if not deployment.limits.enabled:
        return None
    if conversation.network is None:
        # A known sender has one alert for each hazard, so theirs need never wait.
        allowances = {} if alert.urgent else {f"{channel}:{alert.title}": most}
    else:
        visitors = f"{channel}:{alert.urgent}"
        allowances = {f"{visitors}:{conversation.network}": most, visitors: most * _ADDRESSES_AT_FULL_RATE}
    for source, allowed in allowances.items():
        if counters.add_and_get(tx, f"alerts:{digest(source)[:20]}", counters.minute(at), 1) > allowed:
            return source
    return None


def fold(
    tx: Transaction, source: str, conversation_id: str, kind: jobs.Kind, data: dict[str, object], at: float
) -> None:
    due_at = (at // EVERY_SECONDS + 1) * EVERY_SECONDS
    id = digest(f"{source}:{data['target']}:{due_at}")[:20]
    if not jobs.get(tx, id, lock=True):
        jobs.add(tx, None, "digest", {key: data[key] for key in ("assistant", "target")}, at=due_at, id=id)
    # If no digest has got through by then, it is tried alone, and so can be listed as failed.
    jobs.add(tx, conversation_id, kind, data, at=due_at + DAY, digest=id)


def compose(folded: Sequence[Job], conversations_url: str, room: int) -> tuple[Alert, list[Job]]:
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


def finish(tx: Transaction, job: Job, sent: Sequence[Job]) -> None:
    """The digest runs again for what did not fit, or was folded into it meanwhile."""
    for each in (job, *sent):
        jobs.remove(tx, each)
    if jobs.folded_into(tx, job.id, 1):
        jobs.add(tx, None, "digest", job.data, id=job.id)
