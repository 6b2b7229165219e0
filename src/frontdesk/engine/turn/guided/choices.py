"""Which of a question's choices some clauses give: by its examples, by the choices' names, or by a yes or no."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from jellyfish import jaro_winkler_similarity

from frontdesk.core.forms import Question
from frontdesk.core.meanings import SURE, Clause, choice_scores, meant
from frontdesk.core.phrases import Phrases, normalize, words
from frontdesk.core.spans import Span
from frontdesk.core.texts import humanize
from frontdesk.core.turn import Turn

SURE_UNASKED = 0.8
"""How likely an answer must be when nobody asked for it."""
_WORTH_OFFERING = 0.1
_A_RIVAL = 0.3
_SPELT_ALIKE = 0.91
_STEM = 5
_LONGEST_LIST = 14
"""In words: a longer clause is not searched for two answers that run together."""


@dataclass(frozen=True)
class Reading:
    """The values that were found, the likeliest first. Unless it is sure, they are only offered."""

    values: Sequence[Any] = ()
    sure: bool = False
    clauses: Sequence[Clause] = ()
    """Those that gave it."""
    held: str | None = None
    """Free text that is the answer only if the person says so."""


def yes_or_no(turn: Turn, question: Question, said: Sequence[Clause]) -> Reading:
    """The first plain yes or no, unless what the question's own examples say is against it."""
    if any(turn.texts.contains(each.text, "words.undecided") for each in said):
        return Reading()
    taught = chosen(turn, question, said, asked=True)
    plain = next((answer for each in said if (answer := _plain_yes_or_no(turn, each)) is not None), None)
    if plain is None:
        return taught if taught.sure else _echo(turn, question, said) or taught
    return (
        Reading([plain], True) if not taught.sure or plain in taught.values else Reading([plain, not plain])
    )


def _plain_yes_or_no(turn: Turn, clause: Clause) -> bool | None:
    if clause.meaning in ("yes", "no"):
        return clause.meaning == "yes"
    said, texts = words(clause.text), turn.texts
    if not said or clause.scores.get("skip", 0) >= _A_RIVAL:
        return None
    if texts.phrases("words.no_and", turn.language).begin(said[0]):
        return False
    yes = texts.phrases("words.yes_and", turn.language)
    if yes.begin(said[0]) and not texts.contains(" ".join(said[1:2]), "words.negator"):
        return True
    return (yes.begin(said[-1]) and not texts.contains(clause.text, "words.negator")) or None


def _echo(turn: Turn, question: Question, said: Sequence[Clause]) -> Reading | None:
    """Unless it has look-alikes, a short answer in the question's own words says yes or no: "deliver please"."""
    stems = {word[:_STEM] for word in words(question.prompt(turn)) if len(word) >= _STEM}
    stems -= {word[:_STEM] for word in turn.texts.examples("words.function")}
    text = " ".join(each.text for each in said)
    if turn.texts.examples(question.key("examples", "other")) or not stems & {
        word[:_STEM] for word in words(text)
    }:
        return None
    return Reading([not turn.texts.contains(text, "words.negator")], len(words(text)) <= 4)


def chosen(turn: Turn, question: Question, said: Sequence[Clause], *, asked: bool) -> Reading:
    """By the question's examples, clause by clause, and by the names of its choices."""
    least, order = SURE if asked else SURE_UNASKED, question.fixed_choices
    text = ", ".join(each.text for each in said)
    if asked and question.several and turn.texts.says(text, "words.all"):
        return Reading(order, True)
    best: dict[object, float] = {}
    for part in (part for clause in said for part in _parts(turn, question, clause.text, asked=asked)):
        scores = _scores(turn, question, part)
        for value, score in (_trusting(turn, question, part, scores) if asked else scores).items():
            best[value] = max(score, best.get(value, 0))
    if asked:
        best |= dict.fromkeys(named(turn, question, text), 1.0)
    likely = sorted((value for value in best if best[value] >= _WORTH_OFFERING), key=lambda each: -best[each])
    sure = [value for value in order if best.get(value, 0) >= least]
    if not question.several and turn.texts.contains(text, "words.undecided"):
        return Reading(likely)
    if question.several and sure:
        return Reading(sure, True)
    if question.ask.ranked and sure:
        higher = [value for value in order[order.index(sure[-1]) + 1 :] if best.get(value, 0) >= _A_RIVAL]
        # In "I thought it was lost, but it's only the windows", the last word is the lower one.
        if len(sure) > 1 and turn.texts.contains(said[-1].text, "words.but_only"):
            return Reading(sure)
        # That one thing is unharmed says little of the rest, unless that was the question.
        if not higher and (asked or sure[-1] != order[0]):
            return Reading(sure[-1:], True)
    elif len(sure) == 1:
        return Reading(sure, True)
    return Reading(likely)


