"""Reading XLSX, XLS and ODS. Run it `confined`: the library lays out every cell up to the last one used.

Calamine gives the cells' values. It knows nothing of how they are shown, which each format keeps in its own way.
"""

import io
import posixpath
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from functools import lru_cache
from string import digits
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element, fromstring, iterparse

from frontdesk.core.confined import Declined
from frontdesk.core.superscripts import lowered, raised

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

Cell = str | int | float | bool | date | time | timedelta
Rows = Sequence[Sequence[Cell]]
Place = tuple[int, int]
"""A row and a column, counted from 0."""

MAX_CELLS = 10_000_000
MAX_UNPACKED = 200_000_000
TOO_MANY_CELLS = f"it spans more than {MAX_CELLS:,} cells, counting the empty ones"

# These two built-in formats follow the reader's computer, so they have no one way of being shown.
_LOCAL_DATES = {14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm"}


@dataclass(frozen=True)
class Sheet:
    name: str
    """Empty for delimited text."""
    rows: Rows
    """Title rows and empty rows are kept, so `rows[0]` is what a spreadsheet calls row 1."""
    date1904: bool = False
    """Whether the workbook counts days from 1904, which matters for a date that is kept as a plain number."""
    formatted: dict[Place, str] = field(default_factory=dict)
    """The text of the cells that do not show their value plainly."""
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    """The first and the last cell of each merged range."""
    struck: set[Place] = field(default_factory=set)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)

    def shown(self, row: int, column: int) -> str:
        """What the cell shows: "15%" where its value is 0.15."""
        if (text := self.formatted.get((row, column))) is not None:
            return text
        value = self.rows[row][column]
        if isinstance(value, bool):
            return str(value).upper()
        return f"{value:.15g}" if isinstance(value, float) else str(value)

    def _filled(self, row: int, column: int) -> bool:
        return row < len(self.rows) and column < len(self.rows[row]) and self.rows[row][column] != ""

    def _format(self, row: int, column: int, code: str) -> None:
        if code.lower() != "general" and self._filled(row, column):
            text = _formatted(self.rows[row][column], code, self.date1904)
            self.formatted[row, column] = text


def check_unpacked_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise Declined(f"it unpacks to more than {MAX_UNPACKED // 10**6} MB")


def visible_sheets(data: bytes) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    describe: Callable[[bytes, dict[str, Rows]], Iterable[Sheet]] = _xls
    if data.startswith(b"PK"):
        check_unpacked_size(data)
        parts = zipfile.ZipFile(io.BytesIO(data)).namelist()
        describe = _ods if "content.xml" in parts else _xlsb if "xl/workbook.bin" in parts else _xlsx
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    values, merged, cells = {}, {}, 0
    for each in book.sheets_metadata:
        if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet:
            found = book.get_sheet_by_name(each.name, load_merged_cells=describe is not _ods)
            row, column = found.end or (0, 0)
            if (cells := cells + (row + 1) * (column + 1)) > MAX_CELLS:
                raise Declined(TOO_MANY_CELLS)
            values[each.name] = _values(found)
            merged[each.name] = [] if describe is _ods else found.merged_cell_ranges or []
    sheets = list(describe(data, values))
    for sheet in sheets:
        sheet.merged.extend(merged[sheet.name])
        _fill_down(sheet)
    return sheets


def _values(sheet: "CalamineSheet") -> Rows:
    from python_calamine import CellError

    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for row in rows:
        row[:] = [cell.value if type(cell) is CellError else cell for cell in row]
    return rows


def _fill_down(sheet: Sheet) -> None:
    """A cell merged down several rows belongs to each of them."""
    rows: Any = sheet.rows
    for (top, left), (bottom, _) in sheet.merged:
        for row in range(top + 1, min(bottom + 1, len(rows))):
            rows[row][left : left + 1] = rows[top][left : left + 1]
            if (top, left) in sheet.formatted:
                sheet.formatted[row, left] = sheet.formatted[top, left]


@lru_cache(maxsize=50_000, typed=True)
def _formatted(value: Cell, code: str, date1904: bool) -> str:
    from xlfmt import format_value

    number = value / timedelta(days=1) if isinstance(value, timedelta) else value
    return str(format_value(number, code, date1904=date1904)).strip()


def _xlsb(_: bytes, values: dict[str, Rows]) -> Iterator[Sheet]:
    return (Sheet(name, rows) for name, rows in values.items())


def _xls(data: bytes, values: dict[str, Rows]) -> Iterator[Sheet]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    for name, rows in values.items():
        sheet, source = Sheet(name, rows, bool(book.datemode)), book.sheet_by_name(name)
        sheet.hidden_rows.update(row for row, info in source.rowinfo_map.items() if info.hidden)
        sheet.hidden_columns.update(column for column, info in source.colinfo_map.items() if info.hidden)
        for row in range(source.nrows):
            for column in range(source.ncols):
                style = book.xf_list[source.cell_xf_index(row, column)]
                code = _LOCAL_DATES.get(style.format_key) or book.format_map[style.format_key].format_str
                sheet._format(row, column, code or "General")
                if book.font_list[style.font_index].struck_out:
                    sheet.struck.add((row, column))
        yield sheet


