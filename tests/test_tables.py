import io
from datetime import date

import openpyxl
import pytest

from frontdesk.core.tables import TableError, read_sheets

ROWS = [["Name", "Note"], ["Peña", "one, two; three"], ["Müller", "four"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_text_is_read_with_any_separator_under_a_title(separator, encoding):
    text = "Clients, by name\r\n\r\n" + "".join(f'{name}{separator}"{note}"\r\n' for name, note in ROWS)
    [sheet] = read_sheets(text.encode(encoding))
    assert sheet.rows[2:] == ROWS


def test_a_workbook_keeps_row_numbers_and_dates_and_leaves_out_hidden_sheets():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["B2"] = date(2026, 3, 2)
    book.active["A3"] = "Shared"
    book.active["B4"] = "last"
    book.active.merge_cells("A3:A4")
    book.create_sheet("Old").sheet_state = "hidden"
    book.save(file)
    [sheet] = read_sheets(file.getvalue())
    assert sheet.rows == [["", ""], ["", date(2026, 3, 2)], ["Shared", ""], ["Shared", "last"]]


@pytest.mark.parametrize(
    ("data", "words"), [(b'a,b\n1,"2\n3,4\n', "Row 2"), (b"PK\x03\x04 and no more", "damaged")]
)
def test_a_broken_file_is_refused(data, words):
    with pytest.raises(TableError, match=words):
        read_sheets(data)
