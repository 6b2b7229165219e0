"""The deadline rules, as pure functions of a case's facts. Nothing here reads a clock or a store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from .checks import order_problems, recruitment_problems, wage_problems
from .days import written
from .deadline import Deadline, Problem
from .facts import Facts, Request, Step, label
from .recruitment import plan, step_dates
from .responses import response_problems, responses
from .window import RECRUITMENT, Window, filing_window

__all__ = ["Deadline", "Facts", "Problem", "Request", "Step", "Timeline", "Window", "label", "timeline"]


@dataclass(frozen=True, slots=True)
class Timeline:
    window: Window
    deadlines: tuple[Deadline, ...]
    """Every result, by date; those with no date come last."""
    problems: tuple[Problem, ...]

    def __getitem__(self, name: str) -> Deadline:
        return {deadline.name: deadline for deadline in self.deadlines}[name]

    @property
    def pending(self) -> list[Deadline]:
        """The last days still to be met, soonest first."""
        return [deadline for deadline in self.deadlines if deadline.pending]

    def next(self, today: date) -> Deadline | None:
        """The first overdue deadline or, with none, the next one."""
        for deadline in self.pending:
            if deadline.date and (deadline.date >= today or deadline.kind == "due"):
                return deadline
        return None

    @property
    def undated(self) -> list[Deadline]:
        """Deadlines whose time is running, but which have no date for want of an input."""
        return [deadline for deadline in self.pending if deadline.missing]

    @property
    def concerns(self) -> list[str]:
        """A sentence for each problem, and for each deadline that is running but has no date."""
        return [problem.message for problem in self.problems] + [
            f'"{each.title}" has no date without the {" and ".join(map(label, each.missing))}.'
            for each in self.undated
        ]


def timeline(case: Facts) -> Timeline:
    faults = [*order_problems(case), *recruitment_problems(case)]
    window = filing_window(case, faults)
    before, later = list(_before_filing(case, window)), list(responses(case))
    problems = (
        *faults,
        *wage_problems(case),
        *window.problems,
        *_filing_problems(case, window),
        *_planning_problems(before),
        *response_problems(case, later),
    )
    closed = case.case_status == "closed"
    for deadline in (before if case.filed else []) + (before + later if closed else []):
        deadline.live = False
    ordered = sorted(before + later, key=lambda deadline: deadline.date or date.max)
    return Timeline(window, tuple(ordered), problems)


def _before_filing(case: Facts, window: Window) -> Iterator[Deadline]:
    yield window.opens
    yield window.closes
    if window.cautious_opening:
        yield window.cautious_opening
    if window.limit.date and window.closes.missing:
        # The PWD may close the window sooner, but never later.
        yield window.limit
    yield from step_dates(case)
    if window.closes.date and not case.filed:
        yield from plan(case, window.closes.date)


def _planning_problems(deadlines: Sequence[Deadline]) -> Iterator[Problem]:
    """A step that is still running may already be too late."""
    dates = {deadline.name: deadline.date for deadline in deadlines if deadline.live}
    for step, name in (("job_order", "job order"), ("notice", "notice of filing")):
        earliest, last = dates.get(f"{step}_earliest_end"), dates.get(f"{step}_ends_by")
        if earliest and last and earliest > last:
            message = f"The {name} must run through {written(earliest)}, but had to end by {written(last)}"
            yield Problem(f"{message} to file before the window closes.", (), RECRUITMENT)


def _filing_problems(case: Facts, window: Window) -> Iterator[Problem]:
    field = "i140_filing_date" if case.route in ("schedule_a", "sheepherder") else "eta9089_filing_date"
    if not (filed := getattr(case, field)):
        return
    opens, closes = window.opens, window.closes if window.closes.date else window.limit
    if opens.date and filed < opens.date:
        message = f"It was filed on {written(filed)}, before the window opened on {written(opens.date)}."
        yield Problem(message, (field,), opens.authority)
    if closes.date and filed > closes.date:
        message = f"It was filed on {written(filed)}, after the window closed on {written(closes.date)}."
        yield Problem(message, (field,), closes.authority)
