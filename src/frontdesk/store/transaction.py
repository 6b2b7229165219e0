"""What a store operation is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, CursorResult, Executable, Row

from frontdesk.core.work import Lane, Wake, Work

AnyRow = Row[*tuple[Any, ...]]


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
        return self.connection.execute(statement, parameters)

    def run_many(self, statement: Executable, rows: Sequence[Mapping[str, object]]) -> None:
        if rows:
            self.connection.execute(statement, rows)

    def wake(self, lane: Lane, id: str, at: float | None = None) -> None:
        self.wakes.append(Wake(Work(lane, id), at or self.now))


class Conflict(Exception):
    """Something that was read has changed since. The transaction is undone."""
