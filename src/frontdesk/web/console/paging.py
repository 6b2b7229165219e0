"""Long lists, a page at a time. Fetching one row too many tells whether there is a next page, with no count."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Listing(Generic[T]):
    rows: Sequence[T]
    number: int
    has_more: bool


@dataclass(frozen=True)
class Paging:
    number: int
    size: int

    @classmethod
    def parse(cls, number: str, size: int) -> Self:
        return cls(max(int(number), 1) if number.isdecimal() and len(number) < 7 else 1, size)

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    @property
    def limit(self) -> int:
        return self.size + 1

    def of(self, rows: Sequence[T]) -> Listing[T]:
        """Given the rows fetched with `offset` and `limit`."""
        return Listing(rows[: self.size], self.number, len(rows) > self.size)
