"""Reads a text into terms: stems, figures, and the words that negate, oblige or compare."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from frontdesk.knowledge.citations import figures
from frontdesk.knowledge.citations.figures import Figure
from frontdesk.knowledge.citations.sentences import split_sentences
from frontdesk.knowledge.citations.vocabulary import Vocabulary, fold, recognise

MOODS = frozenset({"NOT", "OPTIONAL", "MUST", "MAY", "SHOULD"})
"""These govern the rest of their clause."""

_CONTRACTIONS = {"can't": "cannot", "won't": "will not", "n't": " not", "u.s.": "US"}
_CONTRACTION = re.compile("|".join(map(re.escape, _CONTRACTIONS)) + r"|'(?:s|re|ll|ve|d|m)\b", re.IGNORECASE)
_LIST_LABEL = re.compile(r"^(?:\(\w{1,4}\)\s*)+")
_TOKEN = re.compile(r"[^\W\d]+|[,;:()]")


@dataclass(frozen=True, eq=False)
class Term:
    key: str
    """A stem, a figure's value, or an upper-case name from the vocabulary such as BEFORE."""
    written: str
    sentence: int
    clause: int
    moods: tuple[tuple[str, int], ...] = ()
    """The moods that govern it, each with a number that tells one occurrence from the next."""
    figure: Figure | None = None
    light: bool = False

    @property
    def is_name(self) -> bool:
        return self.written[0].isupper()


@dataclass(frozen=True)
class Reading:
    text: str
    vocabulary: Vocabulary
    familiar: float
    """The share of its words that are common words of its language."""
    terms: tuple[Term, ...]
    figures: tuple[Figure, ...]
    lead_ins: dict[int, int]
    """For each item of a list, the sentence that introduces the list; for an answer, its question."""
    questions: dict[int, bool]
    """The sentences that ask, and whether the answer to each has a negation."""


@lru_cache(maxsize=128)
def read(text: str, vocabulary: Vocabulary | None = None) -> Reading:
    text = _CONTRACTION.sub(lambda found: _CONTRACTIONS.get(found[0].lower(), ""), fold(text))
    recognised, familiar = recognise(text)
    vocabulary = vocabulary or recognised
    terms: list[Term] = []
    clause = 0
    questions: dict[int, bool] = {}
    lead_ins: dict[int, int] = {}
    lead_in: tuple[int, dict[str, int]] | None = None
    for number, sentence in enumerate(split_sentences(text)):
        body = _LIST_LABEL.sub("", sentence.text)
        moods: dict[str, int] = {}
        clause += 1
        if lead_in and (sentence.before or body != sentence.text):
            lead_ins[number], moods = lead_in[0], dict(lead_in[1])
        else:
            lead_in = None
        for key, written, figure in _tokens(figures.in_digits(body, vocabulary), vocabulary):
            if key in MOODS:
                if key != "NOT":
                    moods = {"NOT": moods["NOT"]} if "NOT" in moods else {}
                moods[key] = len(terms)
                if key in ("NOT", "OPTIONAL") and number - 1 in questions:
                    questions[number - 1] = True
            elif key == ",":
                moods = {}
                clause += written not in "()"
            else:
                light = written.lower() in vocabulary.light
                terms.append(Term(key, written, number, clause, tuple(moods.items()), figure, light))
                if key == "UNLESS":
                    moods = {}
        if body.endswith("?"):
            questions[number] = False
            lead_ins[number + 1] = number
        elif body.endswith(":"):
            lead_in = number, moods
    found = tuple(term.figure for term in terms if term.figure)
    return Reading(text, vocabulary, familiar, tuple(terms), found, lead_ins, questions)


def _tokens(sentence: str, vocabulary: Vocabulary) -> Iterator[tuple[str, str, Figure | None]]:
    """Each token's key, spelling and figure. The end of a clause has the key ","."""
    start, sentence = 0, sentence.removesuffix(":")
    for figure in figures.find(sentence, vocabulary):
        yield from _words(sentence[start : figure.start], vocabulary)
        yield figure.readings[0], figure.written, figure
        start = figure.end
    yield from _words(sentence[start:], vocabulary)


def _words(text: str, vocabulary: Vocabulary) -> Iterator[tuple[str, str, None]]:
    written = _TOKEN.findall(text.replace("%", " percent "))
    words = [word.lower() for word in written]
    stem, at = vocabulary.stemmer().stemWord, 0
    while at < len(words):
        word = words[at]
        size = next((n for n in (3, 2) if " ".join(words[at : at + n]) in vocabulary.same), 1)
        phrase = " ".join(words[at : at + size])
        if vocabulary.units.get(word) in figures.CURRENCIES.values():
            pass  # The amount before it has it as its unit, just as "$5" does.
        elif name := vocabulary.same.get(phrase) or vocabulary.units.get(word):
            yield name if name.isupper() else stem(name), " ".join(written[at : at + size]), None
        elif word in vocabulary.breaks or not word.isalpha():
            yield ",", word, None
        elif word not in vocabulary.plain and len(word) > 1:
            yield stem(word), written[at], None
        at += size
