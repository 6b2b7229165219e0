"""Totals per period, such as a day's spending. Safe to raise from several processes."""

from sqlalchemy import bindparam, select, text

from frontdesk.store.schema import counters
from frontdesk.store.transaction import Transaction

_ADD = text(
    "INSERT INTO counters (name, period, value) VALUES (:name, :period, :amount) "
    "ON CONFLICT (name, period) DO UPDATE SET value = counters.value + excluded.value RETURNING value"
)
_GET = select(counters.c.value).where(
    counters.c.name == bindparam("name"), counters.c.period == bindparam("period")
)


def add(tx: Transaction, name: str, period: str, amount: float) -> float:
    """Returns the new total."""
    return float(tx.run(_ADD, name=name, period=period, amount=amount).scalar_one())


def get(tx: Transaction, name: str, period: str) -> float:
    return tx.run(_GET, name=name, period=period).scalar() or 0
