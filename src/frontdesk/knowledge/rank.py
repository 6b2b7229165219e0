"""Scoring a namespace's passages for a query, by words and by meaning together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from frontdesk.knowledge.embed import DEFAULT_MODEL, MULTILINGUAL_MODEL, Vectors
from frontdesk.knowledge.index import Index, enclosing
from frontdesk.knowledge.postings import Integers, Scores, pairs, rarity
from frontdesk.knowledge.query import names, typed_sections
from frontdesk.knowledge.words import terms

Filters = Mapping[str, str | Sequence[str]]

_PAIR_WEIGHT = 0.4
_COVERAGE_WEIGHT = 0.25
_NEIGHBOUR_WEIGHT = 0.1
_TOPIC_WEIGHT = 0.7
_POOR_MATCH = 0.5


@dataclass(frozen=True)
class Query:
    text: str
    topic: str = ""
    """What a follow-up is about."""
    vectors: Vectors | None = None
    """Of the text, then of the topic if there is one."""
    model: str = DEFAULT_MODEL
    """The model that made the vectors."""


class Ranked(NamedTuple):
    row: int
    score: float
    evidence: float


def rank(index: Index, query: Query, limit: int, filters: Filters) -> list[Ranked]:
    allowed = _allowed(index, filters) if filters else None
    words, coverage = _by_words(index, query, allowed)
    scores = (1 - _COVERAGE_WEIGHT) * words + _COVERAGE_WEIGHT * coverage
    evidence = coverage
    if (meaning := _by_meaning(index, query)) is not None:
        trust = np.full_like(meaning, 2 / 3)
        if query.model == DEFAULT_MODEL and index.languages != ["en"]:
            # To an English model, any two texts in another language look somewhat alike.
            english = _allowed(index, {"language": "en"})
            meaning = np.where(english, meaning, ((meaning - 0.35) / 0.65).clip(0))
            trust = np.where(english, trust, trust / 2)
        if index.unembedded:
            # A passage whose vector is still to come is judged by its words alone.
            meaning = np.where(index.embedded, meaning, coverage)
        scores, evidence = (scores + meaning) / 2, trust * meaning + (1 - trust) * coverage
    scores = _with_neighbours(scores, index.sources)
    sections = typed_sections(query.text)
    if not sections:
        for name in names(query.text):
            evidence = np.where(_mentioning(index, name), evidence, evidence / 2)
    for named in filter(None, _direct_hits(index, sections)):
        scores /= 2
        scores[named] += 0.5
        evidence[named] = 1
    if allowed is not None:
        scores *= allowed
    return [
        Ranked(row, float(scores[row]), float(evidence[row])) for row in _best(scores, index.records, limit)
    ]


def _allowed(index: Index, filters: Filters) -> NDArray[np.bool_]:
    allowed = np.ones(len(index.ids), np.bool_)
    for name, values in filters.items():
        matching = np.zeros_like(allowed)
        for value in [values] if isinstance(values, str) else values:
            matching[index.tagged(name, value)] = True
        allowed &= matching
    return allowed


def _by_words(index: Index, query: Query, allowed: NDArray[np.bool_] | None) -> tuple[Scores, Scores]:
    """From 0 to 1: BM25, and the share of the query that each passage contains, rare words counting most."""
    size = len(index.ids)
    scores, coverage = np.zeros(size, np.float32), np.zeros(size, np.float32)
    asked = []
    for language in index.languages:
        parts = [(query.text, 1.0), (query.topic, _TOPIC_WEIGHT)][: 2 if query.topic else 1]
        found, total = np.zeros(size, np.float32), 0.0
        for text, weight in parts:
            keys = _keys(index, text, language)
            # Every word that the namespace lacks has the key -1, and each of them counts as missed.
            words = index.words.find(np.concatenate([np.unique(keys[keys >= 0]), keys[keys < 0]]))
            adjacent = index.pairs.find(np.unique(pairs(keys)))
            worth = (weight * rarity(words.holders.clip(1), size)).astype(np.float32)
            np.add.at(scores, words.rows, weight * words.weights)
            np.add.at(scores, adjacent.rows, weight * _PAIR_WEIGHT * adjacent.weights)
            np.add.at(found, words.rows, worth.repeat(words.holders))
            total += float(worth.sum())
        coverage += found / (total or 1)
        asked.append(total)
    if allowed is not None:
        scores *= allowed
    # Scaled by the best match, unless even that is poor: one stray word must not outweigh the meaning.
    return scores / max(float(scores.max()), _POOR_MATCH * min(asked), 1e-9), coverage


def _keys(index: Index, text: str, language: str) -> Integers:
    return np.array(
        [index.vocabulary.get(f"{language}:{term}", -1) for term in terms(text, language)], np.int64
    )


def _mentioning(index: Index, name: str) -> NDArray[np.bool_]:
    """A passage that lacks a name in the question ("Colorado", "H-4") is probably about something else."""
    mentions = np.zeros(len(index.ids), np.bool_)
    for language in index.languages:
        keys = _keys(index, name, language)
        if not len(keys):  # only a function word in capitals
            return ~np.zeros_like(mentions)
        mentions[(index.pairs.find(pairs(keys)[:1]) if len(keys) > 1 else index.words.find(keys)).rows] = True
    return mentions


def _by_meaning(index: Index, query: Query) -> Scores | None:
    if query.vectors is None or query.vectors.shape[1] != index.vectors.shape[1]:
        return None
    vector = query.vectors[0] + _TOPIC_WEIGHT * query.vectors[1:].sum(axis=0)
    # Not a matrix product, whose BLAS threads would keep other cores spinning long after it.
    cosines: Scores = np.vecdot(index.vectors, vector / max(np.linalg.norm(vector), np.float32(1e-9)))
    if query.model not in (DEFAULT_MODEL, MULTILINGUAL_MODEL):
        # Some models give even unrelated texts 0.6, so the furthest passage stands for "unrelated".
        furthest = cosines.min(where=index.embedded, initial=1)
        unrelated = np.float32(min(max(furthest, 0), 0.6))
        cosines = (cosines - unrelated) / (1 - unrelated)
    return cosines.clip(0, 1)


def _with_neighbours(scores: Scores, sources: NDArray[np.int32]) -> Scores:
    """Of two passages that match alike, prefer the one whose surroundings match too."""
    joined = sources[1:] == sources[:-1]
    beside = np.zeros_like(scores)
    beside[1:] = scores[:-1] * joined
    beside[:-1] = np.maximum(beside[:-1], scores[1:] * joined)
    scores += _NEIGHBOUR_WEIGHT * (beside * (scores > 0) - scores)
    return scores


def _direct_hits(index: Index, sections: list[str]) -> Iterator[list[int]]:
    """Groups that each go ahead of the last: commentary, the section, and the very paragraph."""
    for kind in ("explains", "section"):
        yield [row for section in sections for row in _named(index, kind, section)]
    yield [row for section in sections if "(" in section for row in index.tagged("section", section).tolist()]


def _named(index: Index, kind: str, section: str) -> list[int]:
    """The passages that make up a section, or else the nearest that holds it."""
    choices = [
        index.tagged(f"{kind} within", section),
        *(index.tagged(kind, outer) for outer in enclosing(section)),
    ]
    return next((rows.tolist() for rows in choices if len(rows)), [])


def _best(scores: Scores, records: NDArray[np.int32], limit: int) -> list[int]:
    """The best rows, with only one piece of any record."""
    wanted = 2 * limit
    while True:
        top = np.argpartition(-scores, wanted)[:wanted] if wanted < len(scores) else np.arange(len(scores))
        best: dict[int, int] = {}
        for row in top[np.lexsort((top, -scores[top]))].tolist():
            if scores[row] > 0:
                best.setdefault(int(records[row]), row)
        if len(best) >= limit or wanted >= np.count_nonzero(scores):
            return list(best.values())[:limit]
        wanted *= 4
