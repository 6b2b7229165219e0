"""How each field's cells are read. A cell that cannot be read raises `ValueError`, saying why."""

import json
import re
import unicodedata
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial

from frontdesk import Sheet, is_failed_formula

from .columns import LISTS, Target, choice, vocabulary
from .dates import read_date

_NO_TEXT = frozenset({"", "-", "--", "–", "—", "n/a", "null", "tbd", "pending"})
_NO_VALUE = _NO_TEXT | {"na", "n.a.", "none", "nan", "nat", "not yet", "tba", "?", "[]"}
_MAC_EPOCH = date(1904, 1, 1)
_FREE_TEXT = ("employer_name", "position_title", "notes")
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff]"
)


def cell_reader(target: Target) -> Callable[[object], object]:
    """A function from a cell to the field's value, or to None if the cell is blank."""
    read = _reader(target.part or target.field)
    blanks = {""} if target.field in _FREE_TEXT else _NO_TEXT if read is _text else _NO_VALUE

    def read_cell(cell: object) -> object:
        if isinstance(cell, str):
            cell = tidy(cell)
            if cell.lower() in blanks:
                return None
            if is_failed_formula(cell):
                raise ValueError(f'Its formula failed with "{cell}". Fix it, or empty the cell.')
        return None if cell is None or cell == [] else read(cell)

    return read_cell


def as_meant(sheet: Sheet, row: int, column: int, target: Target | None) -> object:
    """Text is taken as the cell shows it, with its leading zeros. Dates and amounts are taken by value."""
    value = sheet.rows[row][column]
    read = _reader(target.part or target.field) if target else None
    if read in (_text, _items) or isinstance(value, str):
        return sheet.formatted.get((row, column), value)
    if (
        sheet.date1904
        and read in (read_date, _dates)
        and isinstance(value, int | float)
        and 0 < value < 10**5
    ):
        return _MAC_EPOCH + timedelta(int(value))
    return value


def tidy(cell: str) -> str:
    if not (cell.isascii() and cell.isprintable()):
        cell = _INVISIBLE.sub("", unicodedata.normalize("NFC", cell)).replace("\xa0", " ")
    return cell.strip()


def _reader(name: str) -> Callable[[object], object]:
    if name.endswith("date"):
        return read_date
    if name.endswith("dates"):
        return _dates
    if name == "is_professional_occupation":
        return _occupation
    if name.startswith("is_") or name.endswith("override"):
        return _flag
    if name in ("method", "filing_route"):
        return partial(_choice, name)
    if name in LISTS:
        return _entries
    return {"tags": _items, "pwd_wage_amount": _amount, "recruitment_applicants_count": _count}.get(
        name, _text
    )


def _text(cell: object) -> str:
    if isinstance(cell, list | dict):
        raise ValueError("Expected text, not a list or an object.")
    # Workbooks, and programs that export them, turn the case number 1042 into 1042.0.
    text = str(cell)
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def _choice(kind: str, cell: object) -> str:
    if name := choice(kind, _text(cell)):
        return name
    raise ValueError(f'"{_text(cell)[:60]}" is not one of: {", ".join(vocabulary()["choices"][kind])}.')


def _flag(cell: object) -> bool:
    return cell in ("✓", "✔") or _choice("flag", cell) == "yes"


def _occupation(cell: object) -> bool | str:
    """Yes or no; or, from DOL's occupation type, the name of a filing route."""
    if kind := choice("occupation", _text(cell)):
        return kind == "professional"
    return choice("filing_route", _text(cell)) or _flag(cell)


def _items(cell: object) -> tuple[str, ...] | None:
    if isinstance(cell, str) and cell.startswith('["'):
        cell = json.loads(cell)
    items = cell if isinstance(cell, list) else re.split(r"[,;\n]", _text(cell))
    return tuple(filter(None, (tidy(_text(item)) for item in items))) or None


def _dates(cell: object) -> tuple[object, ...] | None:
    return tuple(map(read_date, [cell] if isinstance(cell, date) else _items(cell) or ())) or None


def _entries(cell: object) -> object:
    """A whole list in one cell, as `frontdesk export` writes it."""
    if isinstance(cell, str) and cell.startswith("[{"):
        return json.loads(cell)
    raise ValueError('Expected a JSON list of objects, or columns such as "Job fair date" and "RFI due".')


def _amount(cell: object) -> float:
    if re.fullmatch(r"\d\.\d+[eE]\+?0\d", _text(cell)) or isinstance(cell, int | float):
        return float(_text(cell))
    number = re.sub(r"(?i)[\s$'’]|usd|(/|per |a )(yr|year|hr|hour)", "", _text(cell))
    # No wage has three decimals, so three digits after a mark are thousands.
    if found := re.fullmatch(r"(\d{1,9}|\d{1,3}(?:[.,]\d{3}){1,2})(?:[.,](\d\d?))?", number):
        return float(f"{re.sub('[.,]', '', found[1])}.{found[2] or 0}")
    raise ValueError(f'"{_text(cell)[:60]}" is not an amount.')


def _count(cell: object) -> int:
    if found := re.fullmatch(r"(\d{1,6})(\.0+)?", _text(cell)):
        return int(found[1])
    raise ValueError(f'"{_text(cell)[:60]}" is not a whole number.')
