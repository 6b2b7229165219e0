"""Each assistant's daily totals (UTC), kept as things happen so that no chart has to read the messages."""

import time
from bisect import bisect_right
from collections.abc import Collection
from functools import lru_cache

from sqlalchemy import select

from frontdesk.core.clock import DAY
from frontdesk.store import counters
from frontdesk.store.schema import counters as table
from frontdesk.store.transaction import Transaction

REPLY_SECONDS = (2, 5, 15)
"""Replies are counted in bands that end here, and in one beyond."""


def day(at: float) -> str:
    return _date(at // DAY)


@lru_cache(2)
def _date(days: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(days * DAY))


def count(tx: Transaction, what: str, assistant: str) -> None:
    counters.tally(tx, f"{what}:{assistant}", day(tx.now), 1)


def count_reply(tx: Transaction, assistant: str, seconds: float) -> None:
    count(tx, f"replies_{bisect_right(REPLY_SECONDS, seconds)}", assistant)


def since(tx: Transaction, names: Collection[str], period: str) -> dict[tuple[str, str], float]:
    """By counter and period."""
    rows = tx.run(select(table).where(table.c.name.in_(names), table.c.period >= period))
    return {(row.name, row.period): row.value for row in rows}
