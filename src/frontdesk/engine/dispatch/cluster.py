"""Sharing work through Procrastinate.

A job only says "look at this lane", so a spare one does no harm and a lost one is found by the next sweep.
That lets us do without a queueing lock, whose clash would abort the transaction that holds the customer's
message, and without retries.
"""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime

import structlog
from procrastinate import App, SyncPsycopgConnector
from procrastinate.exceptions import ConnectorException

from frontdesk.engine.dispatch.local import Attempts, LocalDispatcher, Runner
from frontdesk.engine.dispatch.relay import Relay
from frontdesk.engine.dispatch.worker import DEAD_AFTER_SECONDS, TASK, Worker
from frontdesk.engine.services.live import Live
from frontdesk.engine.setup.deployment import Line
from frontdesk.store import cluster
from frontdesk.store.connections import driver_address
from frontdesk.store.database import Store, StoreError
from frontdesk.store.transaction import Transaction, Wake, Work

log = structlog.get_logger()

_LONGEST_DELAY = 1
"""A scheduled job blocks later ones with its lock, so anything further off gets its job when it falls due."""
_PRIORITY = {"turn": 0, "send": 1, "safety": 1, "job": 1}
_TAKEN_OVER_PRIORITY = 2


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
