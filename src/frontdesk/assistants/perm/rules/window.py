"""The filing window: the days, both ends included, on which the ETA-9089 may be filed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import combinations
from typing import NamedTuple

from .checks import ad_authority, job_order_authority
from .days import after, likely_wage_expiry, months_after, written
from .deadline import Basis, Deadline, Problem
from .facts import Facts, Step, label

QUIET_DAYS = 30
FRESH_DAYS = 180
STEPS_NEEDED = 3

RECRUITMENT = "20 CFR 656.17(e)"
ADDITIONAL = "20 CFR 656.17(e)(1)(ii)"
NOTICE = "20 CFR 656.10(d)(3)(iv)"
WAGE = "20 CFR 656.40(c)"
TEACHER = "20 CFR 656.18(c)"

_JOB_ORDER = ("job_order_start_date", "job_order_end_date")
_ADS = ("sunday_ad_first_date", "sunday_ad_second_date")
_NOTICE = ("notice_of_filing_start_date", "notice_of_filing_end_date")
_STEPS = "additional_recruitment_methods"


@dataclass(frozen=True, slots=True)
class Window:
    opens: Deadline
    closes: Deadline
    limit: Deadline
    """The last day that the steps allow, before the PWD is taken into account."""
    cautious_opening: Deadline | None
    """The later opening that many firms use, if there is one."""
    problems: tuple[Problem, ...]

    @property
    def can_file(self) -> bool:
        """Whether the facts show that a valid filing date exists, be it past or to come."""
        return bool(self.opens.date and self.closes.date and self.opens.date <= self.closes.date)

    def includes(self, day: date) -> bool:
        return bool(self.opens.date and self.closes.date and self.opens.date <= day <= self.closes.date)


class _Bound(NamedTuple):
    """One rule's first or last filing day: `days` after the input `source`."""

    source: str
    day: date
    days: int
    authority: str
    basis: Basis = "regulation"

    @property
    def date(self) -> date:
        return after(self.day, self.days)

    @property
    def reason(self) -> str:
        days = {0: "", 1: "the day after "}.get(self.days, f"{self.days} days after ")
        return f"This is {days}the {label(self.source)}."


def filing_window(case: Facts, faults: Sequence[Problem]) -> Window:
    """The window, relying on every additional step on record, or on three of them if only that works."""
    steps = case.additional_recruitment_methods if case.route == "basic" and case.professional else ()
    window = _window(case, steps, faults)
    if len(steps) <= STEPS_NEEDED:
        return window
    options = [
        (option.closes.date, chosen, option)
        for chosen in combinations(steps, STEPS_NEEDED)
        if (option := _window(case, chosen, faults)).can_file and option.closes.date
    ]
    if not options:
        return window
    last_day, chosen, best = max(options, key=lambda option: option[0])
    names = ", ".join(label(step.method) for step in chosen)
    if not window.can_file:
        note = f"This relies only on {names}: with the other additional steps there is no valid date."
        return replace(best, closes=replace(best.closes, note=f"{best.closes.note} {note}"))
    if last_day != window.closes.date:
        note = f"Relying only on {names} would close it on {written(last_day)}."
        return replace(window, closes=replace(window.closes, note=f"{window.closes.note} {note}"))
    return window


def first_step(case: Facts, steps: Sequence[Step]) -> date | None:
    """When recruitment began. The notice of filing is not recruitment."""
    days = (case.job_order_start_date, case.sunday_ad_first_date, case.sunday_ad_second_date)
    return min(filter(None, (*days, *(step.first_day for step in steps))), default=None)


def spans(steps: Sequence[Step]) -> list[tuple[date, date, str]]:
    """The first day, last day and name of each kind of step, earliest first."""
    kinds: dict[str, tuple[date, date, str]] = {}
    for step in steps:
        if (start := step.first_day) and (end := step.last_day):
            first, last, name = kinds.get(step.kind, (start, end, step.method))
            kinds[step.kind] = (min(first, start), max(last, end), name)
    return sorted(kinds.values())


def _window(case: Facts, steps: Sequence[Step], faults: Sequence[Problem]) -> Window:
    kinds = spans(steps)
    opens, limit = _opens(case, kinds, faults), _limit(case, steps, kinds)
    closes, problems = _closes(case, steps, limit)
    if opens.date and closes.date and opens.date > closes.date:
        message = (
            f"No valid filing date exists: the window would open on {written(opens.date)}, "
            f"after it closes on {written(closes.date)}."
        )
        problems += (Problem(message, (), f"{opens.authority}; {closes.authority}"),)
    return Window(opens, closes, limit, _cautious_opening(kinds, opens), problems)


