"""Addresses into coordinates. That tells a third party where people live, so only once it is configured."""

import asyncio
from typing import Any

from frontdesk.config import GeocoderConfig
from frontdesk.core.clock import HOUR, MINUTE
from frontdesk.core.errors import ConfigError
from frontdesk.core.views import Geocoded
from frontdesk.engine import records
from frontdesk.engine.services import Services
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.store import conversations, jobs
from frontdesk.store.jobs import Job
from frontdesk.store.transaction import Transaction

ACTOR = "geocoder"


def build(config: GeocoderConfig) -> Any:
    from geopy.adapters import URLLibAdapter
    from geopy.exc import GeopyError
    from geopy.geocoders import get_geocoder_for_service

    options = {"user_agent": "frontdesk", "timeout": 10, "adapter_factory": URLLibAdapter, **config.options}
    try:
        return get_geocoder_for_service(config.service)(**options)
    except (GeopyError, TypeError) as error:
        raise ConfigError(f"maps.geocoder: {error}") from None


async def look_up(services: Services, deployment: Deployment, conversation_id: str, job: Job) -> None:
    staged = records.staging(services.store, deployment, None)
    record = await staged.get(deployment.assistant.record_types[job.data["kind"]], job.data["record"])
    if not (deployment.geocoder and record and (address := records.address_to_look_up(deployment, record))):
        return
    if await services.store.read(_is_being_asked, conversation_id):
        await services.store.write(
            jobs.add, conversation_id, "geocode", job.data, at=services.clock.now() + MINUTE
        )
        return
    config = deployment.geocoder
    place = await asyncio.to_thread(lambda: build(config).geocode(address, **config.query))
    where = {"latitude": place.latitude, "longitude": place.longitude} if place else {}
    staged.update(record, geocoded=Geocoded(address=address, **where))

    def store(tx: Transaction) -> None:
        # If the record has changed, the job is tried again.
        records.commit(tx, records.prepare(deployment, staged), ACTOR, audited=None)
        jobs.remove(
            tx, job
        )  # It is removed in this commit, or a new address would rely on a job that is ending.

    await services.store.write(store)


def _is_being_asked(tx: Transaction, conversation_id: str) -> bool:
    """A yes holds for one version of a record, so a change now would void it."""
    conversation = conversations.get(tx, conversation_id)
    return bool(conversation and conversation.state.consent and tx.now - conversation.updated_at < HOUR)
