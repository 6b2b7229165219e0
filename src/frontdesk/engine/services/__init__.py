"""What every step of the engine is given, and what any of them may need: alerts, problems and limits."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from frontdesk.config import Config
from frontdesk.core.clock import Clock
from frontdesk.engine.services.libraries import Libraries
from frontdesk.engine.services.live import Live
from frontdesk.engine.setup.deployment import Deployment, Line
from frontdesk.store.conversations import Route
from frontdesk.store.database import Store

if TYPE_CHECKING:
    from frontdesk.engine.services.metrics import Metrics
    from frontdesk.llm.chain import Chain


@dataclass(frozen=True)
class Services:
    config: Config
    clock: Clock
    store: Store
    deployments: Mapping[str, Deployment]
    routes: Mapping[Route, Line]
    """Conversations on any other route are another process's, and are left alone."""
    chains: Mapping[str, "Chain"]
    """The models of each deployment that has any."""
    libraries: Libraries
    live: Live
    metrics: "Metrics | None"
    started_at: float
    catching_up: set[str] = field(default_factory=set)
    """The channels that have yet to poll. They send only safety texts: staff may have answered while we were down."""
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    """Once it is set, no send starts."""
    last_tries: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held by a turn that is close to being parked."""
