"""The local check: a score for how much of a claim its source holds, and a verdict."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from frontdesk.knowledge.citations import arithmetic, figures
from frontdesk.knowledge.citations.doubts import Match, doubts
from frontdesk.knowledge.citations.figures import Figure
from frontdesk.knowledge.citations.reading import Reading, Term, read
from frontdesk.knowledge.citations.sentences import split_sentences
from frontdesk.knowledge.citations.vocabulary import fold

Verdict = Literal["supported", "unsupported", "uncertain"]

UNRELATED = 0.3
"""A claim that shares less with its source is about something else."""
MOST_TERMS = 100
_MOST_STEPS = 6
FAMILIAR = 0.12
"""A text with fewer common words may be in a language whose "not" would go unnoticed."""


@dataclass(frozen=True)
class Support:
    score: float
    """From 0 to 1."""
    verdict: Verdict
    reason: str = ""
    """Why it is not supported."""


def check(claim: str, source: str) -> Support:
    """Whether `source` supports `claim`. What cannot be settled from the wording is uncertain."""
    ours, theirs = _read(claim, source)
    if not ours.terms or not theirs.terms:
        return Support(0, "uncertain" if theirs.terms else "unsupported", "nothing to compare")
    missing = _missing(ours, theirs)
    if len(ours.terms) > MOST_TERMS:
        return Support(0, "unsupported" if missing else "uncertain", "too long to compare")
    match = Match(ours, theirs)
    score = _score(match, missing)
    if missing:
        return Support(score / 2, "unsupported", f"not in the source: {', '.join(missing)}")
    if ours.vocabulary is not theirs.vocabulary:
        return Support(score, "uncertain", "another language than the source's")
    if max(ours.familiar, theirs.familiar) < FAMILIAR:
        return Support(score, "uncertain", "a language that the local check does not read")
    if _share(match) < UNRELATED:
        return Support(score, "unsupported", "the source is about something else")
    if doubt := next(doubts(match), None):
        return Support(score * 0.9, "uncertain", doubt)
    return Support(score, "supported")


def missing_figures(claim: str, source: str) -> list[str]:
    """The numbers, dates, amounts, section references and links of `claim` that `source` lacks."""
    return _missing(*_read(claim, source))


def unfounded_figures(claim: str, sources: Sequence[str], heard: str, reply: str) -> list[str]:
    """The figures of `claim` that are in no source, are not the person's own, and cannot be worked out.

    `heard` is what the person wrote, and `reply` is the whole text that `claim` is a part of.
    """
    texts = [*sources, heard]
    if not (missing := _in_none(claim, texts)):
        return []
    invented = _in_none(reply, texts)
    theirs = _read(claim, heard)[1]
    stated = [each for each in read(reply).figures if all(each.written != it.written for it in invented)]
    stated += [*reversed(theirs.figures), *_implied(theirs), *_implied(read(reply))]
    sourced = [figure for each in sources for figure in _read(claim, each)[1].figures]
    # A result that has been verified can be used in the next sum.
    for figure in invented[:_MOST_STEPS]:
        if arithmetic.follows(figure, stated, sourced):
            stated = [figure, *stated]
    verified = {each.written for each in stated if each in invented}
    return [
        each.written
        for each in missing
        if each.written not in verified and not arithmetic.follows(each, stated, sourced)
    ]


def is_quoted(claim: str, source: str) -> bool:
    """Whether `claim` is a whole statement of `source`. A heading, a question or an item of a list is not one."""
    wanted, listed = _letters(claim), False
    for each in split_sentences(source):
        if each.text.endswith((".", "!")) and not listed and _letters(each.text) == wanted:
            return True
        listed = each.text.endswith((":", ";")) or (listed and bool(each.before or each.text.startswith("(")))
    return False


def is_due(warning: str, reply: str) -> bool:
    """Whether `reply` gives the figure that `warning` opens with, if any, and lacks some of the rest."""
    ours, theirs = _read(warning, reply)
    if not ours.figures:
        return warning not in reply
    said = [any(figures.same(other, each) for other in theirs.figures) for each in ours.figures]
    return said[0] and (len(said) == 1 or not all(said)) and warning not in reply


def _letters(sentence: str) -> list[str]:
    return re.findall(r"\w+|[^\w\s]", fold(sentence).lower().rstrip(".! "))


def _in_none(claim: str, texts: Sequence[str]) -> list[Figure]:
    """Each text is read by itself, since they may be in different languages."""
    readings = [_read(claim, text) for text in texts]
    missing = [_missing(*pair) for pair in readings]
    return [each for each in readings[0][0].figures if all(each.written in names for names in missing)]


def _read(claim: str, source: str) -> tuple[Reading, Reading]:
    ours, theirs = read(claim), read(source)
    if theirs.familiar < FAMILIAR <= ours.familiar:  # a table or a record
        return ours, read(source, ours.vocabulary)
    return (ours if ours.familiar else read(claim, theirs.vocabulary)), theirs


def _missing(ours: Reading, theirs: Reading) -> list[str]:
    distinct = {(each.readings, each.unit, each.written): each for each in theirs.figures}
    given = [*distinct.values(), *_implied(theirs)] if ours.figures else []
    return [figure.written for figure in ours.figures if not figures.is_among(figure, given, theirs.text)]


def _implied(reading: Reading) -> list[Figure]:
    """Numbers that a text states in words that are often no numbers: "a year", "one", "third", "noon"."""
    vocabulary, words = reading.vocabulary, reading.text.lower().replace("-", " ").split()
    found: list[tuple[int, str | None]] = []
    for word, following in pairwise([*words, ""]):
        unit = vocabulary.units.get(following.strip(".,;"))
        if word in vocabulary.ones and (unit or word in vocabulary.cardinals):
            found.append((1, unit))
        elif value := vocabulary.ordinals.get(bare := word.strip(".,;?!")) or vocabulary.implied.get(bare):
            found.append((value, None))
    return [Figure("number", (str(value),), "", 0, 0, unit) for value, unit in found]


def _share(match: Match) -> float:
    """The weighted share of the claim's terms that the source holds."""
    return sum(_weight(match.claim[i]) for i in match.pairs) / sum(map(_weight, match.claim))


def _score(match: Match, missing: list[str]) -> float:
    """Falls with each term that the source lacks, and a little with each that it has in another context.

    One unfounded detail spoils a claim however long it is, so length only partly makes up for it.
    """
    lost = 0.0
    for i, term in enumerate(match.claim):
        held = i in match.pairs or (term.figure and term.written not in missing)
        context = min(match.nearby(i, match.pairs[i]), 1) if i in match.pairs else 0
        lost += _weight(term) * (0.2 * (1 - context) if held else 1)
    return math.exp(-lost / 2 / math.sqrt(sum(map(_weight, match.claim))))


def _weight(term: Term) -> float:
    return 3 if term.figure else 0.3 if term.light else 2 if term.is_name else 1
