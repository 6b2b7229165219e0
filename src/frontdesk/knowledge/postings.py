"""BM25 over words and pairs of adjacent words, as arrays that can be mapped from disk."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Scores = NDArray[np.float32]

_LENGTH_PENALTY = 0.65


def pairs(words: Integers) -> Integers:
    return (words[:-1] << 32) | words[1:]


def _changes(values: NDArray[np.integer[Any]]) -> NDArray[np.bool_]:
    """Where a value differs from the one before it."""
    changes = np.ones(len(values), np.bool_)
    changes[1:] = values[1:] != values[:-1]
    return changes


def rarity(holders: Integers, passages: int) -> NDArray[np.float64]:
    return np.asarray(np.log1p((passages - holders + 0.5) / (holders + 0.5)))


class Matches(NamedTuple):
    rows: Integers
    weights: Scores
    holders: Integers
    """For each key, how many of the rows are its own."""


@dataclass(frozen=True)
class Postings:
    keys: Integers
    """Sorted. The passages that hold `keys[n]` are `rows[starts[n] : starts[n + 1]]`."""
    starts: Integers
    rows: NDArray[np.int32]
    weights: Scores

    @classmethod
    def build(
        cls, keys: Integers, rows: NDArray[np.int32], lengths: Integers, saturation: float
    ) -> "Postings":
        """`keys[n]` occurs in passage `rows[n]`; rows ascend."""
        order = np.argsort(keys, kind="stable")
        keys, rows = keys[order], rows[order]
        del order
        firsts = np.flatnonzero(_changes(keys) | _changes(rows))
        counts = np.diff(firsts, append=len(keys)).astype(np.float32)
        keys, rows = keys[firsts], rows[firsts]
        del firsts
        starts = np.append(np.flatnonzero(_changes(keys)), len(keys))
        holders = np.diff(starts)
        # A word that recurs where it occurs is a topic; one that never does is phrasing ("specific").
        occurrences = np.add.reduceat(counts, starts[:-1]) if len(keys) else counts
        importance = rarity(holders, len(lengths)) * np.sqrt((occurrences + 1) / (holders + 1))
        relative_lengths = lengths * len(lengths) / max(lengths.sum(), 1)
        damping = (saturation * (1 + _LENGTH_PENALTY * (relative_lengths - 1))).astype(np.float32)
        weights = counts / (counts + damping[rows]) * np.repeat(importance.astype(np.float32), holders)
        return cls(keys[starts[:-1]], starts, rows, weights)

    def find(self, keys: Integers) -> Matches:
        """Where each of `keys` occurs, one key after another."""
        # An absent key begins and ends at the same place.
        begins = self.starts[self.keys.searchsorted(keys, "left")]
        ends = self.starts[self.keys.searchsorted(keys, "right")]
        spans = [slice(0, 0), *map(slice, begins.tolist(), ends.tolist())]
        rows = np.concatenate([self.rows[span] for span in spans], dtype=np.int64)
        return Matches(rows, np.concatenate([self.weights[span] for span in spans]), ends - begins)
