"""Backups: a zip of one SQLite file and the media, whichever database they came from or go to."""

import dataclasses
import os
import re
import shutil
import time
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection, Engine, MetaData, Table, delete, func, insert, select
from sqlalchemy.exc import DBAPIError

from frontdesk.core.errors import FrontdeskError
from frontdesk.store import media, schema, search
from frontdesk.store.carry_over import Carried, carry_over
from frontdesk.store.connections import connect, describe, lock_schema, no_servers
from frontdesk.store.migrate import migrate, revision_of
from frontdesk.store.scratch import scratch
from frontdesk.store.transaction import Transaction

DERIVED = ("alembic_", "procrastinate_", "search_")
"""How the names begin of the tables that a database builds for itself, and a restore need not fill."""

_DATABASE = "frontdesk.db"
_MEDIA_FILE = re.compile(r"media/(\w+)", re.ASCII)
_BATCH = 1000
# What a server writes by merely starting.
_NOT_DATA = (schema.facts, schema.counters)


@dataclass(frozen=True, slots=True)
class Contents:
    rows: dict[str, int]
    missing_files: int
    """Those that the database names and the data folder lacks."""
    carried: Carried = field(default_factory=Carried)


def back_up(engine: Engine, data_dir: Path, archive: Path) -> Contents:
    """Writers are not held up. The archive appears only once it is whole."""
    if archive.exists():
        raise FrontdeskError(f"{archive} already exists. Choose another name.")
    if engine.dialect.name == "sqlite" and not Path(engine.url.database or "").exists():
        raise FrontdeskError(f"There is no database at {engine.url.database}.")
    with (
        _explained(f"Cannot back up to {archive}"),
        scratch(engine, data_dir, archive.parent) as work,
        _database_in(work.folder) as copy,
    ):
        _snapshot(engine, copy)
        partial = work.folder / "archive"
        partial.touch(0o600)
        with partial.open("wb") as output:
            with zipfile.ZipFile(output, "w", strict_timestamps=False) as zipped:
                files = [id for id in _ready_media(copy) if _add_file(zipped, data_dir, id)]
                contents = _contents(copy, files)
                copy.dispose()  # Closing it folds its write-ahead log into the file.
                zipped.write(work.folder / _DATABASE, _DATABASE, zipfile.ZIP_DEFLATED, compresslevel=1)
            output.flush()
            os.fsync(output.fileno())
        partial.rename(archive)
    return contents


def restore(
    engine: Engine, data_dir: Path, archive: Path, *, replace: bool = False, moving: bool = False
) -> Contents:
    """All or nothing: the whole archive is unpacked and checked before the database is touched.

    `moving` says that no server has run since the backup was made, so that it has missed nobody's STOP.
    """
    with _explained(f"Cannot restore {archive}"), no_servers(engine):
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with scratch(engine, data_dir, data_dir) as work, _database_in(work.folder) as copy:
            unpacked = _unpack(archive, work.folder, copy)
            with _explained(f"Cannot open the database at {engine.url}"):
                migrate(engine)
            fill = _fill_sqlite if engine.dialect.name == "sqlite" else _fill_postgresql
            try:
                with engine.begin() as target:
                    lock_schema(target)
                    if not replace:
                        _require_empty(target)
                    carried = _carry_over(target, copy, moving=moving)
                    files = unpacked.intersection(_ready_media(copy))
                    on_disk = media.on_disk(data_dir)
                    work.may_orphan(files | on_disk if replace else files - on_disk)
                    for table in schema.metadata.sorted_tables:
                        target.execute(delete(table))
                    fill(copy, target)
                    for id in files:
                        media.write(data_dir, id, (work.folder / "media" / id).read_bytes())
            finally:
                engine.dispose()  # Its connection may have the copy attached.
            return dataclasses.replace(_contents(copy, files), carried=carried)


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FrontdeskError(f"{failure}: {error.strerror}.") from error
    except DBAPIError as error:
        raise FrontdeskError(f"{failure}: {describe(error)}") from error


@contextmanager
def _database_in(folder: Path) -> Iterator[Engine]:
    copy = connect(f"sqlite:///{folder / _DATABASE}")
    try:
        yield copy
    finally:
        copy.dispose()


