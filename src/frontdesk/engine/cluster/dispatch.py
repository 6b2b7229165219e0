"""Sharing work through Procrastinate.

A job only says "look at this lane", so a spare one does no harm and a lost one is found by the next sweep.
That lets us do without a queueing lock, whose clash would abort the transaction that holds the customer's
message, and without retries.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import structlog
from procrastinate import App, JobContext, PsycopgConnector, SyncPsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Status
from procrastinate.worker import Worker
from psycopg import AsyncConnection

from frontdesk.core.work import Lane, Wake, Work
from frontdesk.engine.cluster.relay import Relay
from frontdesk.engine.dispatch import DRAIN_SECONDS, Attempts, Runner
from frontdesk.engine.failures import whereabouts
from frontdesk.store import cluster
from frontdesk.store.connections import driver_address
from frontdesk.store.database import StoreError
from frontdesk.store.transaction import Transaction

if TYPE_CHECKING:
    from frontdesk.engine.desk import Desk

log = structlog.get_logger()

HEARTBEAT_SECONDS = 3
DEAD_AFTER_SECONDS = 15
_TASK = "frontdesk.look"
_CONCURRENCY = 500
_POLL_SECONDS = 0.1
"""Procrastinate is notified only of inserts, not of a job falling due or a lock coming free."""
_LONGEST_DELAY = 1
"""A scheduled job blocks later ones with its lock, so anything further off is left to the sweep."""


class ClusterDispatcher:
    def __init__(self, desk: "Desk") -> None:
        self._desk = desk
        address = driver_address(desk.store.engine)
        self._relay = Relay(desk, address)
        # A worker's own app is asynchronous, and cannot defer on the connection of our transaction.
        self._deferrer = App(connector=SyncPsycopgConnector())
        pool = PsycopgConnector(conninfo=address, configure=_hold_no_locks, min_size=1, max_size=4, timeout=5)
        self._app = App(connector=pool)
        self._worker: Worker | None = None
        self._running: set[int | None] = set()
        self._orphans: set[int] = set()

    @asynccontextmanager
    async def running(self, run: Runner) -> AsyncIterator[None]:
        attempts = Attempts(run, self._desk.clock)

        @self._app.task(name=_TASK, pass_context=True)
        async def look(context: JobContext, lane: Lane, id: str) -> None:
            self._running.add(context.job.id)
            try:
                if attempts.not_before(Work(lane, id)) <= self._desk.clock.now():
                    await attempts.run(Work(lane, id))
            finally:
                self._running.discard(context.job.id)

        await self._desk.store.write(cluster.install_queue)
        async with self._app.open_async(), self._relay.running():
            working = asyncio.create_task(self._keep_working())
            try:
                yield
            finally:
                working.cancel()
                await asyncio.wait([working])

    def committing(self, tx: Transaction) -> None:
        # Only a turn waits in the queue: a safety text must never find its lane's lock held by a pause.
        soon = (
            wake
            for wake in tx.wakes
            if wake.at <= tx.now + (_LONGEST_DELAY if wake.work.lane == "turn" else 0)
        )
        self._defer(tx, soon)
        self._relay.committing(tx)

    def committed(self, tx: Transaction) -> None:
        pass

    async def offer(self, due: Sequence[Wake]) -> None:
        store = self._desk.store
        try:
            await self._release_abandoned_jobs()
        except ConnectorException as error:
            raise StoreError("The job queue cannot be reached") from error
        processes = max(await store.read(cluster.live_workers, DEAD_AFTER_SECONDS), 1)
        for line in self._desk.lines.values():
            line.channel.pacer.share_with(processes)
        if ready := [wake for wake in due if wake.at <= self._desk.clock.now()]:
            await store.write(self._defer_the_forgotten, ready)

    async def idle(self) -> None:
        while self._running:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)

    def _defer_the_forgotten(self, tx: Transaction, due: Sequence[Wake]) -> None:
        queued = cluster.queued_locks(tx)
        self._defer(tx, (wake for wake in due if _lock(wake.work) not in queued))

    def _defer(self, tx: Transaction, wakes: Iterable[Wake]) -> None:
        earliest = dict(sorted(wakes, key=lambda wake: -wake.at))
        jobs = [
            self._deferrer.configure_task(
                _TASK,
                lock=_lock(work),
                schedule_at=datetime.fromtimestamp(at, UTC) if at > tx.now else None,
                priority=0 if work.lane == "turn" else 1,
            ).make_new_job(lane=work.lane, id=work.id)
            for work, at in earliest.items()
        ]
        if jobs:
            try:
                self._deferrer.job_manager.batch_defer_jobs(jobs, connection=tx.driver)
            except ConnectorException as error:
                raise StoreError("The job queue cannot be written") from error

    async def _release_abandoned_jobs(self) -> None:
        """Free the locks that nobody will: Procrastinate does not, and the sweep then finds the work undone."""
        manager = self._app.job_manager
        stalled = {
            job.id
            for job in await manager.get_stalled_jobs(seconds_since_heartbeat=DEAD_AFTER_SECONDS)
            if job.id
        }
        # Our own too, if the database went away just as we took or finished one. Twice in a row is no race.
        held = await self._desk.store.read(
            cluster.jobs_held_by, self._worker.worker_id if self._worker else None
        )
        orphans = {id for id in held if id not in self._running}
        abandoned, self._orphans = stalled | (orphans & self._orphans), orphans
        for id in abandoned:
            with suppress(ConnectorException):  # Another process got there first.
                await manager.finish_job_by_id_async(id, Status.FAILED, delete_job=True)
        if abandoned:
            log.warning("jobs_taken_over", count=len(abandoned))

    async def _keep_working(self) -> None:
        """A worker ends when the database restarts, or when it thaws to find itself struck off."""
        while True:
            self._worker = Worker(
                self._app,
                concurrency=_CONCURRENCY,
                fetch_job_polling_interval=_POLL_SECONDS,
                update_heartbeat_interval=HEARTBEAT_SECONDS,
                stalled_worker_timeout=DEAD_AFTER_SECONDS,
                shutdown_graceful_timeout=DRAIN_SECONDS,
                delete_jobs="always",
                install_signal_handlers=False,
            )
            try:
                await self._worker.run()  # type: ignore[no-untyped-call]
            except Exception as error:
                log.warning("worker_restarting", **whereabouts(error))
            if (task := asyncio.current_task()) and task.cancelling():
                return
            await asyncio.sleep(1)


async def _hold_no_locks(connection: AsyncConnection) -> None:
    """A process that froze inside a transaction would keep its job's row locked, and so stall every sweep."""
    await connection.set_autocommit(True)
    await connection.execute("SET lock_timeout = '2s'")


def _lock(work: Work) -> str:
    return f"{work.lane}:{work.id}"
