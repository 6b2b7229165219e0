"""Upcoming deadlines as an iCalendar file."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from uuid import NAMESPACE_URL, uuid5

from frontdesk import Between, Records

from .case import Case, case_title
from .rules import Facts, label, timeline
from .rules.days import written

REMINDER_DAYS = (7, 1)


async def upcoming(records: Records, now: datetime) -> bytes:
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
