"""Addresses into coordinates. That tells a third party where people live, so only once it is configured."""

import asyncio
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from frontdesk.config import GeocoderConfig
from frontdesk.core.clock import HOUR, MINUTE
from frontdesk.core.errors import ConfigError
from frontdesk.core.records import Record
from frontdesk.core.staging import Records
from frontdesk.core.views import Geocoded
from frontdesk.engine.deployment import Deployment
from frontdesk.store import browsing, conversations, facts, jobs, records
from frontdesk.store.jobs import Job
from frontdesk.store.transaction import Transaction

if TYPE_CHECKING:
    from frontdesk.engine.desk import Desk

ACTOR = "geocoder"
_NEXT_SLOT = "geocoder:next"


def build(config: GeocoderConfig) -> Any:
    from geopy.adapters import URLLibAdapter
    from geopy.exc import GeopyError
    from geopy.geocoders import get_geocoder_for_service

    options = {"user_agent": "frontdesk", "timeout": 10, "adapter_factory": URLLibAdapter, **config.options}
    try:
        return get_geocoder_for_service(config.service)(**options)
    except (GeopyError, TypeError) as error:
        raise ConfigError(f"maps.geocoder: {error}") from None


def queue(tx: Transaction, deployment: Deployment, changed: Iterable[Record | None]) -> int:
    """Add a job for each record with an address to look up, spaced as the geocoder asks. Returns how many."""
    if (config := deployment.geocoder) is None:
        return 0
    queued = 0
    for record in changed:
        if not (record and _address(deployment, record)):
            continue
        id = browsing.conversation_about(tx, deployment.scope(), record)
        data = {"kind": record.kind(), "record": record.id}
        if id and not jobs.is_waiting(tx, id, "geocode", data):
            at = max(facts.get(tx, _NEXT_SLOT) or 0, tx.now)
            facts.put(tx, _NEXT_SLOT, at + config.seconds_between)
            jobs.add(tx, id, "geocode", data, at=at)
            queued += 1
    return queued


async def look_up(desk: "Desk", deployment: Deployment, conversation_id: str, job: Job) -> None:
    staged = Records(
        records.Reader(desk.store, deployment.scope()), "", deployment.local_time(desk.clock.now())
    )
    record = await staged.get(deployment.assistant.record_types[job.data["kind"]], job.data["record"])
    if not (deployment.geocoder and record and (address := _address(deployment, record))):
        return
    if await desk.store.read(_is_being_asked, conversation_id):
        await desk.store.write(jobs.add, conversation_id, "geocode", job.data, at=desk.clock.now() + MINUTE)
        return
    config = deployment.geocoder
    place = await asyncio.to_thread(lambda: build(config).geocode(address, **config.query))
    where = {"latitude": place.latitude, "longitude": place.longitude} if place else {}
    staged.update(record, geocoded=Geocoded(address=address, **where))

    def store(tx: Transaction) -> None:
        records.check_unchanged(tx, [record])  # If it has changed, the job is tried again.
        records.apply(tx, deployment.scope(), staged.changes.values(), ACTOR)
        jobs.remove(tx, job)  # At once, or a new address would count on a job that is ending.
        tx.changed.add(conversation_id)

    await desk.store.write(store)


def _address(deployment: Deployment, record: Record) -> str | None:
    view = deployment.assistant.views.get(record.kind())
    return view.map.to_look_up(record) if view and view.map else None


def _is_being_asked(tx: Transaction, conversation_id: str) -> bool:
    """A yes holds for one version of a record, so a change now would void it."""
    conversation = conversations.get(tx, conversation_id)
    return bool(conversation and "consent" in conversation.state and tx.now - conversation.updated_at < HOUR)
