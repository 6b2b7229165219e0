"""Sharing work through Procrastinate.

A job only says "look at this lane", so a spare one does no harm and a lost one is found by the next sweep.
That lets us do without a queueing lock, whose clash would abort the transaction that holds the customer's
message, and without retries.
"""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime

import procrastinate.worker
import structlog
from procrastinate import App, JobContext, PsycopgConnector, SyncPsycopgConnector
from procrastinate.connector import Notify
from procrastinate.exceptions import ConnectorException
from psycopg import AsyncConnection
from psycopg_pool import AsyncConnectionPool

from frontdesk.core.clock import DAY
from frontdesk.engine.dispatch.local import DRAIN_SECONDS, Attempts, LocalDispatcher, Runner
from frontdesk.engine.dispatch.relay import Relay
from frontdesk.engine.services.failures import error_location
from frontdesk.engine.services.live import Live
from frontdesk.engine.setup.deployment import Line
from frontdesk.store import cluster, silence
from frontdesk.store.connections import SERVING_LOCK, driver_address
from frontdesk.store.database import Store, StoreError
from frontdesk.store.transaction import Lane, Transaction, Wake, Work

log = structlog.get_logger()

_LONGEST_DELAY = 1
"""A scheduled job blocks later ones with its lock, so anything further off gets its job when it falls due."""
_PRIORITY = {"turn": 0, "send": 1, "safety": 1, "job": 1}
_TAKEN_OVER_PRIORITY = 2

TASK = "frontdesk.look"
HEARTBEAT_SECONDS = 3
DEAD_AFTER_SECONDS = 15
_CONCURRENCY = 500
_POLL_SECONDS = 0.1
_SIGN_OFF_SECONDS = 2
"""For giving back its jobs when it stops. Otherwise they are taken over as a dead worker's are."""


class ClusterDispatcher:
    def __init__(self, store: Store, live: Live, lines: Collection[Line]) -> None:
        self._store = store
        self._lines = lines
        address = driver_address(store.engine)
        self._relay = Relay(store, live, address)
        self._worker = Worker(address)
        # A worker's own app is asynchronous, and cannot defer on the connection of our transaction.
        self._deferrer = App(connector=SyncPsycopgConnector())
        self._alarms = LocalDispatcher(store.clock)
        self._rung: list[Work] = []
        self._ringing = asyncio.Lock()

    @asynccontextmanager
    async def running(self, run: Runner) -> AsyncIterator[None]:
        attempts = Attempts(run, self._store.clock)

        async def look(work: Work) -> None:
            if attempts.not_before(work) <= self._store.clock.now():
                await attempts.run(work)

        await self._store.write(cluster.install_queue)
        async with self._relay.running(), self._alarms.running(self._ring), self._worker.running(look):
            yield

    def committing(self, tx: Transaction) -> None:
        soon = [wake for wake in tx.wakes if _is_soon(wake, tx.now)]
        # The messages of a burst share one job.
        waiting = cluster.hold_waiting(tx, [_lock(work) for work, _ in soon if work.lane == "turn"])
        self._defer(tx, (wake for wake in soon if _lock(wake.work) not in waiting))

    def committed(self, tx: Transaction) -> None:
        self._relay.committed(tx)
        if any(wake.at <= tx.now for wake in tx.wakes):
            self._worker.nudge()
        for wake in tx.wakes:
            if not _is_soon(wake, tx.now):
                self._alarms.wake(*wake)

    async def offer(self, due: Sequence[Wake]) -> None:
        store = self._store
        lost = self._worker.lost(await store.read(cluster.jobs_held_by, self._worker.id))
        ready = [wake for wake in due if wake.at <= self._store.clock.now()]
        if taken_over := await store.write(self._recover, lost, ready):
            log.warning("jobs_taken_over", count=taken_over)
        processes = max(await store.read(cluster.live_workers, DEAD_AFTER_SECONDS), 1)
        for line in self._lines:
            line.channel.pacer.share_with(processes)

    async def idle(self) -> None:
        await self._worker.idle()

    async def _ring(self, work: Work) -> None:
        """Work has fallen due. A crowd shares one write: if the database hangs, webhooks need the other writers."""
        self._rung.append(work)
        async with self._ringing:
            rung, self._rung = self._rung, []
            if rung:
                with suppress(StoreError):  # The sweep will find it.
                    await self._store.write(_wake, rung)

    def _recover(self, tx: Transaction, lost: set[int], due: Sequence[Wake]) -> int:
        """Replace the jobs that nobody is running, which Procrastinate does not, and add those that are missing.

        A replacement has a new id, so a process that thaws cannot finish it. It has waited, so it goes first.
        """
        abandoned = cluster.remove_abandoned(tx, lost, DEAD_AFTER_SECONDS)
        self._defer(tx, (Wake(work, tx.now) for work in abandoned), _TAKEN_OVER_PRIORITY)
        if due:
            paused = {_lock(Work("send", id)) for id in cluster.paused_sends(tx)}
            needless = cluster.queued_locks(tx) | paused
            self._defer(tx, (wake for wake in due if _lock(wake.work) not in needless))
        return len(abandoned)

    def _defer(self, tx: Transaction, wakes: Iterable[Wake], priority: int | None = None) -> None:
        earliest = dict(sorted(wakes, key=lambda wake: -wake.at))
        jobs = [
            self._deferrer.configure_task(
                TASK,
                lock=_lock(work),
                schedule_at=datetime.fromtimestamp(at, UTC) if at > tx.now else None,
                priority=priority or _PRIORITY[work.lane],
            ).make_new_job(lane=work.lane, id=work.id)
            for work, at in reversed(earliest.items())
        ]
        if jobs:
            try:
                self._deferrer.job_manager.batch_defer_jobs(jobs, connection=tx.driver)
            except ConnectorException as error:
                raise StoreError("The job queue cannot be written") from error


