"""PostgreSQL connections that give up when the server goes silent, as it does in a failover.

TCP keepalives are not enough, because a proxy or a pooler acknowledges what it can no longer pass on. A time limit
on statements would end migrations and exports. So a connection that has heard nothing for a while opens another,
and asks the server whether its statement is still being worked on.

Imported only for PostgreSQL: it needs the `postgres` extra.
"""

import time
from collections.abc import Callable
from typing import Any

import psycopg
import structlog
from psycopg.abc import RV, PQGen
from psycopg.errors import ConnectionTimeout

log = structlog.get_logger()

PATIENCE_SECONDS = 3.0
"""How long a connection waits in silence before it asks."""
LONGEST_SILENCE_SECONDS = 5.0
"""For a connection that runs only short statements, and so has no need to ask."""
PAUSE_SECONDS = 3.0
"""After an attempt to connect has timed out, others fail at once for this long."""
_IN_TRANSIT_SECONDS = 0.5
_SILENT = "The database server has stopped answering"

# A server process that waits for its client has either not had the statement, or cannot get the answer to us.
_IS_WORKING = """
    SELECT FROM pg_stat_activity
    WHERE pid = %s AND usename = session_user AND wait_event_type IS DISTINCT FROM 'Client'
"""


class _Silence(Exception):
    pass


class Connection(psycopg.Connection[Any]):
    is_working: Callable[[], bool] | None = None

    def wait(self, gen: PQGen[RV], *args: Any, **kwargs: Any) -> RV:
        try:
            return super().wait(_until_silent(gen, self.is_working), *args, **kwargs)
        except _Silence:
            self.pgconn.finish()
            raise psycopg.OperationalError(_SILENT) from None


class AsyncConnection(psycopg.AsyncConnection[Any]):
    """For short statements only: asking the server would hold up the event loop."""

    async def wait(self, gen: PQGen[RV], *args: Any, **kwargs: Any) -> RV:
        try:
            return await super().wait(_until_silent(gen, None), *args, **kwargs)
        except _Silence:
            await self.close()
            raise psycopg.OperationalError(_SILENT) from None

    async def cancel_safe(self, *, timeout: float = 30) -> None:
        """The driver calls it when a task is cancelled, as at a shutdown, which must not wait on a silent server."""
        await super().cancel_safe(timeout=min(timeout, 1))


class Connector:
    """Opens one engine's connections."""

    def __init__(self) -> None:
        self._paused_until = 0.0

    def connect(
        self, _dialect: object, _record: object, args: list[Any], options: dict[str, Any]
    ) -> Connection:
        """For SQLAlchemy's `do_connect` event."""
        connection = self._open(args, options)
        # Behind a pooler, the process id that the driver was given is not the server's.
        [(pid,)] = connection.execute("SELECT pg_backend_pid()")
        connection.commit()
        connection.is_working = lambda: self._is_working(pid, args, options)
        return connection

    def _open(self, args: list[Any], options: dict[str, Any]) -> Connection:
        # Without the pause, each operation in a long queue would wait out a timeout of its own.
        if time.monotonic() < self._paused_until:
            raise psycopg.OperationalError(_SILENT)
        try:
            return Connection.connect(*args, **options)
        except ConnectionTimeout:
            self._paused_until = time.monotonic() + PAUSE_SECONDS
            raise

    def _is_working(self, pid: int, args: list[Any], options: dict[str, Any]) -> bool:
        try:
            with self._open(args, options) as other:
                return other.execute(_IS_WORKING, [pid]).rowcount > 0
        except psycopg.OperationalError as error:
            # A server that is full is still there. The driver gives no code for a refused connection.
            return "too many" in str(error) or "connection slots" in str(error)


def _until_silent(steps: PQGen[RV], is_working: Callable[[], bool] | None) -> PQGen[RV]:
    """Pass on the driver's steps. Each waits for the socket, and is resumed with nothing if that is not ready."""
    patience = PATIENCE_SECONDS if is_working else LONGEST_SILENCE_SECONDS
    deadline, given_up = time.monotonic() + patience, False
    try:
        wanted = next(steps)
        while True:
            if ready := (yield wanted):
                deadline, given_up = time.monotonic() + patience, False
            elif time.monotonic() > deadline:
                if given_up:
                    log.warning("database_connection_silent")
                    raise _Silence
                given_up = not (is_working and is_working())
                # The server may have finished just before it was asked.
                deadline = time.monotonic() + (_IN_TRANSIT_SECONDS if given_up else patience)
            wanted = steps.send(ready)
    except StopIteration as end:
        result: RV = end.value
        return result
