"""Totals per period, such as a day's spending. Safe to raise from several processes."""

import time

from sqlalchemy import bindparam, select, text

from frontdesk.store.prepared import Prepared
from frontdesk.store.schema import counters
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


def minute(at: float) -> str:
    """As a period. Counters by the minute are pruned once their day is over."""
    return time.strftime("%Y-%m-%dT%H:%M", time.gmtime(at))


def add(tx: Transaction, name: str, period: str, amount: float) -> None:
    _ADD.run(tx, name=name, period=period, amount=amount)


def tally(tx: Transaction, name: str, period: str, amount: float) -> None:
    """Add at the commit: once for a whole group of operations, and with the busy row locked only briefly."""
    tx.tallies[name, period] = tx.tallies.get((name, period), 0) + amount


def add_tallies(tx: Transaction) -> None:
    for (name, period), amount in sorted(tx.tallies.items()):  # In one order, or two could deadlock.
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
