"""Spreadsheets and delimited text, read into rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from frontdesk.core.confined import OUT_OF_MEMORY, Declined, confined
from frontdesk.core.errors import FrontdeskError
from frontdesk.core.workbooks import MAX_CELLS, TOO_MANY_CELLS, Sheet, visible_sheets

MAX_LINES = 2_000_000
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = ",;\t|"
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16",
    "utf-16-be": "UTF-16",
    "cp1252": "Windows-1252",
    "mac-roman": "Mac Roman",
    "cp850": "DOS 850",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "cp1254": "Windows-1254",
    "cp932": "Shift JIS",
}
# A few accents fit many encodings, so any but Windows-1252 and Mac Roman needs more evidence.
_UNUSUAL = 0.6
_CLEAR_LEAD = 1.1
# A close call goes to Windows-1252, the commonest, unless that gives stray marks or capitals inside words.
_NOT_WINDOWS = re.compile(r"[a-z\d][À-Þ]|\w[¡-¯±-¿–‘](?=[a-zA-Z])|\w\w’[aeio]|[ŽžŠšŸ‡†ˆ˜¨‚ƒ„‰‹›\ufffd]")
_SAMPLE = 1_000_000
_FAILED_FORMULA = re.compile(r"#(N/A|DIV/0!|NAME\?|[A-Z]+!|GETTING_DATA)|Err:\d+")


class TableError(FrontdeskError, ValueError):
    """The file is not a table that can be read."""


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
    """Text as spreadsheets and editors save it. Raises `TableError` if its encoding cannot be told."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = _detected(data)
    if "\0" in text:  # UTF-16 with no byte order mark can be valid UTF-8 too.
        text = _detected(data)
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise TableError(f"The file has more than {MAX_LINES:,} lines. Split it.")
    return text


def _detected(data: bytes) -> str:
    import chardet

    sample = data[:_SAMPLE] if b"\0" in data[:_SAMPLE] else _telling_words(data)
    usual = {sample.decode(name, "replace"): name for name in ("mac-roman", "cp1252")}
    scores: dict[str, float] = {}
    for guess in chardet.detect_all(
        sample, ignore_threshold=True, compat_names=False, include_encodings=_ENCODINGS
    ):
        if name := guess["encoding"]:
            same = usual.get(sample.decode(name, "replace"))
            scores.setdefault(same or name, guess["confidence"] * (1 if same else _UNUSUAL))
    close = [name for name, score in scores.items() if score * _CLEAR_LEAD >= max(scores.values())]
    if "cp1252" in close and not _NOT_WINDOWS.search(sample.decode("cp1252", "replace")):
        close = ["cp1252"]
    if not close:
        raise TableError("This is not a text file or a workbook. Save it as CSV (UTF-8) or XLSX.")
    names = [_ENCODINGS.get(name, name) for name in close]
    if len({sample.decode(name, "replace") for name in close}) > 1:
        raise TableError(f"The file's encoding could be {' or '.join(names[:2])}. Save it as UTF-8.")
    try:
        return data.decode(close[0])
    except UnicodeDecodeError:
        raise TableError(f"Only part of the file is in the encoding {names[0]}. Save it as UTF-8.") from None


def _telling_words(data: bytes) -> bytes:
    """The words that are not ASCII, with their neighbours. The rest would drown them, and reads alike anyway."""
    first = re.search(rb"[\x80-\xff]", data)
    start = max(first.start() - 20, 0) if first else 0
    words = data[start : start + _SAMPLE].split()
    near = (word for at, word in enumerate(words) if not b"".join(words[max(at - 1, 0) : at + 2]).isascii())
    return b" ".join(near) + b"\n"


def _workbook(data: bytes) -> list[Sheet]:
    try:
        return confined(visible_sheets, data)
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
