"""Finding the hazards that a message tells of: by its meaning, and by an assistant's listed phrases."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from frontdesk.core.phrases import ends_of

if TYPE_CHECKING:
    from frontdesk.core.texts import Texts

_HARMLESS = "harmless.examples"
# How likely it must be that a part of a message tells of some hazard.
_SURE = 0.75
_POSSIBLE = 0.2
_ALSO_SURE = 0.8
"""A second hazard in one message has to be this likely by itself."""
_SHORTEST_PART = 3
_WINDOW = 10
"""In words. A long clause is also read in overlapping windows, since many people use no punctuation."""


class FoundHazards(NamedTuple):
    """Hazards by name, each with the language that it was told in."""

    sure: dict[str, str]
    possible: dict[str, str]
    """The likeliest one, if none is sure but the message may still tell of a hazard."""


class HazardCheck:
    def __init__(self, texts: "Texts", names: Iterable[str]) -> None:
        self._texts = texts
        self._names = tuple(names)
        # Hazards that are not watched for are learnt too, or they would be taken for the nearest one that is.
        taught = (
            key.removesuffix(".examples") for key in texts.labelled("hazard") if key.endswith(".examples")
        )
        keys = {name: f"hazard.{name}.examples" for name in taught}
        self._taught = [name for name in self._names if name in keys]
        if self._taught:
            keys[_HARMLESS] = _HARMLESS
            self._classifier = texts.classifier(keys, groups="word_groups", default=_HARMLESS)
            self._vocabularies = {
                language: Counter(
                    word
                    for key in keys.values()
                    for each in texts.examples(key, language)
                    for word in ends_of(each).split()
                )
                for language in texts.languages
            }
        # A message is checked on arrival, and often again in its turn.
        self.find = lru_cache(8)(self._find)

    def _find(self, text: str, language: str | None = None) -> FoundHazards:
        """`language` is the conversation's, which is kept unless the words point to another."""
        normalized = ends_of(text)
        languages = sorted(self._texts.languages, key=lambda each: each != language)
        unhidden = {
            name: self._texts.phrases(f"hazard.{name}.unless").removed_from(normalized)
            for name in self._names
        }
        listed = {
            name: told for name, rest in unhidden.items() if (told := self._listed_in(rest, name, languages))
        }
        guesses = sorted(self._guesses(unhidden), reverse=True)
        if not guesses:
            return FoundHazards(listed, {})
        # The words show which language they read, even if the conversation was in another.
        told = max(languages, key=lambda each: self._familiarity(normalized, each))
        chance, _, likeliest = guesses[0]
        if chance < _SURE:
            return FoundHazards(listed, {} if listed else {likeliest: told})
        sure = [likeliest, *(name for _, score, name in guesses if score >= _ALSO_SURE)]
        return FoundHazards(dict.fromkeys(sure, told) | listed, {})

    def _listed_in(self, normalized: str, name: str, languages: Iterable[str]) -> str | None:
        """The first language with a phrase for the hazard that the text holds and does not deny."""
        for language in languages:
            phrases = self._texts.phrases(f"hazard.{name}.phrases", language)
            if any(self._texts.negation.affirmed(phrases, normalized)):
                return language
        return None

    def _guesses(self, unhidden: dict[str, str]) -> Iterator[tuple[float, float, str]]:
        """For each part that may tell of a hazard: how likely any is, how likely the likeliest is, and its name."""
        for text in {unhidden[name] for name in self._taught}:
            for part in set(_parts(text)):
                scores = self._classifier.scores(part)
                chance = 1 - scores.pop(_HARMLESS)
                name = next(iter(scores))
                if chance >= _POSSIBLE and unhidden.get(name) == text:
                    yield chance, scores[name], name

    def _familiarity(self, normalized: str, language: str) -> float:
        return sum(math.log1p(self._vocabularies[language][word]) for word in normalized.split())


def _parts(normalized: str) -> Iterator[str]:
    """The message and its clauses, since the hazard may be in a few words of a long story."""
    yield normalized
    # The words of an address would outweigh a hazard that is told in the same breath, so numbers divide too.
    for clause in {*re.split(r"[,.]", normalized), *re.split(r"[,.]|\b\d\d+\b", normalized)}:
        said = clause.split()
        if len(said) >= _SHORTEST_PART:
            yield " ".join(said)
        if len(said) > _WINDOW + 2:
            last = len(said) - _WINDOW
            yield from (" ".join(said[at : at + _WINDOW]) for at in (*range(0, last, _WINDOW // 2), last))
