"""The pieces that a view's pages are made of. Their text is never read as markup."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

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
