"""Brings a database to the schema that this code knows, or looks at it without changing anything."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, Engine, create_engine, inspect, text
from sqlalchemy.exc import DBAPIError

from frontdesk.core.errors import ConfigError, FrontdeskError
from frontdesk.store.connections import describe, lock_schema
from frontdesk.store.transaction import Transaction

_FOLDER = Path(__file__).with_name("migrations")

T = TypeVar("T")
_MAY_CREATE = text("SELECT has_schema_privilege(current_schema(), 'CREATE')")


def revision_of(connection: Connection) -> str | None:
    stamped = inspect(connection).has_table("alembic_version")
    return connection.scalar(text("SELECT version_num FROM alembic_version")) if stamped else None


def revisions() -> list[str]:
    # A revision's file is named after it, so an up-to-date database need not wait for Alembic's import.
    return sorted(path.name[:4] for path in _FOLDER.glob("versions/[0-9]*.py"))


def checked_revision(connection: Connection) -> str | None:
    current, known = revision_of(connection), revisions()
    if current and current not in known:
        raise FrontdeskError(
            f"The database has schema {current}, from a newer Frontdesk; this one knows up to {known[-1]}. "
            "Upgrade Frontdesk."
        )
    return current


def migrate(engine: Engine, to: str = "head") -> None:
    with engine.begin() as connection:
        lock_schema(connection)
        if checked_revision(connection) == revisions()[-1]:
            return

        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
        command.upgrade(config, to)


def inspect_database(engine: Engine) -> str:
    """Where it is and what the next start will do to it. Raises a `FrontdeskError` if that start would fail."""
    url = engine.url
    if engine.dialect.name == "sqlite":
        file = Path(url.database or "")
        place = f"SQLite at {file}"
        fix = f"Correct the path, or move {file}* away and put back a backup with `frontdesk restore`."
        require_writable(file)
        require_writable(file.parent)
        if not file.exists():
            return f"{place} will be made at the first start"
        engine = create_engine(url)  # Our own connections would set the file's journal mode.
    else:
        place = f"PostgreSQL database {url.database} on {url.host or 'this machine'}"
        fix = "Check that the server is running, that the database exists, and the URL's user and password."
    try:
        with engine.connect() as connection:
            current = checked_revision(connection)
            behind = current != revisions()[-1]
            if behind and engine.dialect.name == "postgresql" and not connection.scalar(_MAY_CREATE):
                raise ConfigError(f"{place}: this user may not make tables. Make it the database's owner.")
    except DBAPIError as error:
        raise ConfigError(f"{place}: {describe(error).rstrip('.')}. {fix}") from None
    finally:
        engine.dispose()
    if current is None:
        return f"{place} will get its tables at the first start"
    return f"{place} will be migrated at the next start" if behind else f"{place} is up to date"


def require_writable(path: Path) -> None:
    """Raises unless the path can be written, or could be made."""
    path = path.absolute()
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    if not os.access(nearest, os.W_OK) or not (nearest == path or nearest.is_dir()):
        raise ConfigError(f"Cannot write in {nearest}. Give this user access, or change data_dir.")


def peek(engine: Engine, operation: Callable[[Transaction], list[T]]) -> list[T]:
    """What a read finds, or nothing if the database is yet to be made or migrated."""
    if engine.dialect.name == "sqlite":
        if not Path(engine.url.database or "").exists():
            return []
        engine = create_engine(engine.url)
    try:
        with engine.connect() as connection:
            current = checked_revision(connection) == revisions()[-1]
            return operation(Transaction(connection, time.time())) if current else []
    finally:
        engine.dispose()