def _snapshot(engine: Engine, copy: Engine) -> None:
    """At the schema that the database has: the server that uses it may be older than this code."""
    with engine.connect() as source:
        if engine.dialect.name == "postgresql":
            source.execution_options(isolation_level="REPEATABLE READ")
        if (revision := revision_of(source)) is None:
            raise FrontdeskError(f"{engine.url} holds no Frontdesk data.")
        if engine.dialect.name == "sqlite":
            source.exec_driver_sql("VACUUM INTO ?", (copy.url.database,))
            return
        migrate(copy, to=revision)
        then = MetaData()
        then.reflect(copy, only=lambda name, _: not name.startswith(DERIVED))
        with copy.begin() as target:
            lock_schema(target)
            _copy(source, target, then.sorted_tables)


def _add_file(zipped: zipfile.ZipFile, data_dir: Path, id: str) -> bool:
    try:
        zipped.write(media.path(data_dir, id), f"media/{id}")
    except FileNotFoundError:
        return False
    return True


def _unpack(archive: Path, folder: Path, copy: Engine) -> set[str]:
    """Leaves the database at today's schema. Returns the ids of the media files."""
    damaged = f"{archive} is damaged, or is not a Frontdesk backup. Nothing was changed."
    try:
        with zipfile.ZipFile(archive) as zipped:
            if sum(member.file_size for member in zipped.infolist()) > shutil.disk_usage(folder).free:
                raise FrontdeskError(f"{archive} unpacks to more than is free in {folder.parent}.")
            if not all(name == _DATABASE or _MEDIA_FILE.fullmatch(name) for name in zipped.namelist()):
                raise FrontdeskError(damaged)
            zipped.extractall(folder)
            files = {found[1] for found in map(_MEDIA_FILE.fullmatch, zipped.namelist()) if found}
        with copy.connect() as connection:
            if connection.exec_driver_sql("PRAGMA quick_check").scalar() != "ok" or not revision_of(
                connection
            ):
                raise FrontdeskError(damaged)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, DBAPIError) as error:
        raise FrontdeskError(damaged) from error
    migrate(copy)
    return files


def _require_empty(target: Connection) -> None:
    for table in schema.metadata.sorted_tables:
        if table not in _NOT_DATA and target.execute(select(table).limit(1)).first():
            raise FrontdeskError(
                f"{target.engine.url} already holds data. "
                "Restore into an empty database, or discard what it holds with --replace."
            )


def _carry_over(target: Connection, copy: Engine, *, moving: bool) -> Carried:
    """The copy is changed before it is loaded, so that nothing of a forgotten person's enters the database."""
    with copy.begin() as connection:
        lock_schema(connection)
        now = time.time()
        return carry_over(Transaction(target, now), Transaction(connection, now), moving=moving)


def _fill_sqlite(copy: Engine, target: Connection) -> None:
    """SQLite moves the rows itself, several times as fast as Python can."""
    target.exec_driver_sql("PRAGMA cache_size = -64000")
    target.exec_driver_sql("ATTACH ? AS archive", (copy.url.database,))
    for table in schema.metadata.sorted_tables:
        archived = table.to_metadata(MetaData(), schema="archive")
        target.execute(insert(table).from_select(table.columns.keys(), select(archived)))
    tx = Transaction(target, time.time())
    while search.index_more(tx):
        pass


def _fill_postgresql(copy: Engine, target: Connection) -> None:
    with copy.connect() as source:
        _copy(source, target, schema.metadata.sorted_tables)
    for table in schema.metadata.sorted_tables:
        if (id := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, id.name)
            target.execute(select(func.setval(sequence, func.max(id))))


def _copy(source: Connection, target: Connection, tables: Sequence[Table]) -> None:
    for table in tables:
        rows = source.execute(select(table).execution_options(yield_per=_BATCH))
        for batch in rows.mappings().partitions():
            target.execute(insert(table), [{name: _portable(row[name]) for name in row} for row in batch])


def _portable(value: object) -> object:
    return value.replace("\0", "") if isinstance(value, str) else value  # Only SQLite can hold NUL.


def _ready_media(copy: Engine) -> Sequence[str]:
    with copy.connect() as connection:
        return connection.scalars(select(schema.media.c.id).where(schema.media.c.status == "ready")).all()


def _contents(copy: Engine, files: Collection[str]) -> Contents:
    with copy.connect() as connection:
        rows = {
            table.name: connection.execute(select(func.count()).select_from(table)).scalar_one()
            for table in (schema.conversations, schema.messages, schema.records)
        }
    return Contents({**rows, "media": len(files)}, len(set(_ready_media(copy)) - set(files)))
