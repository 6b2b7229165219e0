"""A case's timeline as JSON."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, get_args

from pydantic.alias_generators import to_camel

from .case import IDENTIFIERS, REQUIRED, Case
from .rules import Deadline, Facts, Timeline
from .rules import timeline as apply_rules
from .rules.facts import Method
from .sheets import Reading
from .sheets.columns import LISTS


def file_report(reading: Reading, today: date) -> list[dict[str, Any]]:
    """An object for each row. One that could not be read has its faults as problems, and no dates."""
    reports = {(row.sheet, row.number): case_report(row.facts, today) for row in reading.rows}
    for fault in (fault for fault in reading.faults if fault.row):
        unread = dict.fromkeys(case_report(Facts(), today)) | {"canFile": False, "canFileToday": False}
        report = reports.setdefault(
            (fault.sheet, fault.row), unread | {"missing": [], "problems": [], "deadlines": []}
        )
        report["problems"].append({"message": str(fault), "fields": [], "authority": None})
    sheets = list(dict.fromkeys(column.sheet for column in reading.columns))
    ordered = sorted(reports.items(), key=lambda item: (sheets.index(item[0][0]), item[0][1]))
    return [{**({"sheet": sheet} if sheet else {}), "row": row, **report} for (sheet, row), report in ordered]


def export_rows(cases: Sequence[Case]) -> Iterator[dict[str, object]]:
    """Flat rows that can be imported again. The lists of steps and requests become numbered columns."""
    fields, lists = set(Facts.model_fields), set(map(to_camel, LISTS))
    for case in cases:
        row: dict[str, object] = {"id": case.id}
        for name, value in case.model_dump(mode="json", include=fields).items():
            if name not in lists:
                row[name] = value
                continue
            for number, entry in enumerate(value, 1):
                row |= {f"{name}.{number}.{part}": cell for part, cell in entry.items()}
        yield row | _computed(case, case.timeline)


def case_report(case: Facts, today: date) -> dict[str, Any]:
    timeline = apply_rules(case)
    window, coming = timeline.window, timeline.next(today)
    names = (*REQUIRED, "beneficiary_identifier", *IDENTIFIERS)
    return {
        **{to_camel(name): getattr(case, name) for name in names},
        **_computed(case, timeline),
        "canFileToday": window.includes(today) and window.closes.live,
        "nextDeadline": _deadline(coming) if coming else None,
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


def _computed(case: Facts, timeline: Timeline) -> dict[str, Any]:
    """What follows from the facts, in brief."""
    window = timeline.window
    lacking = (window.opens, window.closes, *timeline.undated)
    return {
        "caseStatus": case.status,
        "progressStatus": case.progress,
        "filingWindowOpens": _iso(window.opens.date),
        "filingWindowCloses": _iso(window.closes.date),
        "cautiousOpening": _iso(window.cautious_opening.date) if window.cautious_opening else None,
        "canFile": window.can_file,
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
