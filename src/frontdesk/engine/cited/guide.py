"""Keeping an assistant's folder of documents in its namespace, as the files change."""

import asyncio
import math
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from frontdesk.store import facts
from frontdesk.store.database import Store
from frontdesk.store.knowledge import Namespace

if TYPE_CHECKING:
    from frontdesk.knowledge.library import Library

log = structlog.get_logger()

_SECONDS_BETWEEN_LOOKS = 1


class Guide:
    """Looks at the folder when a question needs it. Change events would not come from a shared volume."""

    def __init__(self, store: Store, assistant: str, scope: Namespace, folder: Path) -> None:
        self._store = store
        self._fact = f"guide:{scope.workspace}:{scope.name}:{assistant}"
        self._scope = scope
        self._folder = folder
        self._files: dict[str, tuple[int, int]] | None = None
        self._looked_at = -math.inf
        self._reading: asyncio.Task[None] | None = None

    async def catch_up(self, library: "Library", patience: float | None) -> None:
        """Reading goes on even if the turn that began it is discarded, or tires of waiting."""
        now = self._store.clock.now()
        if self._reading is None or self._reading.done():
            if 0 <= now - self._looked_at < _SECONDS_BETWEEN_LOOKS:
                return
            self._looked_at, self._reading = now, asyncio.create_task(self._read(library))
        await asyncio.wait([self._reading], timeout=patience)

    async def close(self) -> None:
        if self._reading:
            self._reading.cancel()
            await asyncio.wait([self._reading])

    async def _read(self, library: "Library") -> None:
        try:
            if (files := await asyncio.to_thread(_files_in, self._folder)) != self._files:
                await self._mirror(library, empty=not files)
                self._files = files
        except Exception as error:  # What was read before stays in use, and a later question tries again.
            log.error("guide_not_added", namespace=self._scope.name, error=type(error).__name__)

    async def _mirror(self, library: "Library", *, empty: bool) -> None:
        name, workspace, folder = self._scope.name, self._scope.workspace, self._folder
        if empty:
            await library.remove(name, f"{folder.name}/", workspace=workspace)
        else:
            for each in await library.add(name, [folder], mirror=True, workspace=workspace):
                if each.status in ("failed", "skipped"):
                    log.error("guide_not_added", namespace=name, source=each.source, reason=each.note)
        # Sources are named after their folder, so those of a renamed one would stay for ever.
        if (before := await self._store.read(facts.get, self._fact)) != folder.name:
            if before:
                await library.remove(name, f"{before}/", workspace=workspace)
            await self._store.write(facts.put, self._fact, folder.name)


def _files_in(folder: Path) -> dict[str, tuple[int, int]]:
    """Raises `OSError` if the folder is gone, which is not the same as empty."""
    from frontdesk.knowledge.gather import gather

    folder.stat()
    stats = {found.name: Path(found.location).stat() for found in gather([folder]) if found.folder}
    return {name: (stat.st_mtime_ns, stat.st_size) for name, stat in stats.items()}
