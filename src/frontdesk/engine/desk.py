"""The desk assembles the store, the assistants and their channels, and runs them."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

import structlog

from frontdesk.config import AssistantConfig, Config
from frontdesk.core.clock import HOUR, MINUTE, Clock
from frontdesk.core.errors import ConfigError
from frontdesk.core.meanings import learn
from frontdesk.engine.dispatch.local import DRAIN_SECONDS, Dispatcher, LocalDispatcher
from frontdesk.engine.hazards import safety_question
from frontdesk.engine.inbound.polling import Poller, register
from frontdesk.engine.jobs import geocoding
from frontdesk.engine.jobs.lane import run_job
from frontdesk.engine.outbox.lane import run_sends
from frontdesk.engine.services import Services, alerts, problems
from frontdesk.engine.services.failures import error_location
from frontdesk.engine.services.libraries import Libraries
from frontdesk.engine.services.live import Live
from frontdesk.engine.setup.deployment import Deployment, build_line
from frontdesk.engine.turn.lane import run_turn
from frontdesk.store import backlog, facts, forgotten, records
from frontdesk.store.connections import sole_server
from frontdesk.store.database import Store
from frontdesk.store.retention import prune
from frontdesk.store.scratch import remove_leftovers
from frontdesk.store.transaction import Lane, Transaction, Work

if TYPE_CHECKING:
    from frontdesk.engine.services.metrics import Metrics
    from frontdesk.llm.chain import Chain

log = structlog.get_logger()

_SWEEP_SECONDS = 2
_WEBSITE_SECONDS = 5
_FIRST_PRUNING_AFTER = 5 * MINUTE
"""After a long stop, a catch-up still needs the old record of what was delivered."""
_LONGEST_SEND_SECONDS = 20
_LANES: dict[Lane, Callable[[Services, str], Awaitable[None]]] = {
    "turn": run_turn,
    "send": partial(run_sends, lane="send"),
    "safety": partial(run_sends, lane="safety"),
    "job": run_job,
}


class Desk:
    """Use it with `async with`. Building one checks the configuration, and touches nothing.

    With a `role` it is alone on a SQLite file, or one of several on PostgreSQL. With none, as for a chat in the
    terminal, it works beside any server.
    """

    services: Services
    pollers: dict[str, Poller]
    secret: str

    def __init__(
        self,
        config: Config,
        *,
        role: Literal["server", "worker"] | None = None,
        clock: Clock | None = None,
        dispatcher: Dispatcher | None = None,
        chains: Mapping[str, "Chain"] | None = None,
    ) -> None:
        """`chains` stand in for the configured models of the assistants that they name."""
        self._chains = chains or {}
        self.config = config
        self.site_url = config.base_url
        self.clock = clock or Clock()
        self.deployments = {name: Deployment(name, config) for name in config.assistants}
        with config.named_in_errors():
            self.lines = {
                name: build_line(name, channel, self.deployments[channel.assistant], self.clock)
                for name, channel in config.channels.items()
            }
        self.routes = {line.route: line for line in self.lines.values()}
        on_postgresql = (config.database_url or "").startswith("postgres")
        if role == "worker" and not on_postgresql:
            raise ConfigError(
                "A worker needs PostgreSQL: set FRONTDESK_DATABASE_URL. On SQLite, `serve` does all the work."
            )
        self.store = Store(
            config.data_dir, config.database_url, self.clock, shared=bool(role) and on_postgresql
        )
        self.live = Live()
        self.libraries = Libraries(self.store, config)
        self.metrics = self._metrics() if config.metrics_token else None
        self._role = role
        self.dispatcher = dispatcher or self._dispatcher()
        self.store.observers += [self.dispatcher, self.live]
        self._sends: set[asyncio.Task[Any] | None] = set()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as cleanup:
            if self._role and not self.store.shared:
                cleanup.enter_context(sole_server(self.store.engine))
            await self._assemble(cleanup)
            await self._start(cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._cleanup.aclose()

    async def sweep(self) -> None:
        """End the problems that are over, and offer the dispatcher everything that is due or soon will be."""
        if await self.store.read(backlog.is_ahead_of_the_clock):
            await self.store.write(backlog.move_to_now)
        await problems.review(self.store, self.deployments)
        until = self.clock.now() + 2 * _SWEEP_SECONDS
        await self.dispatcher.offer(await self.store.read(backlog.due, self.routes, until))

    async def refresh_websites(self) -> None:
        await self.libraries.refresh_websites(self.deployments)

    async def _assemble(self, cleanup: AsyncExitStack) -> None:
        config, chains = self.config, dict(self._chains)
        for name, deployment in self.deployments.items():
            if deployment.model_names and name not in chains:
                with config.named_in_errors(f"assistants.{name}.model"):
                    chains[name] = connect_models(deployment.model_names, deployment.config, cleanup)
            with config.named_in_errors():
                alerts.check_urls(deployment)
            with config.named_in_errors(f"assistants.{name}"):
                await asyncio.to_thread(deployment.languages.load)
            if self._role:
                await asyncio.to_thread(_warm_up, deployment)
        if config.maps.geocoder:
            with config.named_in_errors():
                geocoding.build(config.maps.geocoder)
        for line in self.lines.values():
            cleanup.push_async_callback(line.channel.http.close)
        await cleanup.enter_async_context(self.store)
        cleanup.push_async_callback(self.libraries.close)
        self.secret = await self.store.write(self._prepare)
        self.services = Services(
            config,
            self.clock,
            self.store,
            self.deployments,
            self.routes,
            chains,
            self.libraries,
            self.live,
            self.metrics,
            started_at=self.clock.now(),
        )
        polling = {name: line for name, line in self.lines.items() if line.channel.polls}
        self.pollers = {name: Poller(self.services, line, self.sweep) for name, line in polling.items()}

    async def _start(self, cleanup: AsyncExitStack) -> None:
        def in_background(work: Coroutine[Any, Any, None]) -> None:
            cleanup.push_async_callback(_cancel, asyncio.create_task(work))

        await cleanup.enter_async_context(self.dispatcher.running(self._run))
        cleanup.push_async_callback(self._drain)
        in_background(_repeat(self.sweep, _SWEEP_SECONDS, "sweep_failed"))
        in_background(self._keep_pruning())
        if any(each.knowledge for each in self.deployments.values()):
            in_background(_repeat(self.refresh_websites, _WEBSITE_SECONDS, "website_refresh_failed"))
        for poller in self.pollers.values():
            in_background(poller.run())
        for name, line in self.lines.items():
            if line.channel.has_webhook:
                in_background(register(self.store, line, f"{self.site_url}/webhooks/{name}"))
        cleanup.callback(self.live.close)

    async def _run(self, work: Work) -> None:
        if work.lane in ("send", "safety"):
            self._sends.add(asyncio.current_task())
        try:
            await _LANES[work.lane](self.services, work.id)
        finally:
            self._sends.discard(asyncio.current_task())

    async def _drain(self) -> None:
        """Let turns finish and their replies leave, unless other processes are there to carry on.

        Then start no more sends, and wait for those under way: one that is cut off would be in doubt.
        """
        if not self.store.shared:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.dispatcher.idle(), DRAIN_SECONDS)
        self.services.stopping.set()
        if sends := [task for task in self._sends if task]:
            await asyncio.wait(sends, timeout=_LONGEST_SEND_SECONDS)

    def _prepare(self, tx: Transaction) -> str:
        for deployment in self.deployments.values():
            deployment.former_workspaces = forgotten.former_names(tx).get(deployment.config.workspace, [])
            for type in deployment.assistant.record_types.values():
                records.reindex(tx, deployment.scope(), type)
        return str(facts.setdefault(tx, "secret", secrets.token_hex(32)))

    async def _keep_pruning(self) -> None:
        async def once() -> None:
            await asyncio.to_thread(remove_leftovers, self.store.engine, self.store.data_dir)
            if removed := await prune(self.store, self.config.retention):
                log.info("pruned", **removed)

        await asyncio.to_thread(remove_leftovers, self.store.engine, self.store.data_dir)
        await asyncio.sleep(_FIRST_PRUNING_AFTER)
        await _repeat(once, 6 * HOUR, "prune_failed")

    def _dispatcher(self) -> Dispatcher:
        if not self.store.shared:
            return LocalDispatcher(self.clock)
        from frontdesk.engine.dispatch.cluster import ClusterDispatcher

        return ClusterDispatcher(self.store, self.live, self.lines.values())

    def _metrics(self) -> "Metrics":
        from frontdesk.engine.services.metrics import Metrics

        return Metrics(self.store, list(self.deployments))


def _warm_up(deployment: Deployment) -> None:
    """Do what the first message would otherwise wait for."""
    deployment.texts.compile(deployment.assistant.hazards)
    safety_question.prepare(deployment)
    learn(deployment.assistant, deployment.texts)
    if deployment.model_names:
        from frontdesk.knowledge.citations import claims

        claims.prepare()


def connect_models(names: Sequence[str], config: AssistantConfig, cleanup: AsyncExitStack) -> "Chain":
    from frontdesk.llm.chain import Chain

    return Chain(
        names,
        config.model_timeout_seconds,
        config.model_settings,
        config.model_concurrency,
        cleanup,
    )


async def _repeat(chore: Callable[[], Awaitable[None]], seconds: float, failed: str) -> None:
    while True:
        try:
            await chore()
        except Exception as error:  # Nothing else would ever do it again.
            log.error(failed, **error_location(error))
        await asyncio.sleep(seconds)


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