def _required(case: Facts) -> tuple[str, ...]:
    notice = _NOTICE[:1] if case.is_union_notice else _NOTICE
    if case.route == "basic":
        return (*_JOB_ORDER, *_ADS, *notice)
    return ("teacher_selection_date", *notice) if case.route == "teacher" else notice


def _opens(case: Facts, kinds: Sequence[tuple[date, date, str]], faults: Sequence[Problem]) -> Deadline:
    required = _required(case)
    missing = tuple(name for name in required if getattr(case, name) is None)
    if case.route == "basic" and case.professional and len(kinds) < STEPS_NEEDED:
        missing += (_STEPS,)
    bounds = list(_first_days(case, kinds))
    inputs = {bound.source: bound.day for bound in bounds}
    opens = Deadline(
        "filing_window_opens",
        "Filing window opens",
        None,
        RECRUITMENT,
        "regulation",
        "earliest",
        inputs,
        missing,
    )
    used = {*required, *(name for _, _, name in kinds)}
    if any(used.issuperset(fault.fields) for fault in faults):
        opens.note = "A step does not count as it is recorded, so there is no opening date."
    elif _STEPS in missing:
        opens.note = f"A professional job needs three kinds of additional step; {len(kinds)} on record."
    elif not missing:
        last = max(bounds, key=lambda bound: bound.date)
        opens.date, opens.authority, opens.basis, opens.note = (
            last.date,
            last.authority,
            last.basis,
            last.reason,
        )
        if case.route == "basic" and case.is_professional_occupation is None and not kinds:
            opens.note += " It holds for a nonprofessional job: a professional one needs three more steps."
    return opens


def _first_days(case: Facts, kinds: Sequence[tuple[date, date, str]]) -> Iterator[_Bound]:
    """Every earliest filing day. Those that the regulation states come first, to win a tie."""
    if case.route == "basic":
        if day := case.job_order_end_date:
            yield _Bound("job_order_end_date", day, QUIET_DAYS, job_order_authority(case))
        for name in _ADS:
            if day := getattr(case, name):
                yield _Bound(name, day, QUIET_DAYS, ad_authority(case))
    elif case.route == "teacher" and (day := case.teacher_selection_date):
        yield _Bound("teacher_selection_date", day, 0, TEACHER)
    if day := case.pwd_determination_date:
        yield _Bound("pwd_determination_date", day, 0, WAGE)
    for position, (start, _, name) in enumerate(reversed(kinds)):
        yield _Bound(name, start, QUIET_DAYS if position else 1, ADDITIONAL)
    yield from _notice_bounds(case, QUIET_DAYS)


def _notice_bounds(case: Facts, days: int) -> Iterator[_Bound]:
    # The regulation does not say which day of a posting counts, so the whole posting must fit.
    for name in _NOTICE:
        if day := getattr(case, name):
            yield _Bound(name, day, days, NOTICE, "regulation" if case.is_union_notice else "caution")


def _cautious_opening(kinds: Sequence[tuple[date, date, str]], opens: Deadline) -> Deadline | None:
    if not (kinds and opens.date):
        return None
    end, name = sorted((end, name) for _, end, name in kinds)[-2]
    day = after(end, QUIET_DAYS)
    if day <= opens.date:
        return None
    note = f"Many firms wait 30 days from the end of the {label(name)}. That is stricter than the text."
    return Deadline(
        "cautious_opening", "Cautious opening", day, ADDITIONAL, "caution", "earliest", {name: end}, note=note
    )


