"""The checks of a reply's sentences that need no model."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from frontdesk.core.phrases import normalize, words
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.sources.evidence import OWN, Evidence
from frontdesk.knowledge.citations import Sentence, check, missing_figures, split_sentences

NO_ANSWER = "[?]"
"""What the model writes for a point that its sources do not answer."""

Outcome = Literal["no_fact", "supported", "doubted", "judged", "repaired", "dropped"]


@dataclass(frozen=True)
class Vetted:
    sentence: Sentence
    outcome: Outcome
    reason: str = ""
    score: float | None = None

    @property
    def passed(self) -> bool:
        return self.outcome not in ("doubted", "dropped")


class Vetter:
    """Takes milliseconds a sentence, so call it in a thread. It remembers the sentences it has seen."""

    def __init__(self, turn: Turn, evidence: Evidence) -> None:
        self._texts = turn.texts
        self._evidence = evidence
        theirs = [each.text for each in (*turn.history[-10:], *turn.inputs) if each.role == "customer"]
        self._heard = "\n".join([*theirs, turn.person.name or ""])
        self._seen: dict[Sentence, Vetted] = {}

    def vet(self, reply: str, *, unfinished: bool = False) -> list[Vetted]:
        sentences, vetted = split_sentences(reply.replace(NO_ANSWER, "")), []
        if (
            unfinished
        ):  # A last sentence that opens with a bracket may turn out to be the one before's citation.
            sentences = sentences[: -2 if sentences and sentences[-1].text.startswith("[") else -1]
        for sentence in sentences:
            if sentence not in self._seen:
                self._seen[sentence] = self._vet(sentence)
            vetted.append(self._seen[sentence])
        for at, each in enumerate(vetted[:-1]):
            if self._agrees(each.sentence, vetted[at + 1]):
                vetted[at] = Vetted(replace(each.sentence, cites=()), "no_fact")
        return vetted

    def fault(self, sentence: Sentence) -> str | None:
        """What no verdict can excuse: a source that was not given, or a figure that is not in it."""
        texts = [self._evidence.text(id) for id in sentence.cites]
        if None in texts:
            return "it cites a source that was not given"
        # A sentence that states no fact may still repeat what the person said.
        given = (
            "\n".join(filter(None, texts)) if sentence.cites else f"{self._evidence.text(OWN)}\n{self._heard}"
        )
        missing = missing_figures(sentence.text, given)
        return f"not in the source: {', '.join(missing)}" if missing else None

    def _vet(self, sentence: Sentence) -> Vetted:
        bare = replace(sentence, cites=())
        if self._states_no_fact(sentence.text) and not self.fault(bare):
            return Vetted(bare, "no_fact")
        if fault := sentence.cites and self.fault(sentence):
            return Vetted(sentence, "doubted", fault)
        texts = {id: self._evidence.text(id) or "" for id in sentence.cites or (OWN,)}
        supports = {id: check(sentence.text, text) for id, text in texts.items()}
        if cites := tuple(id for id, support in supports.items() if support.verdict == "supported"):
            return Vetted(replace(sentence, cites=cites), "supported", score=supports[cites[0]].score)
        if not sentence.cites:
            return Vetted(sentence, "doubted", "it cites no source")
        together = check(sentence.text, "\n".join(texts.values()))
        outcome: Outcome = "supported" if together.verdict == "supported" else "doubted"
        return Vetted(sentence, outcome, together.reason, together.score)

    def _states_no_fact(self, text: str) -> bool:
        if not text.rstrip('*_"”) ').endswith("?"):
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
        names = set(words(" ".join(re.findall(r"(?<=[ ,])[A-Z]\w+", text)))).intersection(words(self._heard))
        return all(word in names or not word.isalnum() for word in words(rest))

    def _agrees(self, sentence: Sentence, following: Vetted) -> bool:
        """A bare "Yes." or "No." stands if the next sentence is supported and points the same way."""
        negated = self._texts.contains(following.sentence.text, "words.negator")
        says = self._texts.says(sentence.text, "words.no" if negated else "words.yes")
        return says and following.outcome == "supported"
