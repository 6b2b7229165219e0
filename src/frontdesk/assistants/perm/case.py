"""A member's stored case, and the indexes that answer questions about many of them."""

import textwrap
import unicodedata
from collections.abc import Mapping
from datetime import date
from functools import cached_property
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import ConfigDict, StringConstraints

from frontdesk import Record

from .rules import Facts, Timeline, timeline

REQUIRED = ("employer_name", "position_title")
IDENTIFIERS = ("internal_case_number", "case_number", "eta9089_case_number")
"""Each of these belongs to only one case."""

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]

_FACTS = set(Facts.model_fields)


class _Digest(NamedTuple):
    """What the indexes need of a timeline, small enough to keep for every case of a large import."""

    deadlines: tuple[date, ...]
    first_due: date | None
    concerns: tuple[str, ...]


class Case(Facts, Record):
    model_config = ConfigDict(extra="ignore")

    indexes: ClassVar = (
        "status",
        "progress",
        "deadlines",
        "first_due",
        "needs_attention",
        "search_text",
        "rank",
    )
    # The indexes hold computed dates: raise this with any change to a rule.
    index_version: ClassVar = 2
    soft_delete: ClassVar = True

    employer_name: Name
    position_title: Name

    @property
    def title(self) -> str:
        return case_title(self)

    @property
    def timeline(self) -> Timeline:
        return timeline(self)

    @cached_property
    def _digest(self) -> _Digest:
        dates = self.timeline
        dated = [(each.date, each.kind) for each in dates.pending if each.date]
        first_due = next((day for day, kind in dated if kind == "due"), None)
        return _Digest(tuple(day for day, _ in dated), first_due, tuple(dates.concerns))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        if _FACTS.intersection(update or ()):
            vars(copy).pop("_digest", None)
        return copy

    @property
    def deadlines(self) -> tuple[date, ...]:
        return self._digest.deadlines

    @property
    def first_due(self) -> date | None:
        """The case is overdue once this day has passed. A right that was not used only lapses."""
        return self._digest.first_due

    @property
    def rank(self) -> date:
        """Its place in a list. A case with nothing pending comes last."""
        return self.first_due or max(self.deadlines, default=date.max)

    @property
    def concerns(self) -> tuple[str, ...]:
        return self._digest.concerns

    @property
    def needs_attention(self) -> bool | None:
        """True if an open case has concerns. Other cases are left out of the index."""
        return bool(self.concerns and self.status != "closed" and not self.i140_approval_date) or None

    @property
    def search_text(self) -> list[str]:
        names = (*REQUIRED, "beneficiary_identifier", *IDENTIFIERS, "pwd_case_number", "i140_receipt_number")
        text = searchable(" ".join(filter(None, (*(getattr(self, name) for name in names), *self.tags))))
        return [text] if len(text) <= 200 else textwrap.wrap(text, 200, break_on_hyphens=False)

    def data(self) -> dict[str, Any]:
        # Most of a case's fields are empty.
        return self.model_dump(mode="json", include=_FACTS, exclude_defaults=True)


def case_title(case: Facts) -> str:
    """What tells a case from the employer's others: "Acme, Welder (R. Silva)"."""
    title = ", ".join(filter(None, (case.employer_name, case.position_title)))
    who = case.beneficiary_identifier or next(filter(None, (getattr(case, name) for name in IDENTIFIERS)), "")
    return " ".join((f"{title} ({who})" if title and who else title or who).split())


def searchable(text: str) -> str:
    """`text` without its case, accents or apostrophes, of which phones and keyboards type different ones."""
    if not text.isascii():
        text = "".join(
            each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each)
        )
    return " ".join(text.casefold().replace("'", "").replace("’", "").split())
