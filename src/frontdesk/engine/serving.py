"""A desk as `serve` and `worker` open it: alone on a SQLite file, or one of several on PostgreSQL."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from frontdesk.core.errors import ConfigError
from frontdesk.engine import safety_question
from frontdesk.engine.deployment import Deployment
from frontdesk.engine.desk import Desk
from frontdesk.store.connections import sole_server


@asynccontextmanager
async def serving(desk: Desk, *, worker: bool = False) -> AsyncIterator[None]:
    for deployment in desk.deployments.values():
        await asyncio.to_thread(_prepare, deployment)
    if desk.store.engine.dialect.name == "postgresql":
        from frontdesk.engine.cluster.dispatch import ClusterDispatcher

        desk.dispatcher = ClusterDispatcher(desk)
        desk.store.shared = True
        async with desk:
            yield
    elif worker:
        raise ConfigError(
            "A worker needs PostgreSQL: set FRONTDESK_DATABASE_URL. On SQLite, `serve` does all the work."
        )
    else:
        with sole_server(desk.store.engine):
            async with desk:
                yield


def _prepare(deployment: Deployment) -> None:
    """Compile the phrase lists and train the classifiers, so that no message waits for them."""
    deployment.texts.compile(deployment.assistant.hazards)
    safety_question.prepare(deployment)