def _wake(tx: Transaction, due: Iterable[Work]) -> None:
    for work in due:
        tx.wake(*work)


def _is_soon(wake: Wake, now: float) -> bool:
    """Only a turn waits in the queue: a safety text must never find its lane's lock held by a pause."""
    return wake.at <= now + (_LONGEST_DELAY if wake.work.lane == "turn" else 0)


def _lock(work: Work) -> str:
    return f"{work.lane}:{work.id}"


class _Connector(PsycopgConnector):
    """Tells the worker of this process's own jobs. It polls for the rest.

    Listening to the database would send every process after each new job, and would end at a restart.
    """

    def __init__(self, address: str) -> None:
        # By default the pool waits twice as long after each failure to connect, for up to five minutes.
        super().__init__(
            pool_factory=lambda check, **options: AsyncConnectionPool(check=check_still_open, **options),
            conninfo=address,
            connection_class=silence.AsyncConnection,
            configure=_configure,
            min_size=1,
            max_size=4,
            timeout=5,
            reconnect_timeout=2,
        )
        self.deferred = asyncio.Event()

    async def listen_notify(self, on_notification: Notify, channels: Iterable[str]) -> None:
        while await self.deferred.wait():
            self.deferred.clear()
            await on_notification(channel="", payload='{"type": "job_inserted"}')


class Worker:
    """This process's Procrastinate worker, kept going through whatever happens to the database."""

    def __init__(self, address: str) -> None:
        self._connector = _Connector(address)
        self._app = App(connector=self._connector)
        self._fetcher = procrastinate.worker.Worker(
            self._app,
            concurrency=_CONCURRENCY,
            fetch_job_polling_interval=_POLL_SECONDS,
            # Procrastinate's heartbeat stops silently at its first error, so we send our own.
            update_heartbeat_interval=DAY,
            stalled_worker_timeout=DEAD_AFTER_SECONDS,
            shutdown_graceful_timeout=DRAIN_SECONDS,
            delete_jobs="always",
            install_signal_handlers=False,
        )
        self._running: set[int | None] = set()
        self._unaccounted: set[int] = set()

    @property
    def id(self) -> int | None:
        return self._fetcher.worker_id

    @asynccontextmanager
    async def running(self, run: Runner) -> AsyncIterator[None]:
        @self._app.task(name=TASK, pass_context=True)
        async def look(context: JobContext, lane: Lane, id: str) -> None:
            self._running.add(context.job.id)
            try:
                await run(Work(lane, id))
            finally:
                self._running.discard(context.job.id)

        async with self._app.open_async():
            working, beating = (
                asyncio.create_task(self._keep_working()),
                asyncio.create_task(self._keep_beating()),
            )
            try:
                yield
            finally:
                working.cancel()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.idle(), DRAIN_SECONDS)
                await asyncio.wait([working], timeout=_SIGN_OFF_SECONDS)
                beating.cancel()  # The heartbeat stops last, so that we are not taken for dead while draining.
                # If the database is away, this ends every wait for a connection.
                await self._connector.pool.close(timeout=1)
                await asyncio.wait([working, beating])

    def nudge(self) -> None:
        """Look for a job now, and not at the next poll."""
        self._connector.deferred.set()

    def lost(self, held: set[int]) -> set[int]:
        """Of the jobs in our name, those that we took or finished just as the database went away."""
        before, self._unaccounted = self._unaccounted, {id for id in held if id not in self._running}
        return (
            before & self._unaccounted
        )  # A job that is missing twice in a row was not just starting or ending.

    async def idle(self) -> None:
        while self._running:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)

    async def _keep_working(self) -> None:
        """A worker ends when the database restarts, or when it thaws to find itself struck off."""
        while True:
            try:
                await self._fetcher.run()  # type: ignore[no-untyped-call]
            except Exception as error:
                log.warning("worker_restarting", **error_location(error))
            if (task := asyncio.current_task()) and task.cancelling():
                return
            await asyncio.sleep(1)

    async def _keep_beating(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            if self.id:
                with suppress(ConnectorException):
                    await self._app.job_manager.update_heartbeat(self.id)


async def check_still_open(connection: AsyncConnection) -> None:
    """Raises if the database has hung up. The pool's own check would cost a round trip before every query."""
    for _ in ("its last words", "the end of the stream"):
        connection.pgconn.consume_input()


async def _configure(connection: AsyncConnection) -> None:
    # A process that froze inside a transaction would keep its job's row locked.
    await connection.set_autocommit(True)
    await connection.execute("SET lock_timeout = '2s'")
    await connection.execute(f"SELECT pg_advisory_lock_shared({SERVING_LOCK})")
