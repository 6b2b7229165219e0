"""Cases for other programs: a timeline as JSON, flat rows, and upcoming deadlines as an iCalendar file."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any, get_args
from uuid import NAMESPACE_URL, uuid5

from pydantic.alias_generators import to_camel

from frontdesk import Between, Records

from .case import IDENTIFIERS, REQUIRED, Case, case_title
from .rules import Deadline, Facts, Timeline, label, timeline
from .rules.days import written
from .rules.facts import Method
from .sheets import Reading
from .sheets.columns import LISTS

REMINDER_DAYS = (7, 1)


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
    dates = timeline(case)
    window, coming = dates.window, dates.next(today)
    names = (*REQUIRED, "beneficiary_identifier", *IDENTIFIERS)
    return {
        **{to_camel(name): getattr(case, name) for name in names},
        **_computed(case, dates),
        "canFileToday": window.includes(today) and window.closes.live,
        "nextDeadline": _deadline(coming) if coming else None,
        "problems": [
            {
                "message": each.message,
                "fields": list(map(_name, each.fields)),
                "authority": each.authority or None,
            }
            for each in dates.problems
        ],
        "deadlines": [_deadline(each) for each in dates.deadlines],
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


async def upcoming_calendar(records: Records, now: datetime) -> bytes:
    """The calendar of one member's cases."""
    cases = await records.find(Case, deadlines=Between(now.date()), order_by="deadlines")
    return await asyncio.to_thread(calendar, [(case.id, case) for case in cases], now)


def keyed(cases: Iterable[Facts]) -> Iterator[tuple[str, Facts]]:
    """For cases that are not stored, and so have no id."""
    seen: Counter[str] = Counter()
    for case in cases:
        seen[title := case_title(case)] += 1
        yield f"{title}/{seen[title]}", case


def calendar(cases: Iterable[tuple[str, Facts]], now: datetime) -> bytes:
    """An all-day event for each deadline and window opening from today on.

    Each case comes with a key that does not change, so a later file moves its events and adds no copies.
    """
    from icalendar import Alarm, Calendar, Event

    file = Calendar()
    file.add("version", "2.0")
    file.add("prodid", "-//Frontdesk//PERM deadlines//EN")
    file.add("x-wr-calname", "PERM deadlines")
    # Each event is written at once: kept as objects, a large caseload's would fill the memory.
    head, end, closing = bytes(file.to_ical()).rpartition(b"END:")
    parts = [head]
    for key, case in cases:
        dates = timeline(case)
        opening = [dates.window.opens] if dates.window.can_file and dates.window.opens.live else []
        for deadline in (*opening, *dates.pending):
            if not deadline.date or deadline.date < now.date():
                continue
            summary = ": ".join(filter(None, (case_title(case), deadline.title)))
            inputs = "; ".join(f"{label(name)} {written(day)}" for name, day in deadline.inputs.items())
            lines = (
                deadline.note,
                deadline.warning,
                f"From: {inputs}.",
                f"{deadline.authority} ({deadline.basis}).",
            )
            event = Event()
            event.add("uid", str(uuid5(NAMESPACE_URL, f"frontdesk:perm/{key}/{deadline.name}")))
            event.add("dtstamp", now.astimezone(UTC))
            event.add("dtstart", deadline.date)
            event.add("dtend", deadline.date + timedelta(1))
            event.add("summary", summary)
            event.add("description", "\n".join(filter(None, lines)))
            event.add("transp", "TRANSPARENT")
            for days in REMINDER_DAYS if deadline.pending else ():
                alarm = Alarm()
                alarm.add("action", "DISPLAY")
                alarm.add("description", summary)
                alarm.add("trigger", timedelta(-days))
                event.add_component(alarm)
            parts.append(event.to_ical())
    return b"".join([*parts, end, closing])
