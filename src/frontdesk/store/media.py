"""Our copies of the files that customers send: a row for each, and its bytes in the data folder."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sqlalchemy import insert, select, update

from frontdesk.store.schema import media
from frontdesk.store.transaction import Transaction

Status = Literal["pending", "ready", "failed"]


@dataclass(frozen=True, slots=True)
class Media:
    id: str
    conversation_id: str
    status: Status
    content_type: str | None


def add(tx: Transaction, file: Media) -> None:
    row = {"conversation_id": file.conversation_id, "status": file.status, "content_type": file.content_type}
    tx.run(insert(media), id=file.id, created_at=tx.now, **row)


def settle(tx: Transaction, id: str, content_type: str | None) -> None:
    """Mark a download as done or, with no `content_type`, as failed."""
    status = "ready" if content_type else "failed"
    tx.run(update(media).where(media.c.id == id).values(status=status, content_type=content_type))


def get_all(tx: Transaction, ids: Collection[str]) -> dict[str, Media]:
    if not ids:
        return {}
    chosen = select(media.c.id, media.c.conversation_id, media.c.status, media.c.content_type)
    return {row.id: Media(*row) for row in tx.run(chosen.where(media.c.id.in_(ids)))}


def path(data_dir: Path, id: str) -> Path:
    return data_dir / "media" / id[:2] / id


def write(data_dir: Path, id: str, content: bytes) -> None:
    """On disk before its row says so."""
    target = path(data_dir, id)
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def remove(data_dir: Path, ids: Iterable[str]) -> None:
    for id in ids:
        path(data_dir, id).unlink(missing_ok=True)


def on_disk(data_dir: Path) -> set[str]:
    return {file.name for file in data_dir.glob("media/*/*")}
