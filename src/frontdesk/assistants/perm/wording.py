"""A case's facts and dates as sentences. Every count of days is done here, and never by a model."""

from collections.abc import Iterator
from datetime import date

from .rules import Deadline, Facts, Request, Step, Timeline, label
from .rules.days import written

STAGES = {
    "pwd": "PWD",
    "recruitment": "recruitment",
    "eta9089": "ETA-9089",
    "i140": "I-140",
    "closed": "closed",
}
PROGRESS = {
    "working": "working",
    "waiting_intake": "waiting for intake",
    "filed": "filed",
    "approved": "approved",
    "under_review": "under review",
    "rfi_rfe": "RFI or RFE",
}
BASES = {"regulation": "the regulation", "guidance": "agency guidance", "caution": "a cautious reading"}

# As people and models say them, so that a true retelling passes the local check without a judging call.
_SENTENCES = {
    "filing_window_opens": "The filing window opens on",
    "filing_window_closes": "The filing window closes on",
    "filing_limit": "The filing window closes no later than",
    "cautious_opening": "The cautious opening date is",
    "recruitment_begins_by": "Recruitment must begin by the day the PWD expires,",
    "audit_response": "The audit response is due on",
    "audit_longest_extension": "If DOL grants an extension, the audit response is due no later than",
    "rfi_response": "The RFI response is due on",
    "rfe_response": "The RFE response is due on",
    "i140_filing": "The I-140 filing is due on",
    "priority_date": "The priority date is",
}
_SAID_ELSEWHERE = (
    "employer_name",
    "position_title",
    "case_status",
    "progress_status",
    "progress_status_override",
)
_LONGEST_NOTE = 600


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def distance(deadline: Deadline, today: date) -> str:
    """ "in 12 days", "today" or "3 days overdue"."""
    days = (deadline.date - today).days if deadline.date else 0
    if days < 0:
        return f"{counted(-days, 'day')} {'overdue' if deadline.live and deadline.kind == 'due' else 'ago'}"
    return f"in {counted(days, 'day')}" if days else "today"


def needs(deadline: Deadline) -> str:
    return f"needs the {', '.join(map(label, deadline.missing))}" if deadline.missing else "see the problems"


def when(deadline: Deadline, today: date) -> str:
    if deadline.date is None:
        return f"{deadline.title}: no date yet; {needs(deadline)}."
    opening = (
        _SENTENCES.get(deadline.name.rstrip("_0123456789")) or f"{deadline.title}{' by' * deadline.pending}"
    )
    return f"{opening} {written(deadline.date)} ({distance(deadline, today)})."


def why(deadline: Deadline) -> str:
    basis = f"It rests on {BASES[deadline.basis]}: {deadline.authority}." if deadline.date else ""
    return " ".join(filter(None, (deadline.note, deadline.warning, basis)))


def standing(case: Facts) -> str:
    if case.status == "i140" and case.i140_approval_date:
        return "The case is complete: its I-140 is approved."
    return f"Status: {STAGES[case.status]}. Progress: {PROGRESS[case.progress]}."


def shown(timeline: Timeline, today: date) -> list[Deadline]:
    """The results that matter now: the live ones that have not lapsed, and the window as far as it is known."""
    ends = (timeline.window.opens, timeline.window.closes)
    return [
        each
        for each in timeline.deadlines
        if (each.live or (each.date and each in ends))
        and not (each.kind == "option" and (each.date or today) < today)
    ]


def dates(timeline: Timeline, today: date) -> Iterator[str]:
    yield from (f"Problem: {problem.message}" for problem in timeline.problems)
    if timeline.window.can_file and timeline.window.closes.live:
        yield f"The ETA-9089 {'can' if timeline.window.includes(today) else 'cannot'} be filed today."
    yield from (f"{when(each, today)} {why(each)}".strip() for each in shown(timeline, today))


def warnings(timeline: Timeline, today: date) -> tuple[str, ...]:
    """Each opens with its date, so that it is added only to a reply that gives that date."""
    coming = (each for each in shown(timeline, today) if each.warning and each.date and each.date >= today)
    return tuple(f"Mind {written(each.date)}. {each.warning}" for each in coming if each.date)


def facts(case: Facts) -> Iterator[str]:
    for name, field in Facts.model_fields.items():
        if name not in _SAID_ELSEWHERE and (value := getattr(case, name)) != field.default:
            title = label(name.removeprefix("is_"))
            yield f"{title[0].upper()}{title[1:]}: {in_words(value)}".rstrip(".") + "."


def in_words(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case date():
            return written(value)
        case float():
            return f"${value:,.2f}".removesuffix(".00")
        case tuple():
            return "; ".join(map(in_words, value))
        case Step():
            days = dict.fromkeys(written(day) for day in (value.first_day, value.last_day) if day)
            return f"{label(value.method)}, {' to '.join(days) or 'no date'}"
        case Request():
            return ", ".join(
                f"{label(name).removesuffix(' date')} {written(day)}" for name, day in value if day
            )
    text = " ".join(str(value).split())
    return text if len(text) <= _LONGEST_NOTE else f"{text[:_LONGEST_NOTE]}…"


def name_of(name: str) -> str:
    """A field or a choice, on a page."""
    return PROGRESS.get(name) or label(name.removeprefix("is_"))
