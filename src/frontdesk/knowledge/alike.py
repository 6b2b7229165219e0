"""Grouping questions that ask the same thing."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from frontdesk.knowledge.embed import Embedder, EmbedderUnavailable, Vectors
from frontdesk.knowledge.query import clean
from frontdesk.knowledge.words import split

_SAME_MEANING = 0.75
_PATIENCE = 3.0
"""Seconds for embedding. The wordings that are left over are embedded at the next look."""
_LONGEST = 300


class Alike:
    """Remembers the vectors of the questions that it last grouped, since a list changes little between looks."""

    def __init__(self) -> None:
        self._vectors: dict[str, Vectors] = {}

    async def groups(self, questions: Sequence[str], embedder: Embedder) -> list[list[int]]:
        """Places in `questions`, largest group first. Each begins with its commonest wording.

        Questions with the same words always go together, and those with the same meaning if `embedder` works.
        """
        by_words = defaultdict[str, list[int]](list)
        for place, question in enumerate(questions):
            by_words[" ".join(split(question)) or question].append(place)
        commonest = sorted(by_words.values(), key=len, reverse=True)
        texts = [clean(questions[places[0]])[:_LONGEST] for places in commonest]
        known = self._vectors = {text: self._vectors[text] for text in texts if text in self._vectors}
        new = [text for text in texts if text not in known]
        with suppress(EmbedderUnavailable, TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                for start in range(0, len(new), embedder.batch_size):
                    batch = new[start : start + embedder.batch_size]
                    known.update(zip(batch, await embedder.embed(batch), strict=True))
        groups = await asyncio.to_thread(_merged, commonest, [known.get(text) for text in texts])
        return sorted(groups, key=lambda group: (-len(group), min(group)))


def _merged(wordings: Sequence[list[int]], vectors: Sequence[Vectors | None]) -> list[list[int]]:
    """Each wording joins the group whose first wording is nearest, so that a group cannot drift."""
    groups: list[list[int]] = []
    firsts = np.zeros(
        (len(wordings), max((len(each) for each in vectors if each is not None), default=0)), np.float32
    )
    for places, vector in zip(wordings, vectors, strict=True):
        if vector is not None:
            cosines = np.vecdot(firsts[: len(groups) + 1], vector)
            if cosines.max() >= _SAME_MEANING:
                groups[cosines.argmax()] += places
                continue
            firsts[len(groups)] = vector
        groups.append(list(places))
    return groups
