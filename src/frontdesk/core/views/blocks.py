"""The pieces that a view's pages and maps are made of. Their text is never read as markup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Tone = Literal["", "plain", "warning", "danger"]


@dataclass(frozen=True)
class Badge:
    text: str
    tone: Tone = ""


@dataclass(frozen=True)
class Cell:
    """A value with a smaller line under it."""

    value: object
    note: str | None = None


@dataclass(frozen=True)
class Notice:
    text: str
    tone: Tone = ""


@dataclass(frozen=True)
class Facts:
    title: str
    values: Mapping[str, object]
    """By label. Empty ones are left out."""


@dataclass(frozen=True)
class Figures:
    """A row of large numbers."""

    values: Mapping[str, int | str]


@dataclass(frozen=True)
class Counts:
    """A bar for each label."""

    title: str
    values: Mapping[str, int]
    out_of: Mapping[str, int] | None = None
    """The most that each could be. Default: bars are drawn against the total."""


@dataclass(frozen=True)
class Funnel:
    title: str
    steps: Mapping[str, int]
    """How many got at least as far as each."""


@dataclass(frozen=True)
class Photos:
    """Shown to staff only."""

    ids: Sequence[str]


@dataclass(frozen=True)
class Span:
    label: str
    first: date
    last: date
    tone: Tone = "plain"


@dataclass(frozen=True)
class Event:
    when: date | None
    """A date or a datetime."""
    title: str
    text: str = ""
    badge: Badge | None = None


@dataclass(frozen=True)
class Timeline:
    """Events in the order given, under a chart of the spans."""

    title: str
    events: Sequence[Event]
    spans: Sequence[Span] = ()


Block = Notice | Facts | Figures | Counts | Funnel | Photos | Timeline


@dataclass(frozen=True)
class Point:
    latitude: float
    longitude: float
    tone: Tone = ""

    def __str__(self) -> str:
        """Its key in an index, from which a map is drawn without reading any record."""
        return f"{self.latitude:.5f},{self.longitude:.5f},{self.tone}"


class Geocoded(BaseModel):
    """What the geocoder made of an address. With no coordinates, it did not know it."""

    model_config = ConfigDict(frozen=True)

    address: str
    latitude: float | None = None
    longitude: float | None = None


@dataclass(frozen=True, kw_only=True)
class Map:
    point: str
    """An index whose value is a `Point`, or None."""
    unlocated: Mapping[str, object]
    """Finds the records that have no point."""
    legend: Mapping[Tone, str] = field(default_factory=dict)
    address: Callable[[Any], str | None] = lambda record: None
    """What a geocoder, if one is configured, should look up. The record needs `geocoded: Geocoded | None`."""

    def to_look_up(self, record: Any) -> str | None:
        address = self.address(record)
        return None if not address or (record.geocoded and record.geocoded.address == address) else address
