"""Where SQLite and PostgreSQL differ."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic_core import from_json, to_json
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from frontdesk.core.errors import ConfigError, FrontdeskError, install_command

CONNECT_SECONDS = 5
_BUSY_SECONDS = 5
_FROZEN_SECONDS = 10
SERVING_LOCK = "hashtext('frontdesk serving')"
"""An advisory lock that every server and worker on PostgreSQL shares."""


class StoreError(FrontdeskError):
    """The database cannot be read or written."""


def connect(address: str | URL) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise ConfigError("The database URL should look like postgresql://user:password@host/name") from None
    options = {
        "json_serializer": lambda value: to_json(value).decode(),
        "json_deserializer": from_json,
        "hide_parameters": True,
        "pool_size": 8,
    }
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, **options)
        event.listen(engine.pool, "connect", _configure_sqlite)
        return engine
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise ConfigError(f"The database must be SQLite or PostgreSQL, not {url.get_backend_name()}")
    try:
        from frontdesk.store.silence import Connector
    except ImportError:
        raise ConfigError(f"PostgreSQL needs the postgres extra: {install_command('postgres')}") from None
    url = url.set(drivername="postgresql+psycopg")
    engine = create_engine(url, connect_args={"connect_timeout": CONNECT_SECONDS}, **options)
    event.listen(engine, "do_connect", Connector().connect)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # We begin transactions ourselves: the driver would take the write lock only after our reads.
    connection.isolation_level = None
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")


def begin_writing(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")


def never_waiting(engine: Engine) -> Connection | None:
    """A connection that the event loop can use: it fails where another would wait for a lock. SQLite only."""
    if engine.dialect.name != "sqlite":
        return None
    connection = engine.connect()
    connection.exec_driver_sql("PRAGMA busy_timeout = 0")
    connection.exec_driver_sql("PRAGMA cache_size = -8000")
    connection.commit()
    return connection


def begin_if_free(connection: Connection) -> bool:
    """False if another process is writing."""
    try:
        connection.connection.cursor().execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError:
        return False
    connection.begin()
    return True


def giving_up_if_frozen(engine: Engine) -> Engine:
    """Another engine, whose transactions PostgreSQL ends if we stop in them: others may be waiting for their locks.

    A wait for a lock ends sooner. Otherwise a frozen process's transactions would inherit a busy row from one
    another, and each hold it that long.
    """

    def set_limits(connection: Any, _: object) -> None:
        connection.execute(f"SET idle_in_transaction_session_timeout = '{_FROZEN_SECONDS}s'")
        connection.execute(f"SET lock_timeout = '{0.4 * _FROZEN_SECONDS}s'")
        connection.commit()

    limited = connect(engine.url)
    event.listen(limited.pool, "connect", set_limits)
    return limited


def driver_address(engine: Engine) -> str:
    """The PostgreSQL URL as psycopg takes it."""
    url = engine.url.set(drivername="postgresql").update_query_dict({"connect_timeout": str(CONNECT_SECONDS)})
    return url.render_as_string(hide_password=False)


@contextmanager
def sole_server(engine: Engine, fix: str = "Stop it, or use PostgreSQL to run several.") -> Iterator[None]:
    """Refuse a second server on a SQLite file. Each would take the other's sends for a crash."""
    path = Path(f"{engine.url.database}.lock")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        held = FileLock(path).acquire(blocking=False)
    except Timeout:
        raise ConfigError(f"Another Frontdesk server is using {engine.url.database}. {fix}") from None
    except OSError as error:
        raise ConfigError(f"Cannot write in {path.parent}: {error.strerror}") from None
    with held:
        yield


@contextmanager
def no_servers(engine: Engine) -> Iterator[None]:
    """Refuse a database that a server or worker is using, and let none start."""
    if engine.dialect.name == "sqlite":
        with sole_server(engine, "Stop it first."):
            yield
        return
    with engine.begin() as connection:
        if not connection.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({SERVING_LOCK})").scalar():
            raise ConfigError(f"A Frontdesk server or worker is using {engine.url}. Stop them all first.")
        yield


def lock_schema(connection: Connection) -> None:
    """Keep other processes from migrating until this transaction ends."""
    begin_writing(connection)
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('frontdesk schema'))")


def describe(error: Exception) -> str:
    """The driver's first line. The lines after it can quote the row."""
    return str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
