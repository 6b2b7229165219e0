"""Tells whether a figure that no source states follows from figures that are given."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import combinations, permutations, product
from typing import Any

from dateutil.relativedelta import relativedelta

from frontdesk.knowledge.citations.figures import CURRENCIES, Figure

_MOST_AMOUNTS = 8
_MOST_COUNTS = 5
"""With more to choose from, nearly any number could be made."""
_CENT = Decimal("0.01")
_SMALLER = {
    ("hour", "minute"): 60,
    ("day", "hour"): 24,
    ("week", "day"): 7,
    ("year", "month"): 12,
    ("usd", "cent"): 100,
}


def follows(figure: Figure, stated: Sequence[Figure], sourced: Sequence[Figure]) -> bool:
    """`stated` are the given figures that the person or the reply names. Only they can be quantities."""
    if figure.kind == "date":
        year, rest = figure.readings[0].split("-", 1)
        days = _dates([*stated, *sourced])
        return any(rest == f"{day.month}-{day.day}" and year in ("", str(day.year)) for day in days)
    if figure.unit == "time":
        return any(_minutes(each) in _times([*stated, *sourced]) for each in figure.readings)
    value = _value(figure)
    return value is not None and any(
        abs(result - value) < _CENT for result in _results(figure.unit, stated, sourced)
    )


def _results(unit: str | None, stated: Sequence[Figure], sourced: Sequence[Figure]) -> Iterator[Decimal]:
    given, money = [*stated, *sourced], set(CURRENCIES.values())
    # "135rb" is money although it names no currency.
    units: set[str | None] = (
        {unit, *money} if unit is None else {unit} if _values(given, {unit}) or unit not in money else {None}
    )
    amounts = [*_values(given, units), *_converted(given, unit)][:_MOST_AMOUNTS]
    named = _values(stated, units)[:_MOST_AMOUNTS]
    yield from (
        sum(each, Decimal()) for size in range(4, len(named) + 1) for each in combinations(named, size)
    )
    counts = _counts(stated, {each.unit for each in stated} - money - {"percent"})
    yield from _spans(unit, given)
    shares = [each / 100 for each in _values(given, {"percent"})[:2]]
    yield from (abs(a - b) for a, b in combinations(amounts, 2))
    yield from (amount / count for amount in amounts for count in counts)
    for total in _totals(amounts, counts, named):
        yield total
        yield from (each - total for each in named)
        yield from (total * part for share in shares for part in (share, 1 - share, 1 + share))


def _converted(figures: Sequence[Figure], unit: str | None) -> Iterator[Decimal]:
    for (large, small), factor in _SMALLER.items():
        if unit == small:
            yield from (each * factor for each in _values(figures, {large}))
        elif unit == large:
            yield from (each / factor for each in _values(figures, {small}))


def _counts(stated: Sequence[Figure], units: set[str | None]) -> list[Decimal]:
    """A year is also twelve of what is priced by the month, and 90 minutes are one and a half hours."""
    others = [each for unit in ("hour", "day", "week", "month") for each in _converted(stated, unit)]
    return [each for each in dict.fromkeys([*_values(stated, units), *others]) if each != 1][:_MOST_COUNTS]


def _totals(amounts: list[Decimal], counts: list[Decimal], named: list[Decimal]) -> Iterator[Decimal]:
    """Up to three amounts, each taken once or by one of the quantities. Of three, one must be `named`."""
    for size in (1, 2, 3):
        for times in set(permutations([*counts, *[Decimal(1)] * size], size)):
            for chosen in combinations(amounts, size):
                if size < 3 or not set(chosen).isdisjoint(named):
                    yield sum((a * n for a, n in zip(chosen, times, strict=True)), Decimal())


def _spans(unit: str | None, given: Sequence[Figure]) -> Iterator[Decimal]:
    """How long it is from one given day, or time of day, to another."""
    if unit == "day":
        yield from (Decimal(abs((a - b).days)) for a, b in combinations(_days(given), 2))
    elif unit in ("hour", "minute"):
        size = 60 if unit == "hour" else 1
        yield from (Decimal(abs(a - b)) / size for a, b in combinations(_clock(given), 2))


def _times(given: Sequence[Figure]) -> set[int]:
    periods = [*_values(given, {"minute"}), *(60 * each for each in _values(given, {"hour"}))]
    return {
        (at + sign * int(each)) % (24 * 60) for at in _clock(given) for each in periods for sign in (1, -1)
    }


def _clock(given: Sequence[Figure]) -> list[int]:
    return [_minutes(each.readings[0]) for each in given if each.unit == "time"][:_MOST_AMOUNTS]


def _minutes(reading: str) -> int:
    """Since midnight. Half past five in the evening is read as 17.3."""
    hours, minutes = divmod(int(Decimal(reading) * 100), 100)
    return hours * 60 + minutes


def _dates(given: Sequence[Figure]) -> Iterator[date]:
    for first, unit in product(_days(given), ("day", "week", "month", "year")):
        for count in _values(given, {unit})[:_MOST_AMOUNTS]:
            period: dict[str, Any] = {f"{unit}s": int(count)}
            with suppress(ValueError, OverflowError):  # Beyond the calendar.
                yield from (first + relativedelta(**period), first - relativedelta(**period))


def _days(given: Sequence[Figure]) -> list[date]:
    days = []
    for year, month, day in (each.readings[0].split("-") for each in given if each.kind == "date"):
        with suppress(ValueError):  # A month with no day, or no real date.
            days.append(date(int(year or _year(given)), int(month), int(day)))
    return list(dict.fromkeys(days))[:_MOST_AMOUNTS]


def _year(given: Sequence[Figure]) -> str:
    """For a date that was written without one."""
    years = (each.readings[0].partition("-")[0] for each in given if each.kind == "date")
    return next(filter(None, years), "")


def _values(figures: Sequence[Figure], units: set[str | None]) -> list[Decimal]:
    return list(dict.fromkeys(filter(None, (_value(each) for each in figures if each.unit in units))))


def _value(figure: Figure) -> Decimal | None:
    is_amount = figure.kind == "number" and figure.unit != "time"
    return (
        Decimal(figure.readings[0])
        if is_amount and re.fullmatch(r"\d+(\.\d+)?", figure.readings[0])
        else None
    )
