"""Finding the cases in a file: its headings, and the rows under them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from frontdesk import Sheet, TableError, decode, read_sheets

from .cells import as_meant, tidy
from .columns import FIELDS, Target, match_headings, squeezed

MAX_JSON_VALUES = 5_000_000
HEADING_ROWS = 30
"""How far down a sheet its headings may be."""

ByHand = Mapping[str, Target | None]


@dataclass(frozen=True)
class Table:
    sheet: str
    headings: Sequence[str]
    targets: Sequence[Target | None]
    rows: Sequence[Sequence[object]]
    first_row: int
    """The number of `rows[0]`, as the user's spreadsheet shows it."""


def find_tables(data: bytes, columns: Mapping[str, str]) -> tuple[list[Table], list[str]]:
    """The tables of cases, and the names of the sheets that hold none."""
    if unknown := [name for name in columns.values() if name and name not in FIELDS]:
        raise TableError(f"There is no field called {unknown[0]}. Field names look like pwdExpirationDate.")
    by_hand = {squeezed(heading): FIELDS.get(name) for heading, name in columns.items()}
    if re.match(rb'[^\w"]{0,3}\s*(\[\s*[{\]]|\{\s*")', data[:200].replace(b"\0", b"")):
        tables, skipped = [_from_json(decode(data), by_hand)], []
    else:
        found = [(sheet, _from_sheet(sheet, by_hand)) for sheet in read_sheets(data)]
        tables = [table for _, table in found if table]
        skipped = [sheet.name for sheet, table in found if sheet.rows and not table]
    if not tables:
        raise TableError(
            f"No row of headings was found in the first {HEADING_ROWS} rows. "
            'Name the columns, for example "Employer", "Job title" and "PWD expiration".'
        )
    headings = {squeezed(heading) for table in tables for heading in table.headings}
    if absent := [heading for heading in columns if squeezed(heading) not in headings]:
        raise TableError(f'The file has no column called "{absent[0]}".')
    return tables, skipped


def _match(headings: Sequence[str], by_hand: ByHand) -> list[Target | None]:
    matched = zip(headings, match_headings(headings), strict=True)
    return [by_hand.get(squeezed(heading), target) for heading, target in matched]


def _from_sheet(sheet: Sheet, by_hand: ByHand) -> Table | None:
    top = [[" ".join(tidy(str(cell)).split()) for cell in row] for row in sheet.rows[:HEADING_ROWS]]
    best, most = None, 0
    for index, row in enumerate(top):
        for headings in (row, _stacked(top[index - 1], row, by_hand)) if index else (row,):
            targets = _match(headings, by_hand)
            count = len(set(filter(None, targets)))
            if count > most and (count > 1 or sum(map(bool, headings)) <= 2):
                best, most = Table(sheet.name, headings, targets, sheet.rows[index + 1 :], index + 2), count
    if best and (sheet.formatted or sheet.date1904):
        rows = [
            [as_meant(sheet, row, column, target) for column, target in enumerate(best.targets)]
            for row in range(best.first_row - 1, len(sheet.rows))
        ]
        return replace(best, rows=rows)
    return best


def _stacked(above: Sequence[str], row: Sequence[str], by_hand: ByHand) -> list[str]:
    """Headings that take two rows: "Job order" across the cells above "Start" and "End"."""
    if sum(map(bool, above)) < 2 or any(re.search(r"\d[-/.]\d", cell) for cell in row):
        return []
    group, headings, joined = "", [], 0
    for upper, lower in zip_longest(above, row, fillvalue=""):
        group = upper or group
        fits = bool(lower and group != lower and _match([f"{group} {lower}"], by_hand)[0])
        headings.append(f"{group} {lower}".strip() if fits else lower or upper)
        joined += fits
    return headings if joined > 1 else []


def _from_json(text: str, by_hand: ByHand) -> Table:
    if sum(map(text.count, ",[{")) > MAX_JSON_VALUES:
        raise TableError(f"The file has more than {MAX_JSON_VALUES:,} values. Split it.")
    try:
        cases = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise TableError(f"This is not valid JSON: {error}.") from error
    if isinstance(cases, dict):
        cases = cases.get("cases", [cases])
    if not isinstance(cases, list) or not all(isinstance(case, dict) for case in cases):
        raise TableError("A JSON file must be an array with an object for each case.")
    flat = [dict(_flatten(case)) for case in cases]
    headings = list(dict.fromkeys(key for case in flat for key in case))
    rows = [[case.get(heading) for heading in headings] for case in flat]
    return Table("", headings, _match(headings, by_hand), rows, 1)


def _flatten(case: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    for key, value in case.items():
        if isinstance(value, list) and value and all(isinstance(entry, dict) for entry in value):
            for number, entry in enumerate(value, 1):
                yield from ((f"{key}.{number}.{part}", cell) for part, cell in entry.items())
        else:
            yield key, value
