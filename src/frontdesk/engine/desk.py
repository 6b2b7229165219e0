"""The desk: the store, the assistants and their channels, running."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Self

import structlog

from frontdesk.config import Config
from frontdesk.core.clock import Clock
from frontdesk.core.events import Event
from frontdesk.core.work import Lane, Work
from frontdesk.engine import alerts, geocoding, inbox, problems
from frontdesk.engine.cited.shelf import Shelf
from frontdesk.engine.deployment import Deployment, Line, build_line
from frontdesk.engine.dispatch import DRAIN_SECONDS, Dispatcher, LocalDispatcher
from frontdesk.engine.failures import whereabouts
from frontdesk.engine.jobs import run_job
from frontdesk.engine.live import Live
from frontdesk.engine.outbox import Sends, run_sends
from frontdesk.engine.polling import Poller, register
from frontdesk.engine.turns import run_turn
from frontdesk.engine.upkeep import keep_pruning
from frontdesk.store import backlog, facts, forgotten, records
from frontdesk.store.conversations import Route
from frontdesk.store.database import Store
from frontdesk.store.transaction import Transaction

if TYPE_CHECKING:
    from frontdesk.engine.metrics import Metrics

log = structlog.get_logger()

_SWEEP_SECONDS = 2
_FEW_EVENTS = 5
_LANES: dict[Lane, Callable[["Desk", str], Awaitable[None]]] = {
    "turn": run_turn,
    "send": partial(run_sends, lane="send"),
    "safety": partial(run_sends, lane="safety"),
    "job": run_job,
}


class Desk:
    """Use it with `async with`. Building one checks the configuration, and touches nothing."""

    def __init__(
        self, config: Config, *, clock: Clock | None = None, dispatcher: Dispatcher | None = None
    ) -> None:
        self.config = config
        self.site_url = config.base_url
        self.clock = clock or Clock()
        self.deployments = {name: Deployment(name, config) for name in config.assistants}
        with config.named_in_errors():
            self.lines = {
                name: build_line(name, channel, self.deployments[channel.assistant], self.clock)
                for name, channel in config.channels.items()
            }
        self.routes: dict[Route, Line] = {line.route: line for line in self.lines.values()}
        """Conversations on any other route are another process's, and are left alone."""
        self.store = Store(config.data_dir, config.database_url, self.clock)
        self.dispatcher = dispatcher or LocalDispatcher(self.clock)
        self.live = Live()
        self.sends = Sends()
        self.last_tries = asyncio.Lock()
        """Held by a turn that is close to being parked."""
        self.pollers = {name: Poller(self, line) for name, line in self.lines.items() if line.channel.polls}
        self.shelf = Shelf(self.store, config)
        self.metrics = _metrics(self.store, list(self.deployments)) if config.metrics_token else None

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as cleanup:
            for name, deployment in self.deployments.items():
                with self.config.named_in_errors(f"assistants.{name}.model"):
                    _connect_models(deployment, cleanup)
                with self.config.named_in_errors():
                    alerts.check_urls(deployment)
                with self.config.named_in_errors(f"assistants.{name}"):
                    await asyncio.to_thread(deployment.languages.load)
            if self.config.maps.geocoder:
                with self.config.named_in_errors():
                    geocoding.build(self.config.maps.geocoder)
            for line in self.lines.values():
                cleanup.push_async_callback(line.channel.http.close)
            await cleanup.enter_async_context(self.store)
            cleanup.push_async_callback(self.shelf.close)
            self.secret: str = await self.store.write(self._prepare)
            self.opened_at = self.clock.now()
            self.store.before_commit, self.store.on_commit = self.dispatcher.committing, self._committed
            await cleanup.enter_async_context(self.dispatcher.running(self._run))
            cleanup.push_async_callback(self._drain)
            cleanup.push_async_callback(_cancel, asyncio.create_task(self._keep_sweeping()))
            pruning = keep_pruning(self.store, self.config.retention)
            cleanup.push_async_callback(_cancel, asyncio.create_task(pruning))
            for poller in self.pollers.values():
                cleanup.push_async_callback(_cancel, asyncio.create_task(poller.run()))
            for name, line in self.lines.items():
                if line.channel.has_webhook:
                    registering = register(self.store, line, f"{self.site_url}/webhooks/{name}")
                    cleanup.push_async_callback(_cancel, asyncio.create_task(registering))
            cleanup.callback(self.live.close)
            self._cleanup = cleanup.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._cleanup.aclose()

    async def receive(self, line: Line, events: Iterable[Event], body: str | None = None) -> None:
        """Store what a channel delivered. Once this returns, it is safe to acknowledge."""
        if not line.channel.polls:
            problems.worked(line.deployment, "receiving", line.channel.name, self.clock.now())
        if listed := list(events):
            write = self.store.quick_write if len(listed) <= _FEW_EVENTS else self.store.write
            await write(inbox.accept, line, listed, body)

    async def sweep(self) -> None:
        """End the problems that are over, and offer the dispatcher everything that is due or soon will be."""
        self.opened_at = min(self.opened_at, self.clock.now())
        if await self.store.read(backlog.is_ahead_of_the_clock):
            await self.store.write(backlog.move_to_now)
        await problems.review(self.store, self.deployments)
        await self.dispatcher.offer(
            await self.store.read(backlog.due, self.routes, self.clock.now() + 2 * _SWEEP_SECONDS)
        )

    def is_catching_up(self, line: Line) -> bool:
        poller = self.pollers.get(line.channel.name)
        return poller is not None and not poller.caught_up.is_set()

    async def _drain(self) -> None:
        """Let turns finish and their replies leave, unless other processes are there to carry on."""
        if not self.store.shared:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.dispatcher.idle(), DRAIN_SECONDS)
        await self.sends.finish()

    def _prepare(self, tx: Transaction) -> str:
        for deployment in self.deployments.values():
            deployment.former_workspaces = forgotten.former_names(tx).get(deployment.config.workspace, [])
            for type in deployment.assistant.record_types.values():
                records.reindex(tx, deployment.scope(), type)
        return str(facts.setdefault(tx, "secret", secrets.token_hex(32)))

    def _committed(self, tx: Transaction) -> None:
        self.dispatcher.committed(tx)
        for conversation_id in tx.changed:
            self.live.changed(conversation_id)

    def _run(self, work: Work) -> Awaitable[None]:
        return _LANES[work.lane](self, work.id)

    async def _keep_sweeping(self) -> None:
        while True:
            try:
                await self.sweep()
            except Exception as error:  # Without the sweep, nothing would ever be taken over.
                log.error("sweep_failed", **whereabouts(error))
            await asyncio.sleep(_SWEEP_SECONDS)


def _metrics(store: Store, assistants: list[str]) -> "Metrics":
    from frontdesk.engine.metrics import Metrics

    return Metrics(store, assistants)


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])


def _connect_models(deployment: Deployment, cleanup: AsyncExitStack) -> None:
    if deployment.model_names:
        from frontdesk.llm.chain import Chain

        config = deployment.config
        deployment.chain = Chain(
            deployment.model_names,
            config.model_timeout_seconds,
            config.model_settings,
            config.model_concurrency,
            cleanup,
        )
