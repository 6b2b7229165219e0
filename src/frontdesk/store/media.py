"""Our copies of the files that customers send: a row for each, and its bytes in the data folder."""

import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sqlalchemy import case, func, insert, select, update

from frontdesk.core.ids import new_id
from frontdesk.store import counters
from frontdesk.store.schema import conversations, media
from frontdesk.store.transaction import Transaction

Status = Literal["pending", "ready", "failed"]
_LEAST_COUNTED = 2**20
_TOTAL = ("media_bytes", "all")


@dataclass(frozen=True, slots=True)
class Media:
    id: str
    conversation_id: str
    status: Status
    content_type: str | None
    size: int | None = None
    """In bytes, once room has been reserved for it."""


def add(tx: Transaction, file: Media) -> None:
    row = {"conversation_id": file.conversation_id, "status": file.status, "content_type": file.content_type}
    tx.run(insert(media), id=file.id, created_at=tx.now, **row)


def settle(tx: Transaction, id: str, content_type: str | None) -> None:
    """Mark a download as done or, with no `content_type`, as failed."""
    outcome = {"status": "ready"} if content_type else {"status": "failed", "size": None}
    tx.run(update(media).where(media.c.id == id).values(content_type=content_type, **outcome))


def set_size(tx: Transaction, id: str, size: int) -> None:
    tx.run(update(media).where(media.c.id == id).values(size=size))
    counters.add(tx, *_TOTAL, size)


def total_size(tx: Transaction) -> int:
    """A running total, which includes deleted files until `recount` is called."""
    return int(counters.get(tx, *_TOTAL))


def recount(tx: Transaction) -> int:
    """Reads the size of every file, and returns the corrected total."""
    counted = counters.add_and_get(tx, *_TOTAL, 0)  # Adding nothing locks the counter's row.
    total = int(tx.run(select(func.sum(media.c.size))).scalar() or 0)
    counters.add(tx, *_TOTAL, total - counted)
    return total


def size_since(tx: Transaction, since: float, **whose: str) -> int:
    """Of the files in conversations with these columns.

    A tiny photo can have large copies, so each file counts as at least 1 MB.
    """
    counted = case((media.c.size < _LEAST_COUNTED, _LEAST_COUNTED), else_=media.c.size)
    theirs = select(func.sum(counted)).join_from(
        media, conversations, conversations.c.id == media.c.conversation_id
    )
    return int(tx.run(theirs.where(media.c.created_at > since).filter_by(**whose)).scalar() or 0)


def measure(tx: Transaction, data_dir: Path, ids: Iterable[str]) -> None:
    """Note the sizes of files that are on disk."""
    for id in ids:
        file = path(data_dir, id)
        set_size(tx, id, file.stat().st_size if file.exists() else 0)


def get_all(tx: Transaction, ids: Collection[str]) -> dict[str, Media]:
    if not ids:
        return {}
    chosen = select(media.c.id, media.c.conversation_id, media.c.status, media.c.content_type, media.c.size)
    return {row.id: Media(*row) for row in tx.run(chosen.where(media.c.id.in_(ids)))}


def path(data_dir: Path, id: str) -> Path:
    return data_dir / "media" / id[:2] / id


def resized_path(data_dir: Path, id: str, side: int) -> Path:
    """A photo's smaller copies are removed with it, and left out of backups."""
    return _resized_folder(data_dir, id) / f"{side}.jpg"


def _resized_folder(data_dir: Path, id: str) -> Path:
    return data_dir / "resized" / id[:2] / id


def write(data_dir: Path, id: str, content: bytes) -> None:
    """Put a file on disk. Call this before its row is marked as ready."""
    _write(path(data_dir, id), content)


def write_resized(data_dir: Path, id: str, side: int, content: bytes) -> None:
    """It appears whole or not at all, since no row says when it is ready."""
    partial = _resized_folder(data_dir, id) / new_id()
    try:
        _write(partial, content)
        partial.replace(resized_path(data_dir, id, side))
    finally:
        partial.unlink(missing_ok=True)
    if not path(data_dir, id).exists():  # Its sender was forgotten meanwhile.
        remove(data_dir, [id])


def _write(target: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def remove(data_dir: Path, ids: Iterable[str]) -> None:
    for id in ids:
        path(data_dir, id).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(_resized_folder(data_dir, id))


def on_disk(data_dir: Path) -> set[str]:
    return {file.name for file in data_dir.glob("media/*/*")}
