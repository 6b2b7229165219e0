"""Pairs of records that may be one. They are shown to staff, and never merged."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from frontdesk.core.records import Record, index_value
from frontdesk.core.views import Duplicates
from frontdesk.store import browsing, facts
from frontdesk.store.browsing import Selection
from frontdesk.store.transaction import Transaction
from frontdesk.web.console.visit import Listing, Paging

Pair = tuple[Record, Record]


def of(
    tx: Transaction, within: Selection[Any], rule: Duplicates | None, some: Sequence[Record]
) -> dict[str, list[Record]]:
    """For each record's id, the others that may be the same."""
    if rule is None:
        return {}
    keys = {record.id: record.index_keys(rule.index) for record in some}
    groups = browsing.groups(tx, within, rule.index, set().union(*keys.values()), rule.most_alike)

    def alike(record: Record) -> list[Record]:
        shared = ((key, other) for key in sorted(keys[record.id]) for other in groups.get(key, ()))
        found = {
            other.id: other
            for key, other in shared
            if other.id != record.id and _test(rule, record, other, key)
        }
        distinct = _distinct_from(tx, record) if found else []
        return [other for other in found.values() if other.id not in distinct]

    return {record.id: alike(record) for record in some}


def page(
    tx: Transaction, within: Selection[Any], rule: Duplicates, paging: Paging
) -> tuple[list[Pair], Listing[str]]:
    """A page of shared keys, and the pairs under them."""
    keys = paging.of(browsing.shared_keys(tx, within, rule.index, paging.limit, paging.offset))
    groups = browsing.groups(tx, within, rule.index, keys.rows, rule.most_alike)
    pairs = {
        (one.id, other.id): (one, other)
        for key in groups
        for one, other in _pairs(tx, rule, key, groups[key])
    }
    return list(pairs.values()), keys


def dismiss(tx: Transaction, one: Record, other: Record) -> None:
    """Staff have found that these two are not the same."""
    for record, distinct in ((one, other), (other, one)):
        facts.put(tx, f"distinct:{record.id}", sorted({*_distinct_from(tx, record), distinct.id}))


def _test(rule: Duplicates, one: Record, other: Record, key: str) -> bool:
    return rule.test(one, other, index_value(type(one), rule.index, key))


def _distinct_from(tx: Transaction, record: Record) -> list[str]:
    return facts.get(tx, f"distinct:{record.id}") or []


def _pairs(tx: Transaction, rule: Duplicates, key: str, group: Sequence[Record]) -> Iterator[Pair]:
    """Each record beside the oldest that it may repeat."""
    paired = set()
    for one, other in combinations(sorted(group, key=lambda each: (each.created_at, each.id)), 2):
        if (
            other.id not in paired
            and _test(rule, one, other, key)
            and one.id not in _distinct_from(tx, other)
        ):
            paired.add(other.id)
            yield one, other