def _xlsx(data: bytes, values: dict[str, Rows]) -> Iterator[Sheet]:
    """Streams each sheet, since openpyxl would hold an object for every cell."""
    from openpyxl.utils import column_index_from_string

    archive = zipfile.ZipFile(io.BytesIO(data))
    paths = {path.lower(): path for path in archive.namelist()}

    def part(path: str) -> Element:
        return fromstring(archive.read(paths[path.lower()]) if path.lower() in paths else "<none/>")

    book, styles = part("xl/workbook.xml"), _cell_styles(part("xl/styles.xml"))
    date1904 = any(_is_on(each.get("date1904")) for each in book.iterfind("{*}workbookPr"))
    targets = {each.get("Id"): each.get("Target", "") for each in part("xl/_rels/workbook.xml.rels")}
    strings = enumerate(part("xl/sharedStrings.xml"))
    rich = {str(number): text for number, each in strings if (text := _rich_text(each)) is not None}
    for entry in book.iterfind("{*}sheets/{*}sheet"):
        if (name := entry.get("name", "")) not in values:
            continue
        sheet, row = Sheet(name, values[name], date1904), -1
        path = posixpath.join("/xl", targets[_attributes(entry)["id"]])
        for _, element in iterparse(archive.open(paths[posixpath.normpath(path)[1:].lower()])):
            if element.tag.endswith("}col") and _is_on(element.get("hidden")):
                sheet.hidden_columns.update(range(int(element.attrib["min"]) - 1, int(element.attrib["max"])))
            elif element.tag.endswith("}row"):
                row, column = int(element.get("r", row + 2)) - 1, -1
                if _is_on(element.get("hidden")):
                    sheet.hidden_rows.add(row)
                for cell in element:
                    column = (
                        column_index_from_string(at.rstrip(digits)) - 1
                        if (at := cell.get("r"))
                        else column + 1
                    )
                    style, text = styles.get(cell.get("s", "0")), _own_text(cell, rich)
                    if text is not None:
                        sheet.formatted[row, column] = text
                    elif style:
                        sheet._format(row, column, style[0])
                        if style[1]:
                            sheet.struck.add((row, column))
                element.clear()
        yield sheet


def _own_text(cell: Element, shared: dict[str, str]) -> str | None:
    if (kind := cell.get("t")) == "inlineStr" and len(cell):
        return _rich_text(cell[-1])
    return shared.get(cell.findtext("{*}v", "")) if shared and kind == "s" else None


def _cell_styles(styles: Element) -> dict[str, tuple[str, bool]]:
    """Each style's number format, and whether it strikes the text out."""
    from openpyxl.styles.numbers import BUILTIN_FORMATS

    own = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = (
        BUILTIN_FORMATS
        | _LOCAL_DATES
        | {int(each.attrib["numFmtId"]): each.attrib["formatCode"] for each in own}
    )
    struck = {number for number, font in enumerate(styles.iterfind("{*}fonts/{*}font")) if _is_struck(font)}
    return {
        str(number): (
            codes.get(int(each.get("numFmtId", 0)), "General"),
            int(each.get("fontId", 0)) in struck,
        )
        for number, each in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    }


def _rich_text(string: Element) -> str | None:
    """None unless part of the text is struck out, raised or lowered."""
    runs, changed = [], False
    for run in string.iterfind("{*}r"):
        text = shown = run.findtext("{*}t", "")
        for position in run.iterfind("{*}rPr/{*}vertAlign"):
            shown = {"superscript": raised, "subscript": lowered}.get(position.get("val", ""), str)(text)
        runs.append("" if any(map(_is_struck, run.iterfind("{*}rPr"))) else shown)
        changed |= runs[-1] != text
    return "".join(runs) if changed else None


def _is_struck(font: Element) -> bool:
    return any(_is_on(strike.get("val", "1")) for strike in font.iterfind("{*}strike"))


def _is_on(value: str | None) -> bool:
    return value in ("1", "true")


def _ods(data: bytes, values: dict[str, Rows]) -> Iterator[Sheet]:
    """The file holds the text that each cell shows, beside its value."""
    content = fromstring(zipfile.ZipFile(io.BytesIO(data)).read("content.xml"))
    struck = {
        _attributes(style).get("name")
        for style in content.iterfind("{*}automatic-styles/{*}style")
        for text in style.iterfind("{*}text-properties")
        if _attributes(text).get("text-line-through-style", "none") != "none"
    }
    date1904 = any("1904" in str(each.attrib.values()) for each in content.iterfind(".//{*}null-date"))
    for table in content.iterfind(".//{*}spreadsheet/{*}table"):
        if (name := _attributes(table)["name"]) not in values:
            continue
        sheet = Sheet(name, values[name], date1904)
        height, width = len(sheet.rows), max(map(len, sheet.rows), default=0)
        for column, _, about in _repeated(table.iterfind(".//{*}table-column"), "columns", width):
            if about.get("visibility", "visible") != "visible":
                sheet.hidden_columns.add(column)
        for row, cells, about in _repeated(table.iterfind(".//{*}table-row"), "rows", height):
            if about.get("visibility", "visible") != "visible":
                sheet.hidden_rows.add(row)
            for column, cell, about in _repeated(cells, "columns", width):
                if about.get("value-type", "string") != "string" and (text := cell.find("{*}p")) is not None:
                    sheet.formatted[row, column] = "".join(text.itertext()).strip()
                if about.get("style-name") in struck:
                    sheet.struck.add((row, column))
                down, across = (int(about.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns"))
                if down * across > 1:
                    sheet.merged.append(((row, column), (row + down - 1, column + across - 1)))
        yield sheet


def _repeated(
    elements: Iterable[Element], way: str, most: int
) -> Iterator[tuple[int, Element, dict[str, str]]]:
    start = 0
    for element in elements:
        about = _attributes(element)
        end = start + int(about.get(f"number-{way}-repeated", 1))
        yield from ((position, element, about) for position in range(start, min(end, most)))
        start = end


def _attributes(element: Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
