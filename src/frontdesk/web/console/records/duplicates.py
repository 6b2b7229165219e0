"""Pairs of records that may be one. They are shown to staff, and never merged."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from frontdesk.core.records import Record
from frontdesk.core.views import Duplicates
from frontdesk.store import browsing
from frontdesk.store.browsing import Selection
from frontdesk.store.transaction import Transaction
from frontdesk.web.console.paging import Listing, Paging

Pair = tuple[Record, Record]


def of(
    tx: Transaction, within: Selection[Any], rule: Duplicates | None, some: Sequence[Record]
) -> dict[str, list[Record]]:
    """For each record's id, the others that may be the same."""
    if rule is None:
        return {}
    keys = {record.id: record.index_keys(rule.index) for record in some}
    groups = browsing.groups(tx, within, rule.index, set().union(*keys.values()), rule.most_alike)

    def alike(record: Record) -> dict[str, Record]:
        shared = ((key, other) for key in sorted(keys[record.id]) for other in groups.get(key, ()))
        return {
            other.id: other
            for key, other in shared
            if other.id != record.id and rule.test(record, other, key)
        }

    return {record.id: list(alike(record).values()) for record in some}


def page(
    tx: Transaction, within: Selection[Any], rule: Duplicates, paging: Paging
) -> tuple[list[Pair], Listing[str]]:
    """A page of shared keys, and the pairs under them."""
    keys = paging.of(browsing.shared_keys(tx, within, rule.index, paging.limit, paging.offset))
    groups = browsing.groups(tx, within, rule.index, keys.rows, rule.most_alike)
    pairs = {
        (one.id, other.id): (one, other) for key in groups for one, other in _pairs(rule, key, groups[key])
    }
    return list(pairs.values()), keys


def _pairs(rule: Duplicates, key: str, group: Sequence[Record]) -> Iterator[Pair]:
    """Each record beside the oldest that it may repeat."""
    paired = set()
    for one, other in combinations(sorted(group, key=lambda each: (each.created_at, each.id)), 2):
        if other.id not in paired and rule.test(one, other, key):
            paired.add(other.id)
            yield one, other
