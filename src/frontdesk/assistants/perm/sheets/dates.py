"""Dates as people and spreadsheets write them."""

import re
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

from dateutil import parser

from ..rules.days import written
from ..rules.facts import EARLIEST, LATEST

Order = Literal["month-first", "day-first"]

_EXCEL_EPOCH = date(1899, 12, 30)
_TIME = r"(?:[T ,]+\d\d?:\d\d[\d:.,+\- ]*[A-Za-z]{0,4})?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}|(\d{{4}})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(rf"(?:[A-Za-z]{{3,9}},? )?(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{{4}}|\d\d){_TIME}")
_MONTH = re.compile("(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
# The parser would take "March 2-16" for a day in 2016, and "March 2-16, 2026" for a time of day.
_RANGE = re.compile(r"(?i)[a-z]\.? \d\d? ?(?:[-/&]|and) ?\d|^\d\d? ?(?:[-/&,]|and) ?\d\d? ")


class Numeric(NamedTuple):
    """A date such as 03/04/2026, whose meaning depends on the order that the whole file uses."""

    text: str
    month_first: date | None
    day_first: date | None

    def read(self, stated: Order | None, shown: Mapping[Order, str]) -> date:
        """`shown` has, for each order, a date in the file that can be read in no other."""
        if stated:
            if day := self.month_first if stated == "month-first" else self.day_first:
                return day
            raise ValueError(f'"{self.text}" is not a {stated} date.')
        if self.month_first and self.day_first and self.month_first != self.day_first:
            # US order is the rule, but Americans do not write dates with dots.
            if "day-first" not in shown and ("month-first" in shown or not re.match(r"\d+\.", self.text)):
                return self.month_first
            clue = f", and the file has the day first in {shown['day-first']}" if "day-first" in shown else ""
            raise ValueError(
                f'"{self.text}" is ambiguous: it could be {written(self.month_first)} or '
                f"{written(self.day_first)}{clue}. Write it as YYYY-MM-DD, or state the date order."
            )
        if self.month_first:
            return self.month_first
        if "month-first" in shown:
            raise ValueError(
                f'"{self.text}" has the day first, but {shown["month-first"]} has the month first.'
            )
        if not self.day_first or not re.search(r"\d{4}", self.text):
            raise ValueError(
                f'"{self.text}" is ambiguous: the day or the year is first. State the date order.'
            )
        return self.day_first


def read_date(cell: object) -> date | Numeric:
    match cell:
        case datetime():
            return _plausible(cell.date(), cell)
        case date():
            return _plausible(cell, cell)
        case float() if cell.is_integer():
            return _parse(str(int(cell)))
        case _:
            return _parse(str(cell)[:60])


@lru_cache(maxsize=20_000)
def _parse(text: str) -> date | Numeric:
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        return _plausible(_EXCEL_EPOCH + timedelta(int(text[:5])), text)
    if found := _YEAR_FIRST.fullmatch(text):
        return _plausible(_real(*map(int, filter(None, found.groups()))), text)
    if found := _YEAR_LAST.fullmatch(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if len(found[4]) == 2:
            year += 1900 if year >= EARLIEST.year % 100 else 2000
        month_first, day_first = _real(year, first, second), _real(year, second, first)
        _plausible(month_first or day_first, text)
        return Numeric(text, month_first, day_first)
    return _plausible(_spelled(text), text)


def _spelled(text: str) -> date | None:
    """A date with its month in letters, such as "March 2, 2026" or "2-Mar-26"."""
    if not _MONTH.search(text) or _RANGE.search(text):
        return None
    # The parser fills in what is left out from a default, so two defaults show whether anything was.
    defaults = (datetime.min, datetime.min.replace(year=3, month=3, day=20))  # noqa: DTZ901
    try:
        days = {parser.parse(text, default=default, ignoretz=True).date() for default in defaults}
    except (ValueError, OverflowError):
        return None
    if len(days) > 1:
        raise ValueError(f'"{text}" is not a whole date: it needs a day, a month and a year.')
    return days.pop()


def _real(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _plausible(day: date | None, cell: object) -> date:
    if day is None:
        raise ValueError(f'"{cell}" is not a date. Write one date, as MM/DD/YYYY or YYYY-MM-DD.')
    if not EARLIEST <= day <= LATEST:
        raise ValueError(f'"{cell}" would be in the year {day.year}.')
    return day