def _limit(case: Facts, steps: Sequence[Step], kinds: Sequence[tuple[date, date, str]]) -> Deadline:
    """A step with no dates is taken as not yet done. One with only its later date has an unknown start."""
    pairs = (_JOB_ORDER, _ADS, _NOTICE) if case.route == "basic" else (_NOTICE,)
    missing = tuple(start for start, end in pairs if getattr(case, end) and not getattr(case, start))
    if any(step.end_date and not step.first_day for step in steps):
        missing += (_STEPS,)
    if case.route == "teacher" and not case.teacher_selection_date:
        missing += ("teacher_selection_date",)
    bounds = list(_last_days(case, kinds))
    inputs = {bound.source: bound.day for bound in bounds}
    title = "Recruitment becomes too old after" if case.route == "basic" else "Time to file ends"
    limit = Deadline("filing_limit", title, None, RECRUITMENT, inputs=inputs, missing=missing)
    if bounds and not missing:
        first = min(bounds, key=lambda bound: bound.date)
        limit.date, limit.authority, limit.basis, limit.note = (
            first.date,
            first.authority,
            first.basis,
            first.reason,
        )
        if first.authority == TEACHER:
            limit.note = "This is 18 months after the teacher was selected."
        if any(getattr(case, start) is None for start, _ in pairs):
            limit.note += " A step that began earlier and is not on record would bring it forward."
    elif not missing:
        limit.missing, limit.live = tuple(start for start, _ in pairs), False
    return limit


def _last_days(case: Facts, kinds: Sequence[tuple[date, date, str]]) -> Iterator[_Bound]:
    if case.route == "basic":
        if day := case.job_order_start_date:
            yield _Bound("job_order_start_date", day, FRESH_DAYS, job_order_authority(case))
        for name in _ADS:
            if day := getattr(case, name):
                yield _Bound(name, day, FRESH_DAYS, ad_authority(case))
    elif case.route == "teacher" and (day := case.teacher_selection_date):
        yield _Bound("teacher_selection_date", day, (months_after(day, 18) - day).days, TEACHER)
    for start, end, name in kinds:
        yield _Bound(name, start, FRESH_DAYS, ADDITIONAL, "regulation" if start == end else "caution")
    yield from _notice_bounds(case, FRESH_DAYS)


def _closes(case: Facts, steps: Sequence[Step], limit: Deadline) -> tuple[Deadline, tuple[Problem, ...]]:
    """Apply the PWD test: recruitment must begin, or the application be filed, while the PWD is valid."""
    issued, expires = case.pwd_determination_date, case.pwd_expiration_date
    wage = {"pwd_determination_date": issued, "pwd_expiration_date": expires}
    inputs = {**limit.inputs, **{name: day for name, day in wage.items() if day}}
    closes = replace(limit, name="filing_window_closes", title="Filing window closes", inputs=inputs)
    if not expires:
        closes.date, closes.missing = None, (*limit.missing, "pwd_expiration_date")
        closes.authority, closes.basis, closes.note = WAGE, "regulation", "Copy the expiry from the PWD."
        if issued:
            closes.live = True
            closes.note += f" An estimate, not a deadline: about {written(likely_wage_expiry(issued))}."
        return closes, ()
    if issued and expires <= issued:
        closes.date, closes.note = None, "The PWD's dates cannot be right, so there is no closing date."
        return closes, ()

    began = first_step(case, steps) if case.route == "basic" else None
    if began and began > expires and not limit.missing:
        message = (
            f"Cannot file on this PWD: recruitment began on {written(began)}, "
            f"after it expired on {written(expires)}."
        )
        closes.date, closes.authority, closes.basis, closes.note = None, WAGE, "regulation", message
        return closes, (Problem(message, ("pwd_expiration_date",), WAGE),)
    # Without standard recruitment the expiry is a last day even before the notice is given.
    if (not limit.live or (limit.date and expires < limit.date)) and (cap := _why_expiry_limits(case, began)):
        closes.date, closes.missing, closes.live = expires, (), True
        closes.authority, closes.basis, closes.note = cap
    return closes, ()


def _why_expiry_limits(case: Facts, began: date | None) -> tuple[str, Basis, str] | None:
    """The authority, basis and reason if filing must be done before the PWD expires."""
    issued = case.pwd_determination_date
    if case.route != "basic":
        return WAGE, "regulation", "With no standard recruitment, file before the PWD expires."
    if not began:
        return None
    if not issued:
        return WAGE, "caution", "The PWD determination date is not on record, so file before the PWD expires."
    if began < issued:
        reason = "Recruitment began before the PWD was issued, so file before it expires."
        return f"{WAGE}; BALCA, Karl Storz, 2011-PER-00040", "regulation", reason
    if any(step.first_day and step.first_day < issued for step in case.additional_recruitment_methods):
        return (
            WAGE,
            "caution",
            "A step not relied on began before the PWD was issued, so file before it expires.",
        )
    return None
