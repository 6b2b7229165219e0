"""Brings a database to the schema that this code knows."""

from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from frontdesk.core.errors import FrontdeskError
from frontdesk.store.connections import lock_schema

_FOLDER = Path(__file__).with_name("migrations")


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
