"""One customer's conversation with an assistant, in a store of its own, with nothing leaving it."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import datetime, time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from pydantic import SecretStr

from frontdesk.config import ChannelConfig, Config, MapsConfig
from frontdesk.core.errors import FrontdeskError
from frontdesk.core.events import Sender
from frontdesk.core.messages import Content
from frontdesk.core.records import Query
from frontdesk.engine.desk import Desk
from frontdesk.engine.dispatch.local import LocalDispatcher, Runner
from frontdesk.engine.inbound.local_chat import LocalChat, Refused
from frontdesk.engine.outbox import rendering
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.store import conversations, jobs, messages, records, traces
from frontdesk.store.database import Store
from frontdesk.store.jobs import Job
from frontdesk.store.transaction import Transaction, Work
from frontdesk.testing.clock import MovableClock, pass_time
from frontdesk.testing.conversations.checks import Exchange, Outcome, Reply
from frontdesk.testing.conversations.files import Burst, Customer, Tap, Wait, Write

if TYPE_CHECKING:
    from frontdesk.llm.chain import Chain

UNUSED = ("channels", "alerts", "site_url", "database_url", "maps", "metrics_token")
"""Keys of the configuration that a sandbox has no use for, so that tests run without their secrets."""
_CHANNEL = "test"
_QUIET_SECONDS = 20
"""Seconds of the moved clock: long enough for a slow machine to store a whole burst."""
_MORNING = time(10)


def with_models(config: Config, models: Sequence[str]) -> Config:
    """No models is guided mode."""
    chosen = {"model": list(models)}
    tables = {name: table.model_copy(update=chosen) for name, table in config.assistants.items()}
    return config.model_copy(update={"assistants": tables})


class Sandbox:
    """Opens conversations with the one assistant in `config`. Each starts from a copy of the store in `folder`."""

    def __init__(self, config: Config, folder: Path, knowledge: Sequence[Path] = ()) -> None:
        [(name, assistant)] = config.assistants.items()
        self._config = config.model_copy(
            update={
                "data_dir": folder,
                "database_url": None,
                "alerts": [],
                "maps": MapsConfig(),
                "metrics_token": None,
                "assistants": {name: assistant.model_copy(update={"alerts": None})},
                "channels": {
                    _CHANNEL: ChannelConfig(type="terminal", assistant=name, quiet_seconds=_QUIET_SECONDS)
                },
            }
        )
        self._knowledge = knowledge
        self._prepared = False
        self.deployment = Deployment(name, self._config)
        # One that is made in the configuration would get new record types in each conversation.
        tables = self._config.assistants
        tables[name] = tables[name].model_copy(update={"use": self.deployment.assistant})

    def starting_time(self, start: datetime | None) -> datetime:
        """Ten this morning, unless told: the hour decides greetings and follow-ups."""
        zone = self.deployment.timezone
        start = start or datetime.combine(datetime.now(zone), _MORNING)
        return start.replace(tzinfo=start.tzinfo or zone)

    @asynccontextmanager
    async def chat(
        self,
        customer: Customer,
        start: datetime | None = None,
        models: Sequence[str] | None = None,
        chain: "Chain | None" = None,
    ) -> AsyncIterator["Chat"]:
        """`models` replace the configured ones, and `chain` answers for them."""
        if not self._prepared:
            await self._prepare()
        clock = MovableClock(self.starting_time(start).timestamp())
        config = self._config if models is None else with_models(self._config, models)
        chains = {self.deployment.name: chain} if chain else None
        with TemporaryDirectory(prefix="frontdesk-test-") as folder:
            await asyncio.to_thread(shutil.copytree, self._config.data_dir, folder, dirs_exist_ok=True)
            dispatcher = _Holding(clock)
            config = config.model_copy(update={"data_dir": Path(folder)})
            async with Desk(config, clock=clock, dispatcher=dispatcher, chains=chains) as desk:
                dispatcher.store, line = desk.store, desk.lines[_CHANNEL]
                line.deployment.alert_urls = [SecretStr("held")]  # With no URL, no alert would be queued.
                sender = Sender(("test:customer",), "customer", **customer.model_dump())
                yield Chat(desk, LocalChat(desk.services, line, sender), clock, dispatcher.held)

    async def _prepare(self) -> None:
        """Make the tables and read the knowledge once, for every conversation."""
        knowledge = self.deployment.knowledge
        if self._knowledge and not (knowledge and knowledge.namespace):
            raise FrontdeskError(f"{self.deployment.name} uses no knowledge, so it cannot be given any.")
        async with Desk(with_models(self._config, ())) as desk:
            if knowledge and (knowledge.guide or self._knowledge):
                library = await desk.libraries.library()
                workspace = self.deployment.config.workspace
                if knowledge.guide:
                    await library.add(
                        knowledge.namespace, [knowledge.guide], mirror=True, workspace=workspace
                    )
                for added in await library.add(knowledge.namespace, self._knowledge, workspace=workspace):
                    if added.status == "failed":
                        raise FrontdeskError(f"Cannot add {added.source}: {added.note}")
        self._prepared = True


class _Holding(LocalDispatcher):
    """Keeps the jobs that would reach the outside world, in place of running them."""

    store: Store

    def __init__(self, clock: MovableClock) -> None:
        super().__init__(clock)
        self.held: list[Job] = []

    @asynccontextmanager
    async def running(self, run: Runner) -> AsyncIterator[None]:
        async def run_or_hold(work: Work) -> None:
            job = await self.store.read(jobs.get, work.id) if work.lane == "job" else None
            if job is None or job.kind == "summary":
                await run(work)
            else:
                await self.store.write(jobs.remove, job)
                self.held.append(job)

        async with super().running(run_or_hold):
            yield


class Chat:
    def __init__(self, desk: Desk, local: LocalChat, clock: MovableClock, held: Sequence[Job]) -> None:
        self._desk = desk
        self._local = local
        self._clock = clock
        self._held = held
        self._exchanges: list[Exchange] = []
        self._seen = 0

    async def play(self, burst: Burst) -> None:
        """Raises `Refused` for what a customer could not have done."""
        seconds: float = _QUIET_SECONDS
        for action in burst.actions:
            match action:
                case Write():
                    await self._local.send(action.content, photos=action.photos)
                case Tap():
                    await self._local.send(self._button(action.label))
                case Wait():
                    seconds = action.seconds
        await pass_time(self._desk, self._clock, seconds)
        id = await self._local.conversation_id()
        replies, self._seen = await self._desk.store.write(self._replies, id)
        self._exchanges.append(Exchange(burst.written, replies))

    async def outcome(self) -> Outcome:
        return await self._desk.store.read(self._outcome, await self._local.conversation_id())

    def _button(self, label: str) -> Content:
        replies = [reply for exchange in self._exchanges for reply in exchange.replies]
        offered = replies[-1].message.choices if replies else ()
        for choice in offered:
            if choice.label.casefold() == label.casefold():
                return Content(text=choice.label, picked=choice.id)
        raise Refused(f"There is no button {label!r} among {[choice.label for choice in offered]}.")

    def _replies(self, tx: Transaction, id: str) -> tuple[list[Reply], int]:
        new = messages.latest(tx, id, 10_000, after=self._seen)
        site_url = self._desk.site_url
        replies = [
            Reply(each, rendering.as_markdown(tx, id, each, site_url))
            for each in new
            if each.role == "assistant"
        ]
        return replies, new[-1].id if new else self._seen

    def _outcome(self, tx: Transaction, id: str) -> Outcome:
        deployment, conversation = self._local.line.deployment, conversations.get(tx, id)
        assert conversation is not None
        scope = deployment.scope(conversation.person_id)
        return Outcome(
            exchanges=list(self._exchanges),
            conversation=conversation,
            records={
                type: records.find(tx, scope, Query(type))
                for type in deployment.assistant.record_types.values()
            },
            traces=traces.of_conversation(tx, id),
            alerts=[job.data["title"] for job in self._held if job.kind == "alert"],
            effects=[job.data["name"] for job in self._held if job.kind == "effect"],
        )
