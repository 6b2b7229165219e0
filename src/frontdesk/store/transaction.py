"""What a store operation is given, and the work that it can wake."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from sqlalchemy import Connection, CursorResult, Executable, Row

Lane = Literal["turn", "send", "safety", "job"]
"""Lanes run side by side, so that neither a slow model nor a stuck reply holds up a safety text or an alert."""

AnyRow = Row[*tuple[Any, ...]]
T = TypeVar("T")
Operation = TypeVar("Operation", bound=Callable[..., Any])

QUICK_ALLOWANCE = 100


class Work(NamedTuple):
    lane: Lane
    id: str
    """The id of the conversation or, in the job lane, of the job."""


class Wake(NamedTuple):
    work: Work
    at: float


@dataclass(slots=True)
class Transaction:
    connection: Connection
    now: float
    wakes: list[Wake] = field(default_factory=list)
    """For the dispatcher, once this has committed."""
    changed: set[str] = field(default_factory=set)
    """The conversations that open pages should look at again."""
    tallies: dict[tuple[str, str], float] = field(default_factory=dict)
    """What `counters.tally` has yet to add, by name and period."""
    counted: dict[tuple[str, str], float] = field(default_factory=dict)
    """What `counters.get_tallied` has read."""
    allowance: float = math.inf
    """How many more statements and written rows the operation may have. Only the event loop sets a limit."""
    sqlite: bool = field(init=False)
    cursor: Any = field(init=False)
    """The driver's own, for `Prepared`."""

    def __post_init__(self) -> None:
        self.sqlite, self.cursor = self.connection.dialect.name == "sqlite", self.driver.cursor()

    @property
    def driver(self) -> Any:
        """The driver's own connection, for a library that must join this transaction."""
        return self.connection.connection.driver_connection

    def run(self, statement: Executable, /, **parameters: object) -> CursorResult[*tuple[Any, ...]]:
        self.spend(1)
        return self.connection.execute(statement, parameters)

    def first(self, type: Callable[..., T], statement: Executable, /, **parameters: object) -> T | None:
        """The first row as a `type`, whose fields are the statement's columns."""
        row = self.run(statement, **parameters).first()
        return type(*row) if row else None

    def run_many(self, statement: Executable, rows: Sequence[Mapping[str, object]]) -> None:
        if rows:
            self.spend(len(rows))
            self.connection.execute(statement, rows)

    def spend(self, amount: int) -> None:
        self.allowance -= amount
        if self.allowance < 0:
            raise NotQuick

    def wake(self, lane: Lane, id: str, at: float | None = None) -> None:
        self.wakes.append(Wake(Work(lane, id), at or self.now))


class Conflict(Exception):
    """Something that was read has changed since. The transaction is undone."""


class NotQuick(Exception):
    """An operation has outgrown the event loop. It is undone, and run again in a thread."""


def quick(operation: Operation) -> Operation:
    """Mark an operation that finds its rows by index, and that every message needs.

    On SQLite it starts on the event loop, because passing Python's lock to and from a thread at each statement
    costs more than the statements do. If it turns out to have much to do, it is moved to a thread.
    """
    vars(operation)["quick"] = True
    return operation


def is_quick(operation: object) -> bool:
    return hasattr(operation, "quick")
