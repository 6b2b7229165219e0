"""Deciding whether a passage answers a question, with no language model.

Search finds the closest passages, whether or not any is the answer. These are read again by an embedder and a
cross-encoder of our own choosing, so that one calibration holds whichever embedder the namespace uses.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from frontdesk.knowledge import embed
from frontdesk.knowledge.embed import CrossEncoder, EmbedderUnavailable, LocalEmbedder, Vectors
from frontdesk.knowledge.passage import Closest, Hit
from frontdesk.knowledge.words import split

_CANDIDATES = 5
_SURE = 0.85
"""High, because an unsure answer costs the person one tap, while a wrong one misleads them."""
_ON_TOPIC = 0.25
"""The least cosine at which a passage is worth offering, even if search did not find it relevant."""
_UNRELATED = 0.15
"""The usual cosine of another row in a FAQ. It stands in for the rivals that a tiny namespace lacks."""
_CROWDING = 0.8


class _Weights(NamedTuple):
    """A logistic regression, fitted on part of evals/faqs/tuning."""

    cosine: float
    logit: float
    rivals_cosine: float
    constant: float
    crowded_from: float
    """In a large set on one subject, many passages read like the answer. The odds fall by `_CROWDING` for each
    point by which the rivals' mean logit passes this."""


@dataclass(frozen=True)
class _Reader:
    embedder: LocalEmbedder
    cross_encoder: CrossEncoder
    weights: _Weights

    async def read(self, question: str, passages: Sequence[str]) -> tuple[Vectors, Vectors]:
        """For each passage: how sure it is to be the answer, from 0 to 1, and its cosine."""
        vectors = await self.embedder.embed([question, *passages])
        cosines, logits = (
            np.vecdot(vectors[1:], vectors[0]),
            await self.cross_encoder.score(question, passages),
        )
        rivals_cosine = (cosines.sum() - cosines + _UNRELATED * (_CANDIDATES - len(passages))) / (
            _CANDIDATES - 1
        )
        crowding = (logits - self.weights.crowded_from).sum() - (logits - self.weights.crowded_from)
        log_odds = (
            self.weights.cosine * cosines
            + self.weights.logit * logits
            + self.weights.rivals_cosine * rivals_cosine
            + self.weights.constant
            - _CROWDING * crowding.clip(0) / (_CANDIDATES - 1)
        )
        return 1 / (1 + np.exp(-log_odds)), cosines


class Confidence:
    def __init__(self) -> None:
        self._english = _Reader(
            LocalEmbedder(), CrossEncoder(embed.CROSS_ENCODER), _Weights(16.05, 0.14, -14.54, -2.18, -7)
        )
        self._multilingual = _Reader(
            LocalEmbedder(embed.MULTILINGUAL_MODEL),
            CrossEncoder(embed.MULTILINGUAL_CROSS_ENCODER),
            _Weights(11.15, 0.58, -10.56, -0.56, -2),
        )

    async def load(self, *, multilingual: bool) -> list[str]:
        """Download the models ahead of the first question. Returns their names, or raises `EmbedderUnavailable`."""
        readers = [self._english, self._multilingual] if multilingual else [self._english]
        for reader in readers:
            await reader.read("Hi", ["Hi"])
        return [model.name for reader in readers for model in (reader.embedder, reader.cross_encoder)]

    async def closest(self, question: str, hits: Sequence[Hit], language: str) -> Closest:
        """`hits` are a search's, best first. Without the models, only a heading's very words are sure."""
        hits, asked = hits[:_CANDIDATES], split(question)
        same = [hit for hit in hits if asked and asked in _questions_in(hit.passage.topic)]
        if len(same) == 1 or not hits:
            return Closest(tuple(same), sure=bool(same))
        english = {language, *(hit.passage.metadata.get("language") for hit in hits)} == {"en"}
        reader = self._english if english else self._multilingual
        try:
            async with asyncio.timeout(embed.MODEL_PATIENCE):
                scores, cosines = await reader.read(question, [hit.passage.indexed_text for hit in hits])
        except (EmbedderUnavailable, TimeoutError):
            return Closest(tuple(hit for hit in hits if hit.relevant), sure=False)
        near = (cosines >= _ON_TOPIC) | (scores >= _SURE)
        order = [at for at in np.argsort(-scores) if near[at] or hits[at].relevant]
        return Closest(tuple(hits[at] for at in order), bool(scores.max() >= _SURE), float(scores.max()))


def _questions_in(heading: str) -> list[list[str]]:
    """The words of a heading, and those of each question in it if it has several."""
    return [split(each) for each in (heading, *heading.split("?"))]
