"""Totals per period (UTC), such as a day's spending, so that no chart has to read the messages.

They are safe to raise from several processes.
"""

import time
from bisect import bisect_right
from collections.abc import Collection
from functools import lru_cache

from sqlalchemy import bindparam, select, text

from frontdesk.core.clock import DAY
from frontdesk.store.prepared import Prepared
from frontdesk.store.schema import counters
from frontdesk.store.schema import counters as table
from frontdesk.store.transaction import Transaction

_UPSERT = (
    "INSERT INTO counters (name, period, value) VALUES (:name, :period, :amount) "
    "ON CONFLICT (name, period) DO UPDATE SET value = counters.value + excluded.value"
)
_ADD = Prepared(text(_UPSERT))
_ADD_AND_GET = Prepared(text(f"{_UPSERT} RETURNING value"))
_GET = Prepared(
    select(counters.c.value).where(
        counters.c.name == bindparam("name"), counters.c.period == bindparam("period")
    )
)

REPLY_SECONDS = (2, 5, 15)
"""Replies are counted in bands that end here, and in one beyond."""


def minute(at: float) -> str:
    """The period of a time's minute. Counters by the minute are pruned once their day is over."""
    return time.strftime("%Y-%m-%dT%H:%M", time.gmtime(at))


def add(tx: Transaction, name: str, period: str, amount: float) -> None:
    _ADD.run(tx, name=name, period=period, amount=amount)


def tally(tx: Transaction, name: str, period: str, amount: float) -> None:
    """Add at the commit: once for a whole group of operations, and with the busy row locked only briefly."""
    tx.tallies[name, period] = tx.tallies.get((name, period), 0) + amount


def add_tallies(tx: Transaction) -> None:
    for (name, period), amount in sorted(tx.tallies.items()):  # Sorted, so that two writers cannot deadlock.
        add(tx, name, period, amount)


def add_and_get(tx: Transaction, name: str, period: str, amount: float) -> float:
    return float(_ADD_AND_GET.value(tx, name=name, period=period, amount=amount))


def get(tx: Transaction, name: str, period: str) -> float:
    return _GET.value(tx, name=name, period=period) or 0


def get_tallied(tx: Transaction, name: str, period: str) -> float:
    """For a counter that only `tally` raises. It is read once for a whole group of operations."""
    if (value := tx.counted.get((name, period))) is None:
        value = tx.counted[name, period] = get(tx, name, period)
    return value + tx.tallies.get((name, period), 0)


def day(at: float) -> str:
    return _date(at // DAY)


@lru_cache(2)
def _date(days: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(days * DAY))


def count_today(tx: Transaction, what: str, assistant: str) -> None:
    tally(tx, f"{what}:{assistant}", day(tx.now), 1)


def count_reply(tx: Transaction, assistant: str, seconds: float) -> None:
    count_today(tx, f"replies_{bisect_right(REPLY_SECONDS, seconds)}", assistant)


def since(tx: Transaction, names: Collection[str], period: str) -> dict[tuple[str, str], float]:
    """The values of these counters from a period on, by name and period."""
    rows = tx.run(select(table).where(table.c.name.in_(names), table.c.period >= period))
    return {(row.name, row.period): row.value for row in rows}
