"""Tells whether a figure that no source states follows from figures that are given."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from itertools import combinations, permutations

from frontdesk.knowledge.citations.figures import CURRENCIES, Figure

_MOST_AMOUNTS = 8
_MOST_COUNTS = 4
"""With more to choose from, nearly any number could be made."""
_CENT = Decimal("0.01")
_SMALLER = {("hour", "minute"): 60, ("day", "hour"): 24, ("week", "day"): 7, ("year", "month"): 12}


def follows(figure: Figure, stated: Sequence[Figure], sourced: Sequence[Figure]) -> bool:
    """`stated` are the given figures that the person or the reply names. Only they can be quantities."""
    if figure.kind == "date":
        year, rest = figure.readings[0].split("-", 1)
        days = _dates([*stated, *sourced])
        return any(rest == f"{day.month}-{day.day}" and year in ("", str(day.year)) for day in days)
    value = _value(figure)
    return value is not None and any(
        abs(result - value) < _CENT for result in _results(figure.unit, stated, sourced)
    )


def _results(unit: str | None, stated: Sequence[Figure], sourced: Sequence[Figure]) -> Iterator[Decimal]:
    given, money = [*stated, *sourced], set(CURRENCIES.values())
    for (large, small), factor in _SMALLER.items():
        if unit == small:
            yield from (each * factor for each in _values(given, {large}))
        elif unit == large:
            yield from (each / factor for each in _values(given, {small}))
    # "135rb" is money although it names no currency.
    units = (
        {unit, *money} if unit is None else {unit} if _values(given, {unit}) or unit not in money else {None}
    )
    amounts, named = _values(given, units)[:_MOST_AMOUNTS], _values(stated, units)
    counts = _values(stated, {each.unit for each in stated} - money - {"percent"})[:_MOST_COUNTS]
    shares = [each / 100 for each in _values(given, {"percent"})[:2]]
    yield from (abs(a - b) for a, b in combinations(amounts, 2))
    yield from (amount / count for amount in amounts for count in counts)
    for total in _totals(amounts, counts, named):
        yield total
        yield from (each - total for each in named)
        yield from (total * part for share in shares for part in (share, 1 - share, 1 + share))


def _totals(amounts: list[Decimal], counts: list[Decimal], named: list[Decimal]) -> Iterator[Decimal]:
    """Up to three amounts, each taken once or by one of the quantities. Of three, one must be `named`."""
    for size in (1, 2, 3):
        for times in set(permutations([*counts, *[Decimal(1)] * size], size)):
            for chosen in combinations(amounts, size):
                if size < 3 or not set(chosen).isdisjoint(named):
                    yield sum((a * n for a, n in zip(chosen, times, strict=True)), Decimal())


def _dates(given: Sequence[Figure]) -> Iterator[date]:
    periods = [*_values(given, {"day"}), *(7 * each for each in _values(given, {"week"}))]
    for start in (each.readings[0].split("-") for each in given if each.kind == "date"):
        for days in periods[:_MOST_AMOUNTS]:
            with suppress(ValueError, OverflowError):  # A month with no day, or no real date.
                first = date(int(start[0] or _year(given)), int(start[1]), int(start[2]))
                yield from (first + timedelta(int(days)), first - timedelta(int(days)))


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
