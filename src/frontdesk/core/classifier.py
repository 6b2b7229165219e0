"""Telling what a message means, from example sentences.

This is logistic regression on words, pairs of words and pieces of words. The pieces let it stand typing
slips. The pairs, and a mark on the words after a negator, tell "no water upstairs" from "water upstairs".
"""

import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from frontdesk.core.phrases import ends_of, words

_PASSES = 6
_LEARNING_RATE = 5.0
_LEARNT = 0.98
"""An example whose label is this likely has nothing more to teach."""
_HEAD_START = 3.0
"""In log-odds: the default label starts twenty times as likely as any other."""
_NEGATED_WORDS = 3
_PIECE_WEIGHT = 0.4
"""A word has many pieces, which would otherwise drown the word itself and its pairs."""

_Vector = tuple[NDArray[np.intp], NDArray[np.float32]]
"""The rows of a text's known features, and how much each counts."""


class Classifier:
    def __init__(
        self,
        examples: Mapping[str, Sequence[str]],
        *,
        negators: Iterable[str] = (),
        default: str | None = None,
    ) -> None:
        """Learn from the examples at once. The same examples always give the same classifier.

        Args:
            examples: Sentences for each label.
            negators: Words that deny the few that follow, such as "no".
            default: The label of a text that is like no example. Without one, such a text scores evenly.
        """
        if default is not None and default not in examples:
            raise ValueError(f"The default, {default!r}, is not one of the labels")
        self.labels = tuple(examples)
        self._negators = {word for each in negators if len(found := words(each)) == 1 for word in found}
        self._prior = np.array([_HEAD_START * (label == default) for label in self.labels], np.float32)

        pieces = cache(_pieces)
        features = [self._features(text, pieces) for texts in examples.values() for text in texts]
        self._known, counts = np.unique(
            np.concatenate([np.zeros(1, np.uint32), *features]), return_counts=True
        )
        # Rare features count for more. The last entry is for those that no example has.
        self._rarity = (np.log((1 + len(features)) / np.append(counts, 1)) + 1).astype(np.float32)
        self._weights = np.zeros((len(self._known), len(self.labels)), np.float32)
        answers = [column for column, texts in enumerate(examples.values()) for _ in texts]
        self._train(list(zip(map(self._vector, features), answers, strict=True)))

    def scores(self, text: str) -> dict[str, float]:
        """The probability of each label, the likeliest first. They add up to 1."""
        if not self.labels:
            return {}
        rows, values = self._vector(self._features(text, _pieces))
        scores = zip(self.labels, self._probabilities(self._weights[rows], values).tolist(), strict=True)
        return dict(sorted(scores, key=lambda score: -score[1]))

    def _train(self, examples: list[tuple[_Vector, int]]) -> None:
        """Stochastic gradient descent. The steps shrink, so that the order of the examples matters little."""
        order = random.Random(0)
        for done in range(_PASSES):
            rate = _LEARNING_RATE * (1 - done / _PASSES)
            order.shuffle(examples)
            for (rows, values), answer in examples:
                weights = self._weights.take(rows, axis=0)
                errors = self._probabilities(weights, values)
                if errors[answer] < _LEARNT:
                    errors[answer] -= 1
                    self._weights[rows] = weights - values[:, None] * (rate * errors)

    def _probabilities(
        self, weights: NDArray[np.float32], values: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        log_odds = values @ weights + self._prior
        odds: NDArray[np.float32] = np.exp(log_odds - log_odds.max())
        odds /= odds.sum()
        return odds

    def _vector(self, features: NDArray[np.uint32]) -> _Vector:
        """Unknown features take their share of its length, so a text that is mostly new scores low."""
        rows = self._known.searchsorted(features)
        known = self._known.take(rows, mode="clip") == features
        values = self._rarity[np.where(known, rows, -1)]
        values[features & 1 == 1] *= _PIECE_WEIGHT
        return rows[known], values[known] / (np.sqrt(values @ values) or 1)

    def _features(self, text: str, pieces: Callable[[str], list[int]]) -> NDArray[np.uint32]:
        """Hashes, which take far less memory than strings. Those of pieces are odd, and the rest even."""
        found: set[int] = set()
        for clause in re.split(r"[,.]", ends_of(text)):
            said = clause.split()
            for word in said:
                found.update(pieces(word))
            found.update(crc32(term.encode()) & ~1 for term in self._terms(said))
        return np.fromiter(found, np.uint32, len(found))

    def _terms(self, said: Sequence[str]) -> Iterator[str]:
        yield from said
        yield from (f"{first} {second}" for first, second in pairwise(["^", *said, "$"] if said else []))
        yield from (f"{first} _ {third}" for first, third in zip(said, said[2:], strict=False))
        for at, word in enumerate(said, 1):
            if word in self._negators:
                yield from (f"-{denied}" for denied in said[at : at + _NEGATED_WORDS])


def _pieces(word: str) -> list[int]:
    padded = f" {word} "
    return [
        crc32(padded[at : at + size].encode()) | 1
        for size in (2, 3, 4)
        for at in range(len(padded) - size + 1)
    ]
