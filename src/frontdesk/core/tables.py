"""Spreadsheets and delimited text, read into rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from frontdesk.core.confined import OUT_OF_MEMORY, Declined, confined
from frontdesk.core.errors import FrontdeskError
from frontdesk.core.workbooks import MAX_CELLS, TOO_MANY_CELLS, Rows, visible_sheets

MAX_LINES = 2_000_000
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = ",;\t|"
_FAILED_FORMULA = re.compile(r"#(N/A|DIV/0!|NAME\?|[A-Z]+!|GETTING_DATA)|Err:\d+")


class TableError(FrontdeskError, ValueError):
    """The file is not a table that can be read."""


@dataclass(frozen=True)
class Sheet:
    name: str
    """Empty for delimited text."""
    rows: Rows
    """Title rows and empty rows are kept, so `rows[0]` is what a spreadsheet calls row 1."""


def read_sheets(data: bytes) -> list[Sheet]:
    """The visible sheets of an XLSX, XLS or ODS workbook, or the one sheet of delimited text."""
    try:
        return _workbook(data) if data.startswith(_WORKBOOKS) else [Sheet("", _delimited(decode(data)))]
    except MemoryError:
        raise TableError(f"The table cannot be read: {OUT_OF_MEMORY}.") from None


def is_failed_formula(cell: str) -> bool:
    """Such a cell holds what the spreadsheet shows in it, such as #REF!, in a workbook as in its CSV."""
    return _FAILED_FORMULA.fullmatch(cell) is not None


def decode(data: bytes) -> str:
    """Text as spreadsheets and editors in the Americas and western Europe save it."""
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise TableError("This is not a text file or a workbook. Save it as CSV (UTF-8) or XLSX.")
    text = str(match)
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise TableError(f"The file has more than {MAX_LINES:,} lines. Split it.")
    return text


def _workbook(data: bytes) -> list[Sheet]:
    try:
        return [Sheet(*each) for each in confined(visible_sheets, data)]
    except Declined as error:
        raise TableError(f"The workbook cannot be read: {error}.") from error
    except ValueError as error:
        raise TableError(f"The workbook is damaged or has a password ({error}).") from error


def _delimited(text: str) -> list[list[str]]:
    separator = max(_SEPARATORS, key=lambda separator: _fit(text[:100_000], separator))
    if text.count(separator) > MAX_CELLS:
        raise TableError(f"The table cannot be read: {TOO_MANY_CELLS}.")
    rows: list[list[str]] = []
    try:
        # Strict, or a quote left open would swallow every row after it.
        for row in _reader(text, separator, strict=True):
            rows.append(row)
    except csv.Error as error:
        raise TableError(f"Row {len(rows) + 1} is not valid CSV: check its quotes ({error}).") from error
    return rows


def _reader(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )


def _fit(sample: str, separator: str) -> int:
    """How many separators fall in rows of one width. `csv.Sniffer` gives up on a title row."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        widths.update(len(row) for row in islice(_reader(sample, separator), 50))
    return max(((width - 1) * rows * rows for width, rows in widths.items() if width), default=0)
