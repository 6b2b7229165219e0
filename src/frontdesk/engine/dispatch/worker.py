"""This process's Procrastinate worker, kept going through whatever happens to the database."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

import procrastinate.worker
import structlog
from procrastinate import App, JobContext, PsycopgConnector
from procrastinate.connector import Notify
from procrastinate.exceptions import ConnectorException
from psycopg import AsyncConnection
from psycopg_pool import AsyncConnectionPool

from frontdesk.core.clock import DAY
from frontdesk.engine.dispatch.local import DRAIN_SECONDS, Runner
from frontdesk.engine.services.failures import error_location
from frontdesk.store import silence
from frontdesk.store.connections import SERVING_LOCK
from frontdesk.store.transaction import Lane, Work

log = structlog.get_logger()

TASK = "frontdesk.look"
HEARTBEAT_SECONDS = 3
DEAD_AFTER_SECONDS = 15
_CONCURRENCY = 500
_POLL_SECONDS = 0.1
_SIGN_OFF_SECONDS = 2
"""For giving back its jobs when it stops. Otherwise they are taken over as a dead worker's are."""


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
    def __init__(self, address: str) -> None:
        self._connector = _Connector(address)
        self._app = App(connector=self._connector)
        self._fetcher = procrastinate.worker.Worker(
            self._app,
            concurrency=_CONCURRENCY,
            fetch_job_polling_interval=_POLL_SECONDS,
            # Its own heartbeat ends unnoticed at the first error.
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
                beating.cancel()  # Only now, so that we are not taken for dead while we drain.
                # If the database is away, this ends every wait for a connection.
                await self._connector.pool.close(timeout=1)
                await asyncio.wait([working, beating])

    def nudge(self) -> None:
        """Look for a job now, and not at the next poll."""
        self._connector.deferred.set()

    def lost(self, held: set[int]) -> set[int]:
        """Of the jobs in our name, those that we took or finished just as the database went away."""
        before, self._unaccounted = self._unaccounted, {id for id in held if id not in self._running}
        return before & self._unaccounted  # Twice in a row is no race.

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
