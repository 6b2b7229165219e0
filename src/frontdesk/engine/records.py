"""The one way to commit records: for a turn, the console, a command or a job."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from frontdesk.core.records import Record
from frontdesk.core.staging import Change, Records
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.store import audit, browsing, facts, jobs, records
from frontdesk.store.database import Store
from frontdesk.store.transaction import Transaction

_NEXT_SLOT = "geocoder:next"
_PROGRESS_STEP = 500


@dataclass(frozen=True)
class Batch:
    deployment: Deployment
    read: Collection[Record]
    changes: Collection[Change]
    rows: records.Rows


class Audit(NamedTuple):
    """A line for the audit trail."""

    action: str
    subject: str
    path: str | None = None


def staging(store: Store, deployment: Deployment, owner: str | None) -> Records:
    """An owner's records to read and change or, with None, everyone's."""
    now = deployment.local_time(store.clock.now())
    return Records(records.Reader(store, deployment.scope(owner)), owner or "", now)


def prepare(
    deployment: Deployment, staged: Records, progress: Callable[[int, int], None] | None = None
) -> Batch:
    """The slow part, to be done before other writers have to wait. `progress` is told how many of how many."""
    changes = list(staged.changes.values())
    rows = records.prepare(deployment.scope(), _counted(changes, progress) if progress else changes)
    return Batch(deployment, list(staged.seen.values()), changes, rows)


def commit(tx: Transaction, batch: Batch, actor: str, *, audited: Audit | None) -> None:
    """Raises `Conflict` if a record that was read has changed since. What staff do is `audited`."""
    records.check_unchanged(tx, batch.read)
    if not batch.changes:
        return
    deployment = batch.deployment
    records.write(tx, batch.rows, actor)
    queue_geocoding(tx, deployment, (change.after for change in batch.changes))
    touched = (change.after or change.before for change in batch.changes)
    for record in {each.owner: each for each in touched if each}.values():
        if conversation_id := browsing.conversation_about(tx, deployment.scope(), record):
            tx.changed.add(conversation_id)
    if audited:
        audit.add(tx, deployment.config.workspace, actor, *audited)


def queue_geocoding(tx: Transaction, deployment: Deployment, changed: Iterable[Record | None]) -> int:
    """Add a job for each record with an address to look up, spaced as the geocoder asks. Returns how many."""
    if (config := deployment.geocoder) is None:
        return 0
    queued = 0
    for record in changed:
        if not (record and address_to_look_up(deployment, record)):
            continue
        id = browsing.conversation_about(tx, deployment.scope(), record)
        data = {"kind": record.kind(), "record": record.id}
        if id and not jobs.is_waiting(tx, id, "geocode", data):
            at = max(facts.get(tx, _NEXT_SLOT) or 0, tx.now)
            facts.put(tx, _NEXT_SLOT, at + config.seconds_between)
            jobs.add(tx, id, "geocode", data, at=at)
            queued += 1
    return queued


def address_to_look_up(deployment: Deployment, record: Record) -> str | None:
    view = deployment.assistant.views.get(record.kind())
    return view.map.to_look_up(record) if view and view.map else None


def _counted(changes: list[Change], progress: Callable[[int, int], None]) -> Iterator[Change]:
    for done, change in enumerate(changes, 1):
        yield change
        if done % _PROGRESS_STEP == 0 or done == len(changes):
            progress(done, len(changes))
