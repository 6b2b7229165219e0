"""Counting days as DOL does: an event's own day is not counted, but a posting's first day is."""

from datetime import date, timedelta
from functools import cache, lru_cache

from dateutil.relativedelta import relativedelta

_WEEKEND = {5: "a Saturday", 6: "a Sunday"}


def after(day: date, days: int) -> date:
    """The day that is `days` after `day`, or before it if negative. It never moves off a weekend."""
    return day + timedelta(days)


@lru_cache(maxsize=4096)
def months_after(day: date, months: int) -> date:
    """Calendar months later, or the end of that month if it is shorter."""
    return day + relativedelta(months=months)


def sunday_by(day: date) -> date:
    """The last Sunday on or before `day`."""
    return after(day, -(day.isoweekday() % 7))


def written(day: date) -> str:
    """A date that no reader can take for another: "August 29, 2026"."""
    return f"{day:%B} {day.day}, {day.year}"


@cache
def _holidays(year: int) -> dict[date, str]:
    import holidays

    # The default category is the list in 5 U.S.C. 6103. "government" adds closures by executive order.
    return dict(holidays.country_holidays("US", years=year))


@cache
def day_off(day: date) -> str | None:
    """Why `day` is not a business day, such as "a Saturday" or "Labor Day"; None if it is one."""
    return _WEEKEND.get(day.weekday()) or _holidays(day.year).get(day)


@lru_cache(maxsize=4096)
def business_day(
    first: date, count: int, *, opened: tuple[date, ...] = (), closed: tuple[date, ...] = ()
) -> date:
    """The `count`th business day of a period that starts on `first`; if negative, of one that ends on it."""
    step = timedelta(1 if count > 0 else -1)
    day, left = first - step, abs(count)
    while left:
        day += step
        left -= day not in closed and (day in opened or not day_off(day))
    return day


def likely_wage_expiry(determined: date) -> date:
    """An estimate from the July-to-June wage year. It is in no regulation, and is never a deadline."""
    june_30 = date(determined.year, 6, 30)
    if date(determined.year, 4, 2) <= determined <= june_30:
        return after(determined, 90)
    return june_30 if determined < june_30 else june_30.replace(year=determined.year + 1)
