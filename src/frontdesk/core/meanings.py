"""What a message means, clause by clause, as learnt from the example sentences in an assistant's texts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

from frontdesk.core.forms import Question
from frontdesk.core.phrases import words
from frontdesk.core.spans import Span, blanked, find_phrases
from frontdesk.core.texts import Texts

if TYPE_CHECKING:
    from frontdesk.core.assistant import Assistant
    from frontdesk.core.classifier import Classifier
    from frontdesk.core.turn import Turn

T = TypeVar("T")

SURE = 0.6
"""How likely a meaning must be before it is acted on."""
OTHER = "other"
ANSWER = "answer"
"""The label of a free-text question's examples, in place of a choice."""
MEANINGS = (
    *(
        "yes",
        "no",
        "skip",
        "finish",
        "review",
        "change",
        "remove",
        "menu",
        "person",
        "start",
        "order",
        "another",
    ),
    *("hello", "thanks", "goodbye", "aside", "question", "cannot", OTHER),
)

MOST_READ = 2000
"""Characters of a message that are read for their meaning. All of it is kept."""
_MOST_CLAUSES = 24
_BREAK = re.compile(
    r"""
      \n | [!?;…]+ | \s[-–—]+\s | (?=¿) | \s(?=\*\w[^*]*$)
    | (?<!\d),|,(?!\d)
    | (?<!\b\w)(?<!\b[dmsj]r)(?<!\bm[sr]s)(?<!\bms)(?<!\bst)(?<!\bsra)(?<!\brp) \.+ (?=\s|$)
    | (?<=\d)\.+(?=\s|$) | \.{2,}
    """,
    re.IGNORECASE | re.VERBOSE,
)
_GROUPS = "alike"
"""The table of words that stand in for each other in examples."""
_CONTEXT_WORDS = 5


@dataclass(frozen=True)
class Clause:
    start: int
    end: int
    text: str
    scores: Mapping[str, float]
    """By meaning, by `menu.FUNCTION`, and by `form.FIELD` for what reads like an answer. The likeliest first."""
    asks: bool
    """Whether it is worded as a question."""

    @property
    def meaning(self) -> str:
        """The likeliest, or "other" if none is sure."""
        return next((label for label, score in self.scores.items() if score >= SURE), OTHER)

    @property
    def topic(self) -> str | None:
        """The field that it surely reads like an answer to."""
        return self.meaning.removeprefix("form.") if self.meaning.startswith("form.") else None

    @property
    def tells(self) -> bool:
        """Whether it is content, and not a request, a courtesy or an aside."""
        return self.meaning == OTHER or self.topic is not None


def clauses(turn: "Turn", text: str) -> list[Clause]:
    """The parts of a text between punctuation marks and words such as "but", each with its meaning."""
    text = text[:MOST_READ]
    ends = {match.end() for match in _BREAK.finditer(text)}
    whole = blanked(text, find_phrases(turn, text, "words.same_clause"))
    ends |= {each.start for each in find_phrases(turn, whole, "words.new_clause")}
    found, start = [], 0
    for end in sorted({*ends, len(text)}):
        part = text[start:end]
        if any(map(str.isalnum, part)):
            said = part.strip().rstrip(",.;-–— ")
            first = start + part.index(said)
            scores = _scores(turn, said)
            asks = turn.texts.is_question(said) or (scores.get("question", 0) >= SURE and not said.istitle())
            found.append(Clause(first, first + len(said), said, scores, asks))
        start = end
        if len(found) == _MOST_CLAUSES:
            break
    return found


def _scores(turn: "Turn", clause: str) -> Mapping[str, float]:
    """A listed phrase is sure. The classifier decides everything else."""
    texts = turn.texts
    for name in turn.assistant.menu:
        if texts.mentions(clause, f"menu_words.{name}"):
            return {f"menu.{name}": 1}
    for meaning in ("menu", *MEANINGS):
        # "Ya" is yes in English, and "done" in Spanish.
        if texts.says(clause, f"words.{meaning}") and (
            meaning != "finish" or texts.phrases("words.finish", turn.language).occur_in(clause)
        ):
            return {meaning: 1}
    for meaning, key in (("start", "words.start"), ("person", "words.wants_person")):
        if texts.mentions(clause, key) and not texts.is_question(clause):
            return {meaning: 1}
    scores, said = _meanings(turn.assistant, texts).scores(clause), words(clause)
    for meaning in MEANINGS[:-1]:
        # Free text can be about anything. "Personal trainer" looks like "person", but has none of its words.
        if scores[meaning] > 0.1 and 2 * sum(each in _words_of(texts, meaning) for each in said) <= len(said):
            scores[OTHER] += scores.pop(meaning)
    return dict(sorted(scores.items(), key=lambda score: -score[1]))


