"""Reading XLSX, XLS and ODS. Run it `confined`: the library lays out every cell up to the last one used."""

import io
import zipfile
from collections.abc import Sequence
from datetime import date, time, timedelta
from typing import TYPE_CHECKING, Any

from frontdesk.core.confined import Declined

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

Cell = str | int | float | bool | date | time | timedelta
Rows = Sequence[Sequence[Cell]]

MAX_CELLS = 10_000_000
MAX_UNPACKED = 200_000_000
TOO_MANY_CELLS = f"it spans more than {MAX_CELLS:,} cells, counting the empty ones"


def check_unpacked_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise Declined(f"it unpacks to more than {MAX_UNPACKED // 10**6} MB")


def visible_sheets(data: bytes) -> list[tuple[str, Rows]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if data.startswith(b"PK"):
        check_unpacked_size(data)
    merges = b"opendocument" not in data[:100]  # The library cannot list those of an ODS file.
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    found, cells = [], 0
    for each in book.sheets_metadata:
        if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(each.name, load_merged_cells=merges)
            row, column = sheet.end or (0, 0)
            if (cells := cells + (row + 1) * (column + 1)) > MAX_CELLS:
                raise Declined(TOO_MANY_CELLS)
            found.append((each.name, _cells(sheet)))
    return found


def _cells(sheet: "CalamineSheet") -> Rows:
    from python_calamine import CellError

    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for row in rows:
        row[:] = [cell.value if type(cell) is CellError else cell for cell in row]
    # A cell merged down several rows belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows
