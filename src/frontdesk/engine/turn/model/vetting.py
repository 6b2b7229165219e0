"""The checks of a reply's sentences that need no model. They can reject a paraphrase, but never approve one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from frontdesk.core.phrases import normalize, words
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.model.guard import Guard
from frontdesk.engine.turn.sources.evidence import OWN, Evidence
from frontdesk.knowledge.citations import UNKNOWN, Sentence, is_quoted, split_sentences, unfounded_figures
from frontdesk.knowledge.citations.identifiers import without_identifiers

Outcome = Literal["no_fact", "supported", "doubted", "judged", "repaired", "unknown", "dropped"]


@dataclass(frozen=True)
class Vetted:
    sentence: Sentence
    outcome: Outcome
    reason: str = ""
    lacking: str = ""
    """For a dropped sentence: what the person is told that we have no information on."""

    @property
    def passed(self) -> bool:
        return self.outcome not in ("doubted", "dropped")


class Vetter:
    """Takes milliseconds a sentence, so call it in a thread. It remembers the sentences it has seen."""

    def __init__(self, turn: Turn, evidence: Evidence, guard: Guard) -> None:
        self._texts = turn.texts
        self._evidence = evidence
        self._guard = guard
        theirs = [each.text for each in (*turn.history[-10:], *turn.inputs) if each.role == "customer"]
        self.heard = "\n".join([*theirs, turn.person.name or ""])
        self._reply = ""
        self._seen: dict[Sentence, Vetted] = {}

    def vet(self, sentences: list[Sentence]) -> list[Vetted]:
        self._reply = "\n".join(without_identifiers(each.text) for each in sentences)
        for sentence in sentences:
            if sentence not in self._seen:
                self._seen[sentence] = self._vet(sentence)
        return [self._seen[each] for each in sentences]

    def fault(self, sentence: Sentence, others: Iterable[str] = ()) -> str | None:
        """What no verdict can excuse: an invention, a source that was not given, or a figure with no basis.

        A sentence that cites nothing may take its figures from the sources in `others`.
        """
        if inventions := self._guard.in_sentence(sentence):
            return inventions[0].reason
        ids = sentence.cites or tuple(others)
        if any(self._evidence.text(id) is None for id in ids):
            return "it cites a source that was not given"
        missing = self._unfounded(sentence.text, ids)
        return f"not in the source: {', '.join(missing)}" if missing else None

    def _unfounded(self, text: str, ids: Iterable[str]) -> list[str]:
        sources = [self._evidence.text(id) or "" for id in (*ids, OWN)]
        # The guard has found its links and phone numbers, and knows more of their formats.
        return unfounded_figures(without_identifiers(text), sources, self.heard, self._reply)

    def _with_forgotten_sources(self, sentence: Sentence) -> Sentence:
        """Adds the passage that has a figure which the cited ones lack. Never a record: it may be another case."""
        missing = self._unfounded(sentence.text, sentence.cites)
        for id, source in self._evidence.sources.items():
            if missing and source.kind != "record":
                rest = self._unfounded(sentence.text, cites := (*sentence.cites, id))
                if len(rest) < len(missing):
                    sentence, missing = replace(sentence, cites=cites), rest
        return sentence

    def _vet(self, sentence: Sentence) -> Vetted:
        bare = replace(sentence, cites=())
        if self._guard.in_sentence(sentence):
            return Vetted(sentence, "dropped", self.fault(sentence) or "")
        if self._states_no_fact(sentence.text) and not self.fault(bare):
            return Vetted(bare, "no_fact")
        if UNKNOWN in sentence.cites:
            return Vetted(bare, "doubted", "it says that something is unknown")
        ids = sentence.cites or (OWN,)
        if cites := tuple(id for id in ids if is_quoted(sentence.text, self._evidence.text(id) or "")):
            return Vetted(replace(sentence, cites=cites), "supported")
        return Vetted(
            self._with_forgotten_sources(sentence), "doubted", "it is not a whole sentence of its source"
        )

    def _states_no_fact(self, text: str) -> bool:
        if not is_question(text):
            return self._is_courtesy(text)
        # "It is free, shall I book it?" is a statement first.
        opening, *rest = re.split(r"[,;:—–]| - |(?<=.)¿", text)
        if not rest or text.startswith("¿") or self._texts.phrases("words.question").begin(text):
            return True
        return self._is_courtesy(" , ".join([opening, *rest[:-1]])) or self._asks(opening)

    def _asks(self, opening: str) -> bool:
        return self._texts.phrases("cited.asking").begin(opening)

    def _is_courtesy(self, text: str) -> bool:
        """Listed phrases, and the person's name."""
        rest = normalize(text)
        for key in ("cited.courtesy", "words.hello"):
            rest = self._texts.phrases(key).removed_from(rest)
        names = set(words(" ".join(re.findall(r"(?<=[ ,])[A-Z]\w+", text)))).intersection(words(self.heard))
        return all(word in names or not word.isalnum() for word in words(rest))


def is_question(text: str) -> bool:
    return text.rstrip('*_"”) ').endswith("?")


def finished_sentences(draft: str) -> list[Sentence]:
    """A last sentence that opens with a bracket may turn out to be the citation of the one before."""
    sentences = split_sentences(draft)
    return sentences[: -2 if sentences and sentences[-1].text.startswith("[") else -1]
