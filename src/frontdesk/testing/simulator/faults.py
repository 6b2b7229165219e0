"""Faults queued for a service's next requests."""

from dataclasses import dataclass
from typing import TypeAlias

from frontdesk.testing.script import Fail, Hang


@dataclass
class Drop:
    """Close the connection without accepting the request."""


@dataclass
class AcceptThenDrop:
    """Accept the request and close the connection: it took effect, but the caller never learns so."""


@dataclass
class AcceptThenHang:
    """Accept the request, and stall before saying so."""

    seconds: float = 3600


Fault: TypeAlias = Fail | Hang | Drop | AcceptThenDrop | AcceptThenHang


@dataclass
class _Queued:
    fault: Fault
    times: int | None
    to: str | None


class Faults:
    def __init__(self) -> None:
        self._queue: list[_Queued] = []

    def add(self, fault: Fault, *, times: int | None = 1, to: str | None = None) -> None:
        """Queue a fault for `times` requests (None: until cleared), for anyone or only for recipient `to`."""
        if times != 0:
            self._queue.append(_Queued(fault, times, to))

    def clear(self) -> None:
        self._queue.clear()

    def is_queued_for(self, to: str) -> bool:
        return any(queued.to == to for queued in self._queue)

    def take(self, to: str | None = None) -> Fault | None:
        for queued in self._queue:
            if queued.to in (None, to):
                if queued.times == 1:
                    self._queue.remove(queued)
                elif queued.times is not None:
                    queued.times -= 1
                return queued.fault
        return None
