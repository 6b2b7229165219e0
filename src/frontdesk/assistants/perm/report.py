"""A case's timeline as JSON."""

from datetime import date
from typing import Any, get_args

from pydantic.alias_generators import to_camel

from .case import IDENTIFIERS, REQUIRED
from .rules import Deadline, Facts, Timeline
from .rules.facts import Method


def case_report(case: Facts, timeline: Timeline, today: date) -> dict[str, Any]:
    names = (*REQUIRED, "beneficiary_identifier", *IDENTIFIERS)
    return {
        **{to_camel(name): getattr(case, name) for name in names},
        **computed(case, timeline, today),
        "problems": [
            {
                "message": each.message,
                "fields": list(map(_name, each.fields)),
                "authority": each.authority or None,
            }
            for each in timeline.problems
        ],
        "deadlines": [_deadline(each) for each in timeline.deadlines],
    }


def computed(case: Facts, timeline: Timeline, today: date) -> dict[str, Any]:
    """What follows from the facts, in brief."""
    window, coming = timeline.window, timeline.next(today)
    lacking = (window.opens, window.closes, *timeline.undated)
    return {
        "caseStatus": case.status,
        "progressStatus": case.progress,
        "filingWindowOpens": _iso(window.opens.date),
        "filingWindowCloses": _iso(window.closes.date),
        "cautiousOpening": _iso(window.cautious_opening.date) if window.cautious_opening else None,
        "canFile": window.can_file,
        "canFileToday": window.includes(today) and window.closes.live,
        "nextDeadline": coming and coming.title,
        "nextDeadlineOn": _iso(coming.date) if coming else None,
        "missing": list(dict.fromkeys(_name(name) for each in lacking for name in each.missing)),
    }


def _deadline(deadline: Deadline) -> dict[str, Any]:
    return {
        "name": to_camel(deadline.name),
        "title": deadline.title,
        "date": _iso(deadline.date),
        "kind": deadline.kind,
        "live": deadline.live,
        "inputs": {_name(name): day.isoformat() for name, day in deadline.inputs.items()},
        "missing": list(map(_name, deadline.missing)),
        "authority": deadline.authority,
        "basis": deadline.basis,
        "note": deadline.note or None,
        "warning": deadline.warning or None,
    }


def _name(name: str) -> str:
    return name if name in get_args(Method) else to_camel(name)


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None
