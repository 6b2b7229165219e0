"""Telling what a message means, from example sentences.

This is logistic regression on words, pairs of words and pieces of words. The pieces let it stand typing
slips. The pairs, and a mark on the words after a negator, tell "no water upstairs" from "water upstairs".
Groups of words that stand in for each other, if any are given, carry what is learnt to words that no example has.
"""

import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from frontdesk.core.phrases import ends_of, normalize, words

_PASSES = 6
_LEARNING_RATE = 5.0
_LEARNT = 0.98
"""An example whose label is this likely has nothing more to teach."""
_LEAST_HEAD_START = 20
"""The default label starts this many times as likely as any other, or as many times as it has examples."""
_NEGATED_WORDS = 3
_NEAR = 8
"""How many words apart two groups may be and still count as a pair."""
_TERM, _PIECE, _GROUP = range(3)
_WEIGHTS = np.array([1, 0.4, 1.5], np.float32)
"""By kind of feature. A word has many pieces, which would otherwise drown the word itself and its pairs."""

_Vector = tuple[NDArray[np.int32], NDArray[np.float32]]
"""The rows of a text's known features, and how much each counts."""


class _Word(NamedTuple):
    text: str
    pieces: list[int]
    groups: list[str]


class Classifier:
    def __init__(
        self,
        examples: Mapping[str, Sequence[str]],
        *,
        negators: Iterable[str] = (),
        groups: Mapping[str, Sequence[str]] | None = None,
        default: str | None = None,
    ) -> None:
        """Learn from the examples at once. The same examples always give the same classifier.

        Args:
            examples: Sentences for each label.
            negators: Words that deny the few that follow, such as "no".
            groups: Words that stand in for each other, by any name. A last `*` is the rest of a word.
            default: The label of a text that is like no example. Without one, such a text scores evenly.
        """
        if default is not None and default not in examples:
            raise ValueError(f"The default, {default!r}, is not one of the labels")
        self.labels = tuple(examples)
        self._negators = {word for each in negators if len(found := words(each)) == 1 for word in found}
        self._groups: dict[str, list[str]] = {}
        for name, members in (groups or {}).items():
            for member in members:
                self._groups.setdefault(normalize(member) + "*" * member.endswith("*"), []).append(f"#{name}")
        odds = [
            max(len(examples[label]), _LEAST_HEAD_START) if label == default else 1 for label in self.labels
        ]
        self._prior = np.log(odds, dtype=np.float32)

        study = cache(self._study)
        features = [self._features(text, study) for texts in examples.values() for text in texts]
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
        rows, values = self._vector(self._features(text, self._study))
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
        values *= _WEIGHTS[features & 3]
        return rows[known].astype(np.int32), values[known] / (np.sqrt(values @ values) or 1)

    def _features(self, text: str, study: Callable[[str], _Word]) -> NDArray[np.uint32]:
        """Hashes, which take far less memory than strings. The last two bits tell the kind of feature."""
        found: set[int] = set()
        for clause in re.split(r"[,.]", ends_of(text)):
            said = [study(word) for word in clause.split()]
            for word in said:
                found.update(word.pieces)
            found.update(_hashes(self._terms([word.text for word in said]), _TERM))
            if self._groups:
                found.update(_hashes(self._group_terms(said), _GROUP))
        return np.fromiter(found, np.uint32, len(found))

    def _study(self, word: str) -> _Word:
        padded = f" {word} "
        pieces = (padded[at : at + size] for size in (2, 3, 4) for at in range(len(padded) - size + 1))
        spellings = (word, *(f"{word[:end]}*" for end in range(min(len(word), 20), 0, -1)))
        groups = [group for each in spellings for group in self._groups.get(each, ())]
        return _Word(word, _hashes(pieces, _PIECE), groups)

    def _terms(self, said: Sequence[str]) -> Iterator[str]:
        yield from said
        yield from (f"{first} {second}" for first, second in pairwise(["^", *said, "$"] if said else []))
        yield from (f"{first} _ {third}" for first, third in zip(said, said[2:], strict=False))
        for at, word in enumerate(said, 1):
            if word in self._negators:
                yield from (f"-{denied}" for denied in said[at : at + _NEGATED_WORDS])

    def _group_terms(self, said: Sequence[_Word]) -> Iterator[str]:
        """Each group alone, denied, and paired with those near it: "mom fell" is unlike "fence fell"."""
        for at, word in enumerate(said):
            for group in word.groups:
                yield group
                if any(each.text in self._negators for each in said[max(at - _NEGATED_WORDS, 0) : at]):
                    yield f"-{group}"
                for later in said[at + 1 : at + 1 + _NEAR]:
                    yield from (f"{group} {other}" for other in later.groups)


def _hashes(features: Iterable[str], kind: int) -> list[int]:
    return [crc32(feature.encode(errors="replace")) & ~3 | kind for feature in features]
