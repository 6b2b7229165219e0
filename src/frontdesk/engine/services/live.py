"""Tells open pages when to look at the store again, and what a turn is writing meanwhile."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from frontdesk.store.transaction import Transaction


class Activity(NamedTuple):
    kind: Literal["typing", "working"]
    draft: str = ""
    """Provisional until the commit."""


class Listener:
    """Holds only the latest news, so a slow page costs nothing."""

    def __init__(self) -> None:
        self.stirred = asyncio.Event()
        self.changed: set[str] = set()
        self.activity: Activity | None = None

    async def wait(self, timeout: float) -> bool:
        """False if nothing happened in that time."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.stirred.wait(), timeout)
        stirred = self.stirred.is_set()
        self.stirred.clear()
        return stirred


class Live:
    def __init__(self) -> None:
        self._listeners: dict[str | None, set[Listener]] = {}
        self.closing = False
        self.forwards: list[Callable[[str, Activity | None], None]] = []
        """These pass activity on to other processes, if there are any."""

    @contextmanager
    def listen(self, conversation_id: str | None) -> Iterator[Listener]:
        """Follow one conversation or, with None, the changes to all."""
        listener = Listener()
        listeners = self._listeners.setdefault(conversation_id, set())
        listeners.add(listener)
        try:
            yield listener
        finally:
            listeners.remove(listener)
            if not listeners:
                del self._listeners[conversation_id]

    def watched(self, conversation_id: str) -> bool:
        return bool(self.forwards) or conversation_id in self._listeners

    def committing(self, tx: Transaction) -> None:
        pass

    def committed(self, tx: Transaction) -> None:
        for conversation_id in tx.changed:
            self.changed(conversation_id)

    def changed(self, conversation_id: str) -> None:
        for listener in (*self._listeners.get(conversation_id, ()), *self._listeners.get(None, ())):
            listener.changed.add(conversation_id)
            listener.stirred.set()

    def show(self, conversation_id: str, activity: Activity | None) -> None:
        self.show_here(conversation_id, activity)
        for forward in self.forwards:
            forward(conversation_id, activity)

    def show_here(self, conversation_id: str, activity: Activity | None) -> None:
        for listener in self._listeners.get(conversation_id, ()):
            listener.activity = activity
            listener.stirred.set()

    def close(self) -> None:
        """Ask every listener to finish, so that the server can stop."""
        self.closing = True
        for listeners in self._listeners.values():
            for listener in listeners:
                listener.stirred.set()
