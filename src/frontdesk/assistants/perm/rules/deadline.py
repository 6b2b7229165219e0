"""What a rule gives: a date with its reasons, or the names of the inputs that it lacks."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from .days import business_day, day_off, written

Basis = Literal["regulation", "guidance", "caution"]
"""The CFR's text; DOL or USCIS guidance or a BALCA decision; or a cautious convention of ours."""

Kind = Literal["due", "option", "earliest", "record"]
"""The last day for something that must be done; the last day to use a right, which then lapses;
the first day on which something may be done; or a date to know."""


@dataclass(slots=True)
class Deadline:
    name: str
    title: str
    date: dt.date | None
    """None if an input is missing or faulty."""
    authority: str
    basis: Basis = "regulation"
    kind: Kind = "due"
    inputs: Mapping[str, dt.date] = field(default_factory=dict)
    """The dates that it was worked out from, by field or recruitment method."""
    missing: tuple[str, ...] = ()
    live: bool = True
    """False until its time starts to run, and once its step has a date or the case has moved past it."""
    note: str = ""

    @property
    def pending(self) -> bool:
        """Whether it is a last day that is still to be met."""
        return self.live and self.kind in ("due", "option")

    @property
    def warning(self) -> str:
        # An ad has to run on its Sunday.
        if self.pending and self.date and not self.name.endswith("_ad_by") and (reason := day_off(self.date)):
            before = business_day(self.date, -1)
            act = f"act by the business day before, {before:%A}, {written(before)}"
            return f"It falls on {reason} and does not move: {act}."
        return ""


@dataclass(frozen=True, slots=True)
class Problem:
    """Dates that cannot all be true, or that break a rule."""

    message: str
    fields: tuple[str, ...]
    authority: str = ""
