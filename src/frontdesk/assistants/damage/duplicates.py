"""Reports that may be about the same household. They are flagged for staff, and never merged."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from jellyfish import metaphone

from frontdesk import words

if TYPE_CHECKING:
    from frontdesk.assistants.damage.report import Report

_UNIT = re.compile(
    r"(?:\b(?:apt|apartment|unit|suite|ste|lot|lote|depto|trlr)\b\.?\s*#?|#)\s*([\w-]+)", re.IGNORECASE
)
_NOT_THE_STREET = {"n", "s", "e", "w", "north", "south", "east", "west", "calle", "avenida"}
_NOT_THE_TOWN = {
    *(
        "st",
        "street",
        "rd",
        "road",
        "dr",
        "drive",
        "ave",
        "avenue",
        "ln",
        "lane",
        "ct",
        "court",
        "cir",
        "circle",
    ),
    *("blvd", "boulevard", "way", "hwy", "highway", "pkwy", "trl", "trail", "pl", "place", "texas", "usa"),
}
_MOST_ALIKE = 50
"""A name or number on more reports than this is a shelter's or a caseworker's, and tells us nothing."""


def find_duplicates(reports: Sequence[Report]) -> dict[str, set[str]]:
    """For each report that has any, the ids of its possible duplicates."""
    alike = defaultdict(list)
    for report in reports:
        for key in match_keys(report):
            alike[key].append(report)
    found: dict[str, set[str]] = defaultdict(set)
    for key, group in alike.items():
        for report in group if len(group) <= _MOST_ALIKE else ():
            if others := {other.id for other in group if is_duplicate(report, other, key)}:
                found[report.id] |= others
    return found


def is_duplicate(report: Report, other: Report, shared_key: str) -> bool:
    if report.id == other.id:
        return False
    if shared_key.startswith("contact"):
        return report.owner != other.owner  # One person's two properties share a name and a phone.
    return _unit(report) == _unit(other)  # Different units at one address are different households.


def match_keys(report: Report) -> Iterator[str]:
    """Two reports that share one of these deserve a look."""
    event = report.event
    if report.phone:
        yield f"contact|{event}|{report.phone}"
    if len(name := words(report.name or "")) > 1:
        yield f"contact|{event}|{metaphone(name[0])} {metaphone(name[-1])}"
    if report.latitude is not None and report.longitude is not None:
        yield f"place|{event}|{report.latitude:.4f},{report.longitude:.4f}"
    parts = [part for part in words(_UNIT.sub(" ", report.address or "")) if part not in _NOT_THE_STREET]
    if len(parts) > 1 and parts[0].isdecimal():
        number, street, *rest = parts
        # The town is the last real word, and a ZIP may follow it.
        towns = [part for part in rest if part.isalpha() and len(part) > 2 and part not in _NOT_THE_TOWN][-1:]
        zips = [part for part in rest if part.isdecimal() and len(part) == 5]
        for area in (*map(metaphone, towns + words(report.county or "")[:1]), *zips):
            yield f"place|{event}|{number} {metaphone(street) or street} {area}"


def _unit(report: Report) -> str:
    match = _UNIT.search(report.address or "")
    return "".join(words(match[1])) if match else ""