def _trusting(turn: Turn, question: Question, text: str, scores: dict[object, float]) -> dict[object, float]:
    """In reply to the question, a choice that is far ahead of the others is sure, unless it may be denied."""
    first, *rest = sorted(scores, key=lambda value: -scores[value])
    denied = turn.texts.contains(text, "words.negator") and not turn.texts.says(
        turn.translate("no"), question.key("words", first)
    )
    ahead = scores[first] >= _A_RIVAL and all(scores[first] >= 3 * scores[value] for value in rest)
    return {**scores, first: max(scores[first], SURE)} if ahead and not denied else scores


def _scores(turn: Turn, question: Question, text: str) -> dict[object, float]:
    scores = choice_scores(turn, question, text)
    by_value = {value: scores.get(str(value).lower(), 0) for value in question.fixed_choices}
    if question.ask.find and (found := question.ask.find(turn, text)) is not None:
        return {**(by_value if question.several else {}), found: 1}
    return by_value


def _parts(turn: Turn, question: Question, clause: str, *, asked: bool) -> Iterator[str]:
    """A clause may list several things: with "and" between them or, in a hurry, with nothing."""
    tokens = clause.split()
    joins = [at for at, token in enumerate(tokens) if turn.texts.says(token, "words.and")]
    if not (question.several or question.ask.ranked):
        yield clause
        return
    for start, end in zip([-1, *joins], [*joins, len(tokens)], strict=True):
        part = tokens[start + 1 : end]
        yield from _run_together(turn, question, part) if asked and question.several else [" ".join(part)]


def _run_together(turn: Turn, question: Question, tokens: Sequence[str]) -> list[str]:
    """ "Trees down power out" is cut where each side is surest of a different choice."""

    def likeliest(part: Sequence[str]) -> tuple[float, str]:
        scores = choice_scores(turn, question, " ".join(part))
        return max(((score, label) for label, score in scores.items()), default=(0, ""))

    cuts = []
    for at in range(1, len(tokens) if len(tokens) <= _LONGEST_LIST else 0):
        if turn.texts.contains(" ".join(tokens[:at]), "words.negator") and turn.texts.contains(
            " ".join(tokens[at - 1 :]), "words.or"
        ):
            break  # "No mold or sewage" denies both.
        (left, first), (right, second) = likeliest(tokens[:at]), likeliest(tokens[at:])
        if first != second and left >= SURE_UNASKED and right >= _A_RIVAL:
            cuts.append((left + right, at))
    if not cuts:
        return [" ".join(tokens)]
    at = max(cuts)[1]
    return [" ".join(tokens[:at]), *_run_together(turn, question, tokens[at:])]


def named(turn: Turn, question: Question, text: str) -> list[object]:
    """The choices whose label or listed words occur, and are not turned down. This needs no examples."""
    texts, normalized, found, near = turn.texts, normalize(text), [], []
    # Examples of look-alikes mean that a label is not enough: "trees are fine".
    by_label = question.type is not bool and not texts.examples(question.key("examples", "other"))
    for value in question.fixed_choices:
        labels = [
            texts.get(question.key("choice", value), each) or humanize(str(value)) for each in texts.languages
        ]
        listed = (
            *texts.phrases(question.key("words", value)).listed,
            *(_as_phrases(turn, labels) if by_label else ()),
        )
        found += [
            Span(*match.span(), value)
            for match in _phrases(listed).find(normalized)
            # "No" may name a choice, but not in "no idea".
            if not texts.says(match[0], "words.negator") or texts.says(text, "words.no")
        ]
        near += [Span(*match.span(), value) for match in _near_misses(turn, normalized, labels) if by_label]
    found += [each for each in near if not any(map(each.overlaps, found))]
    # "Extra large" names one choice, though "large" is another.
    places = {(each.start, each.end) for each in found}
    outermost = [
        each
        for each in found
        if not any(
            start <= each.start and each.end <= end for start, end in places - {(each.start, each.end)}
        )
    ]
    return list(dict.fromkeys(each.value for each in meant(turn, normalized, outermost)))


def _near_misses(turn: Turn, normalized: str, labels: Sequence[str]) -> Iterator[re.Match[str]]:
    """Long words that are no ordinary word, and are spelt much like a label: "stroberry"."""
    for match in re.finditer(r"\w{6,30}", normalized):
        close = any(jaro_winkler_similarity(match[0], normalize(label)) >= _SPELT_ALIKE for label in labels)
        if close and match[0] not in turn.texts.vocabulary:
            yield match


def _as_phrases(turn: Turn, labels: Iterable[str]) -> Iterator[str]:
    """Labels as listed phrases. A long word may have a typing slip or, if it is the whole label, be cut short."""
    for label in labels:
        if said := words(label):
            yield " (|, )".join(f"~{word}" if len(word) > 5 else word for word in said)
        if len(said) == 1 and len(said[0]) > 6:
            yield from (short for n in range(4, 7) if (short := said[0][:n]) not in turn.texts.vocabulary)


def speaks_of(turn: Turn, question: Question, text: str) -> bool:
    """Whether `text` has the question's label, or another of the words that it is `called`."""
    listed = turn.texts.phrases(question.key("called")).listed
    return _phrases((*listed, *_as_phrases(turn, [question.label(turn)]))).occur_in(text)


_phrases = lru_cache(1024)(Phrases)
