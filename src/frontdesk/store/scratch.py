"""The folders in which a backup or a restore does its work.

Each holds a copy of everyone's data, and a killed process cannot remove its own. So a note in the data folder says
where each one is, and `forget`, a server's start, and the next backup or restore remove what was left.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from filelock import FileLock
from pydantic import BaseModel
from sqlalchemy import Engine, select
from sqlalchemy.exc import DBAPIError

from frontdesk.store import media, schema

_PREFIX = "frontdesk-unfinished-"
_OLD_PREFIX = ".frontdesk-"
"""Earlier versions left hidden folders, and no notes."""


class _Note(BaseModel):
    folder: Path
    database: str
    files: set[str] = set()
    """Media files that are to stay only if that database has a row for them."""


class Scratch:
    def __init__(self, engine: Engine, data_dir: Path, folder: Path) -> None:
        self.folder = folder
        self._note = _Note(folder=folder, database=str(engine.url))
        self._path = data_dir / f"{folder.name}.json"

    def may_orphan(self, files: Iterable[str]) -> None:
        """Call it before writing media files or deleting their rows. `forget` finds a file only by its row."""
        self._note.files.update(files)
        self.save()

    def save(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self._path.with_suffix(".draft")
        draft.write_text(self._note.model_dump_json(), "utf-8")
        draft.replace(self._path)


@contextmanager
def scratch(engine: Engine, data_dir: Path, within: Path) -> Iterator[Scratch]:
    """A private folder in `within`, for the length of a block."""
    remove_leftovers(engine, data_dir)
    _remove_old(within)
    made = Scratch(engine, data_dir, Path(mkdtemp(prefix=_PREFIX, dir=within)).resolve())
    try:
        with _lock(made.folder):
            with suppress(OSError):  # A backup is wanted most when the data's disk is full or read-only.
                made.save()
            yield made
    finally:
        shutil.rmtree(made.folder, ignore_errors=True)
        remove_leftovers(engine, data_dir)


def remove_leftovers(engine: Engine, data_dir: Path) -> list[Path]:
    """Returns the folders that remain: those in use, and those that this user or machine cannot reach."""
    remaining = _remove_old(data_dir)
    for path in data_dir.glob(f"{_PREFIX}*.json"):
        place = path
        try:
            note = _Note.model_validate_json(path.read_bytes())
            place = note.folder
            _remove(note.folder.with_name(path.stem))
            if note.files and note.database != str(engine.url):
                continue  # Only the database that was being restored knows which of them to keep.
            _remove_orphans(engine, data_dir, note.files)
            path.unlink(missing_ok=True)
        except (OSError, ValueError, DBAPIError):
            remaining.append(place)
    return remaining


def _remove(folder: Path) -> None:
    """Raises `OSError` if it is in use, or on a volume that is not there."""
    folder.parent.stat()
    if folder.exists():
        with _lock(folder):
            pass
        with suppress(FileNotFoundError):  # Another process is removing it too.
            shutil.rmtree(folder)


def _remove_old(within: Path) -> list[Path]:
    copies = [file.parent for file in within.glob(f"{_OLD_PREFIX}*/frontdesk.db")]
    for folder in copies:
        shutil.rmtree(folder, ignore_errors=True)
    return [folder for folder in copies if folder.exists()]


def _remove_orphans(engine: Engine, data_dir: Path, files: set[str]) -> None:
    if files:
        with engine.connect() as connection:
            media.remove(data_dir, files.difference(connection.scalars(select(schema.media.c.id))))


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / "lock", blocking=False)
