"""Questions about one member's cases, in three tiers: a summary, a list, and full detail."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

from frontdesk import Between, Containing, Records

from . import wording
from .case import Case, searchable
from .rules.days import after, written
from .rules.facts import Progress, Status
from .wording import counted

Detail = Literal["summary", "list", "full"]

LISTED = 20
DETAILED = 3
_SEARCH_WORDS = 6
_IN_STAGE = {key: name if key == "closed" else f"in {name}" for key, name in wording.STAGES.items()}
_IN_PROGRESS = wording.PROGRESS | {"working": "being worked on", "rfi_rfe": "answering an RFI or RFE"}


@dataclass(frozen=True)
class Filters:
    status: Status | None = None
    progress: Progress | None = None
    text: str | None = None
    due_within_days: int | None = None
    overdue: bool = False
    needs_attention: bool = False

    def where(self, today: date) -> dict[str, Any]:
        words = [word for each in searchable(self.text or "").split() if (word := each.strip(",.;:?!()\"'"))]
        days = self.due_within_days
        where = {
            "deadlines": None if days is None else Between(today, after(today, days)),
            "first_due": Between(high=after(today, -1)) if self.overdue else None,
            "needs_attention": self.needs_attention or None,
            "status": self.status,
            "progress": self.progress,
            "search_text": Containing(tuple(words[:_SEARCH_WORDS])) if words else None,
        }
        return {index: wanted for index, wanted in where.items() if wanted is not None}

    def describe(self, today: date) -> Iterator[str]:
        if self.text:
            yield f'matching "{self.text[:100]}"'
        if self.status:
            yield f"with the status {wording.STAGES[self.status]}"
        if self.progress:
            yield f"with the progress {wording.PROGRESS[self.progress]}"
        if (days := self.due_within_days) is not None:
            yield f"with a deadline due in the next {counted(days, 'day')}, through {written(after(today, days))}"
        if self.overdue:
            yield "with an overdue deadline"
        if self.needs_attention:
            yield "with missing or faulty dates"


@dataclass
class Answer:
    """Plain sentences: about the cases together, about each that is shown, and about those that are not."""

    opening: list[str]
    cases: list[tuple[Case, list[str]]] = field(default_factory=list)
    closing: list[str] = field(default_factory=list)


async def answer(
    records: Records, today: date, filters: Filters, detail: Detail | None = None, limit: int = LISTED
) -> Answer:
    """Unless `detail` says otherwise: a summary if nothing is filtered, and else a list."""
    if detail == "summary" or not (detail or filters.where(today)):
        return await _summary(records, filters, today)
    return await _listing(records, filters, today, detail == "full", limit)


async def _summary(records: Records, filters: Filters, today: date) -> Answer:
    where = filters.where(today)
    statuses, progress, alarms = await asyncio.gather(
        records.count_by(Case, "status", **where),
        records.count_by(Case, "progress", **where),
        _alarms(records, where, today),
    )
    opening = [_count(statuses.total(), filters, today)]
    if statuses:
        opening += [
            f"By status, {_counts(statuses, _IN_STAGE)}.",
            f"By progress, {_counts(progress, _IN_PROGRESS)}.",
        ]
    return Answer(opening, closing=alarms)


async def _listing(records: Records, filters: Filters, today: date, full: bool, limit: int) -> Answer:
    """The matching cases: by deadline if the filters name one, and otherwise the newest."""
    where = filters.where(today)
    order_by = next((index for index in ("deadlines", "first_due") if index in where), None)
    total, cases = await asyncio.gather(
        records.count(Case, **where),
        records.find(Case, limit=min(limit, DETAILED) if full else limit, order_by=order_by, **where),
    )
    full = full or (total == 1 and where.keys() == {"search_text"})
    lines = [
        (case, list(_in_full(case, today) if full else _in_brief(case, filters, today))) for case in cases
    ]
    answer = Answer([_count(total, filters, today)], lines)
    if left := total - len(cases):
        which = "most urgent" if order_by else "newest"
        answer.closing.append(
            f"This shows the {len(cases)} {which} and leaves out {counted(left, 'more case')}."
        )
    if order_by == "deadlines" and not filters.overdue:
        # A list of what is coming must not hide what is already late, or has no date.
        answer.closing += await _alarms(records, {k: v for k, v in where.items() if k != "deadlines"}, today)
    return answer


async def _alarms(records: Records, where: Mapping[str, Any], today: date) -> list[str]:
    alarms = []
    for filters in (Filters(overdue=True), Filters(needs_attention=True)):
        if number := await records.count(Case, **{**filters.where(today), **where}):
            alarms.append(_count(number, filters, today))
    return alarms


def _count(number: int, filters: Filters, today: date) -> str:
    cases = counted(number, "case") if number else "no cases"
    return f"You have {cases} {' and '.join(filters.describe(today))}".strip() + "."


def _counts(counts: Counter[str], names: Mapping[str, str]) -> str:
    parts = ((counts[key], name) for key, name in names.items() if counts[key])
    return ", ".join(f"{count:,} {'is' if count == 1 else 'are'} {name}" for count, name in parts)


def _in_brief(case: Case, filters: Filters, today: date) -> Iterator[str]:
    timeline = case.timeline
    if filters.due_within_days is None and not filters.overdue:
        yield wording.standing(case)
        deadlines = list(filter(None, [timeline.next(today)]))
    else:
        last = after(today, -1 if filters.due_within_days is None else filters.due_within_days)
        dated = ((each, each.date) for each in timeline.pending if each.date)
        deadlines = [each for each, day in dated if day <= last and (day >= today or each.kind == "due")]
    for deadline in deadlines:
        yield f"{wording.when(deadline, today)} {deadline.warning}".strip()
    yield from case.concerns if case.needs_attention else ()


def _in_full(case: Case, today: date) -> Iterator[str]:
    yield wording.standing(case)
    yield from wording.dates(case.timeline, today)
    yield from wording.facts(case)
