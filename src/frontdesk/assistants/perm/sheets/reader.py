"""A file of cases, read in full before anything is done with it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from pydantic import ValidationError
from pydantic.alias_generators import to_snake

from frontdesk import TableError

from ..rules.checks import future_steps
from ..rules.facts import Facts, label
from .cells import cell_reader, tidy
from .columns import DECISION, STEPS, Target, choice
from .dates import Numeric, Order
from .tables import Table, find_tables

MAX_BYTES = 100 * 2**20
_FOOTER = re.compile(
    r"(?i)#|(grand |sub)?totals?(?:$|:| cases| rows| \d)|(exported|generated|printed|source)\b.*[:\d]"
)


@dataclass(frozen=True, slots=True)
class Remark:
    """Something to tell the user about a place in their file."""

    message: str
    sheet: str = ""
    row: int = 0
    column: str = ""

    def __str__(self) -> str:
        places = (self.sheet and f'sheet "{self.sheet}"', f"row {self.row}" if self.row else "")
        place = ", ".join(filter(None, (*places, self.column and f'column "{self.column}"')))
        return f"{place[:1].upper()}{place[1:]}: {self.message}" if place else self.message


@dataclass(frozen=True, slots=True)
class Row:
    sheet: str
    number: int
    facts: Facts
    """Its `model_fields_set` holds the fields that the row gives."""
    columns: frozenset[Target]
    """What its sheet has columns for."""

    def remark(self, message: str) -> Remark:
        return Remark(message, self.sheet, self.number)


class CellError(ValueError):
    def __init__(self, target: Target, message: str) -> None:
        super().__init__(message)
        self.target = target


def assemble(cells: Mapping[Target, Any], warn: Callable[[Target, str], None]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    lists: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for target, value in cells.items():
        if target.part:
            lists[target.field][target.entry][target.part] = value
        else:
            fields[target.field] = value
    for name, entries in lists.items():
        ordered = sorted(entries.items(), key=lambda entry: entry[0].zfill(2))
        fields[name] = [_step(*entry) if name == STEPS else entry[1] for entry in ordered]
    if isinstance(fields.get("is_professional_occupation"), str):
        fields["filing_route"] = fields.pop("is_professional_occupation")
    _read_statuses(fields, warn)
    return fields


def _step(entry: str, parts: dict[str, Any]) -> dict[str, Any]:
    if entry.isdigit() and "method" not in parts:
        raise CellError(Target(STEPS, entry, min(parts)), f"Additional step {entry} has no method.")
    return {"method": entry, **parts}


def _read_statuses(fields: dict[str, Any], warn: Callable[[Target, str], None]) -> None:
    """A status column may hold a stage, progress, DOL's outcome, or a firm's own words."""
    decided = fields.pop(DECISION, None)
    for name in ("progress_status", "case_status"):
        if (text := fields.pop(name, None)) is None:
            continue
        if known := choice(name, text):
            fields[name] = known
        elif outcome := choice("outcome", text):
            if decided:
                fields.setdefault(outcome, decided)
            elif outcome not in fields:
                warn(Target(name), f'The status is "{text}", but the date of that decision is not given.')
                fields.setdefault("case_status", "i140" if "certification" in outcome else "eta9089")
            decided = None
        elif progress := choice("progress_status", text):
            fields.setdefault("progress_status", progress)
        else:
            fields["tags"] = (*fields.get("tags", ()), text)
            warn(Target(name), f'"{text[:60]}" is kept as a tag, and the status follows from the dates.')
    if decided and fields.get("case_status") != "closed":
        raise CellError(Target(DECISION), "The status does not say whether it was certified or denied.")


@dataclass(frozen=True)
class Column:
    sheet: str
    heading: str
    field: str | None
    """None if the column is unused."""


@dataclass
class Reading:
    columns: list[Column] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    faults: list[Remark] = field(default_factory=list)
    """What stops the file from being used."""
    warnings: list[Remark] = field(default_factory=list)


def read_cases(
    data: bytes,
    *,
    required: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    date_order: Order | None = None,
    today: date | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Reading:
    """Read CSV, XLSX or JSON. A file that holds no table of cases raises `TableError`.

    Args:
        required: The fields that every row must give.
        columns: Headings mapped by hand to names in `FIELDS`, or to "" to leave the column out.
        date_order: How to read 03/04/2026, if not as in the US.
        today: Given, a filing or a response that is dated later is warned of.
    """
    if len(data) > MAX_BYTES:
        raise TableError(f"The file is larger than {MAX_BYTES // 2**20} MB. Split it.")
    tables, skipped = find_tables(data, columns or {})
    reading = Reading(
        warnings=[Remark("It has no case headings, and was left out.", name) for name in skipped]
    )
    readers = [_TableReader(table, reading, named=len(tables) + len(skipped) > 1) for table in tables]
    readers = [reader for reader in readers if reader.has(required, alone=len(readers) == 1)]
    if not readers and not reading.faults:
        reading.faults.append(Remark(f"No sheet has columns for the {' and '.join(map(label, required))}."))

    # Every date is seen before any is settled: one that has the day first casts doubt on the rest.
    shown: dict[Order, str] = {}
    parsed = [(reader, number, cells) for reader in readers for number, cells in reader.parse(shown)]
    for done, (reader, number, cells) in enumerate(parsed, 1):
        if row := reader.row(number, cells, required, date_order, shown):
            reading.rows.append(row)
            reading.warnings += map(row.remark, future_steps(row.facts, today or date.max))
        cells.clear()  # Free the cells, which are as large as the row made from them.
        if done % 500 == 0 or done == len(parsed):
            progress(done, len(parsed))
    if any(reader.assumed for reader in readers) and "month-first" not in shown and not date_order:
        reading.warnings.append(
            Remark("Dates such as 03/04/2026 were read as in the US, with the month first.")
        )
    if any(row.facts.job_order_start_date and _may_be_professional(row.facts) for row in reading.rows):
        message = (
            "A case that does not say whether its job is professional, and has no additional steps, is taken"
        )
        reading.warnings.append(Remark(f'{message} as nonprofessional. Fill in a "Professional" column.'))
    reading.faults.sort(key=lambda fault: (fault.sheet, fault.row))
    return reading


def _may_be_professional(case: Facts) -> bool:
    return case.is_professional_occupation is None and not case.professional


class _TableReader:
    def __init__(self, table: Table, reading: Reading, *, named: bool) -> None:
        self.table, self.reading = table, reading
        self.sheet = table.sheet if named else ""
        self.used = [
            (index, target, cell_reader(target)) for index, target in enumerate(table.targets) if target
        ]
        self.headings = {target: table.headings[index] for index, target, _ in self.used}
        self.targets = frozenset(self.headings)
        self.faulty: set[int] = set()
        self.assumed = False
        for index, (heading, target) in enumerate(zip(table.headings, table.targets, strict=True)):
            if heading or any(index < len(row) and row[index] != "" for row in table.rows):
                name = heading or f"(column {index + 1}, no heading)"
                reading.columns.append(Column(self.sheet, name, str(target) if target else None))

    def has(self, required: Sequence[str], *, alone: bool) -> bool:
        """Whether the required columns are there. A sheet with case dates is never just left out."""
        absent = " or ".join(label(name) for name in required if Target(name) not in self.targets)
        if absent and self.table.rows:
            dated = any((target.part or target.field).endswith("date") for target in self.targets)
            remarks = self.reading.faults if alone or dated else self.reading.warnings
            remarks.append(Remark(f"No column holds the {absent}.", self.sheet))
        return not (absent and self.table.rows)

    def fault(self, number: int, column: str, message: object) -> None:
        self.faulty.add(number)
        self.reading.faults.append(Remark(str(message), self.sheet, number, column))

    def parse(self, shown: dict[Order, str]) -> Iterator[tuple[int, dict[Target, Any]]]:
        headings = self.table.headings
        for number, row in enumerate(self.table.rows, self.table.first_row):
            if not self._is_case(number, row):
                continue
            if any(tidy(str(cell)) for cell in row[len(headings) :]):
                self.fault(number, "", "It has more cells than there are headings. Check its separators.")
                continue
            cells: dict[Target, Any] = {}
            for index, target, read in self.used:
                try:
                    value = read(row[index]) if index < len(row) and row[index] != "" else None
                except ValueError as error:
                    self.fault(number, headings[index], error)
                    continue
                if value is None:
                    continue
                if target in cells and target.field in ("notes", "tags"):
                    cells[target] += f"\n{value}" if target.field == "notes" else value
                elif cells.setdefault(target, value) != value:
                    self.fault(
                        number, headings[index], f"An earlier column gives another value for {target}."
                    )
                if type(value) is Numeric and not (value.month_first and value.day_first):
                    order: Order = "month-first" if value.month_first else "day-first"
                    if order not in shown:
                        shown[order] = f'"{value.text}" (row {number})'
            yield number, cells

    def _is_case(self, number: int, row: Sequence[object]) -> bool:
        first = next((text for cell in row if cell is not None and (text := tidy(str(cell)))), None)
        if first is None or (first in self.table.headings and list(map(str, row)) == self.table.headings):
            return False
        if _FOOTER.match(first) and not first[1:2].isdigit():
            others = [str(cell) for cell in row if cell not in ("", None)][1:]
            if all(re.fullmatch(r"[\d$,. ]*", cell) for cell in others):
                self.reading.warnings.append(Remark(f'"{first[:60]}" is not a case.', self.sheet, number))
                return False
        return True

    def row(
        self,
        number: int,
        cells: dict[Target, Any],
        required: Sequence[str],
        order: Order | None,
        shown: Mapping[Order, str],
    ) -> Row | None:
        def settle(value: Any) -> Any:
            if type(value) is not Numeric:
                return tuple(map(settle, value)) if type(value) is tuple else value
            self.assumed |= bool(value.day_first) and value.day_first != value.month_first
            return value.read(order, shown)

        def warn(target: Target, message: str) -> None:
            self.reading.warnings.append(Remark(message, self.sheet, number, self.headings[target]))

        for target, value in cells.items():
            try:
                if isinstance(value, tuple):
                    cells[target] = settle(value)
            except ValueError as error:
                self.fault(number, self.headings[target], error)
        for target in map(Target, required):
            if target not in cells:
                self.fault(number, self.headings[target], f"The {label(target.field)} is empty.")
        if number in self.faulty:
            return None
        try:
            return Row(self.sheet, number, Facts.model_validate(assemble(cells, warn)), self.targets)
        except CellError as error:
            self.fault(number, self.headings[error.target], error)
        except ValidationError as error:
            for problem in error.errors():
                name = to_snake(str(problem["loc"][0]))
                self.fault(number, self.headings.get(Target(name), name), f"{problem['msg']}.")
        return None