@lru_cache(1024)
def _words_of(texts: Texts, meaning: str) -> frozenset[str]:
    lists = (f"examples.{meaning}", "words.function", "words.padding")
    return frozenset(words(" ".join(each for key in lists for each in texts.examples(key))))


def choice_scores(turn: "Turn", question: Question, text: str) -> dict[str, float]:
    """How likely `text` is to give each of a question's choices, or `ANSWER`. Empty if it has no examples."""
    classifier = _choices(turn.texts, question.key("examples"))
    scores = classifier.scores(text) if classifier else {}
    return {label: score for label, score in scores.items() if label != OTHER}


def meant(turn: "Turn", text: str, spans: Sequence[Span[T]]) -> list[Span[T]]:
    """Without the spans that the words around them turn down: "not Friday", or "281 555 0142 is dead"."""
    kept = []
    for span in spans:
        start = max((each.end for each in spans if each.end <= span.start), default=0)
        end = min((each.start for each in spans if each.start >= span.end), default=len(text))
        before = _BREAK.split(text[start : span.start])[-1].split()[-_CONTEXT_WORDS:]
        after = _BREAK.split(text[span.end : end])[0].split()[:_CONTEXT_WORDS]
        around = " ".join([*before, "X", *after])
        if not (before or after) or _stances(turn.texts).scores(around)["meant"] >= 0.5:
            kept.append(span)
    return kept


def agreement(turn: "Turn", text: str) -> str:
    """ "yes" or "no" if `text` surely gives that answer to a confirmation, and otherwise "other".

    A word that no example of that answer has could be a condition or a change, so it leaves the answer open.
    """
    first, _, rest = " ".join(words(text)).partition(
        " "
    )  # A first "ok" is the answer, and a later one padding.
    text = " ".join([first, *words(turn.texts.phrases("words.padding").removed_from(rest))])
    answer, score = max(_agreements(turn.texts).scores(text).items(), key=lambda each: each[1])
    known = words(" ".join(turn.texts.examples(f"consent_examples.{answer}")))
    return answer if score >= SURE and set(words(text)) <= set(known) else OTHER


def _agreements(texts: Texts) -> "Classifier":
    return texts.classifier({label: f"consent_examples.{label}" for label in ("yes", "no", OTHER)})


def learn(assistant: "Assistant", texts: Texts) -> None:
    """Train all that guided mode uses. Otherwise the first message to need a classifier waits for it."""
    _meanings(assistant, texts)
    for question in assistant.intake.form.questions().values() if assistant.intake else ():
        _stances(texts)
        _choices(texts, question.key("examples"))


@lru_cache(64)
def _meanings(assistant: "Assistant", texts: Texts) -> "Classifier":
    keys = {meaning: [f"examples.{meaning}"] for meaning in MEANINGS}
    entries = texts.labelled("menu_examples")
    keys |= {f"menu.{name}": [key] for name, key in entries.items() if name in assistant.menu}
    for question in assistant.intake.form.questions().values() if assistant.intake else ():
        if taught := [
            key for label, key in texts.labelled(question.key("examples")).items() if label != OTHER
        ]:
            keys[question.key()] = taught
    return texts.classifier(keys, groups=_GROUPS, default=OTHER)


@lru_cache(1024)
def _choices(texts: Texts, table: str) -> "Classifier | None":
    keys = {label: [key] for label, key in texts.labelled(table).items()}
    others = [*keys.pop(OTHER, ()), "examples.unrelated"]
    return texts.classifier({**keys, OTHER: others}, groups=_GROUPS, default=OTHER) if keys else None


def _stances(texts: Texts) -> "Classifier":
    return texts.classifier(
        {"meant": "span_examples.meant", "not": "span_examples.turned_down"}, default="meant"
    )
