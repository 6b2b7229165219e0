"""What guided mode does with a question that is not part of the form: it quotes, and never paraphrases."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal

from frontdesk.core.messages import Choice
from frontdesk.core.texts import Markdown
from frontdesk.engine.turn.attempt import Attempt
from frontdesk.engine.turn.guided.buttons import TOPIC
from frontdesk.engine.turn.sources.finder import TurnFinder, question_in
from frontdesk.knowledge.passage import Hit, Passage

Outcome = Literal["answered", "unsure", "not_found", "cannot_answer"]
"""Staff are shown the questions that were `unsure` or `not_found`."""

_MOST_TOPICS = 3
_LONGEST_TOPIC = 70
_FITS_A_STATEMENT = 0.5
_AS_GOOD = 0.9
_LONGEST_PAIR = 1200


async def answer_question(attempt: Attempt, question: str) -> Outcome:
    """Quote the answer if it is sure. Otherwise offer the closest topics, or say that there is nothing."""
    turn, knowledge, finder = attempt.turn, attempt.deployment.knowledge, attempt.finder
    if attempt.rejects_the_answer:
        turn.say("cited.sorry")
        return "cannot_answer"
    asked = bool(question_in(turn, question))
    # A newcomer's statement is answered by the greeting, unless the sources are sure to have something on it.
    greeted = not asked and turn.assistant.intake is not None and attempt.snapshot.last_said is None
    hook = turn.assistant.hooks.on_question
    if answered := await hook(turn, question) if hook else None:
        return "answered"
    if not (knowledge and finder and attempt.snapshot.has_knowledge):
        if not greeted:
            turn.say("guided.cannot_answer")
        return "cannot_answer"
    parts = finder.parts(question) or [question]
    if answered is None:
        closest = [await finder.closest(part) for part in parts]
        sure = [each.hits[0] for each in closest if each.sure]
        outcome: Outcome = "answered" if len(sure) == len(parts) else "unsure"
        if (least := knowledge.min_evidence) is not None:
            # "My roof is gone" wants no passage on roofs.
            if quoted := await _fitting(finder, question, least if asked else max(least, _FITS_A_STATEMENT)):
                turn.say("cited.closest")
                await _quote_with_further(attempt, finder, question, quoted)
                return outcome
        else:
            if sure:
                await _quote_with_further(attempt, finder, question, sure)
            unsure = [each.hits for each in closest if not each.sure]
            if asked and not _is_choosing(attempt) and (topics := _topics(unsure, sure)):
                turn.say("cited.unsure_of_the_rest" if sure else "cited.unsure")
                turn.offer(topics)
                return "unsure"
            if sure:
                if outcome == "unsure":
                    turn.say("cited.unconfirmed_part")
                return outcome
    if not greeted:
        turn.say("cited.nothing_found" if asked else "guided.cannot_answer")
    return "not_found" if asked else "cannot_answer"


def _is_choosing(attempt: Attempt) -> bool:
    """Whether a question with buttons of its own is open. Topics would crowd them out."""
    step, intake = attempt.conversation.state.step, attempt.turn.assistant.intake
    question = (
        intake.form.questions().get(step.name or "") if intake and step and step.kind == "field" else None
    )
    return bool(question and question.fixed_choices)


async def show_topic(attempt: Attempt, passage_id: str) -> None:
    """Quote the passage whose button was tapped."""
    passage = await attempt.services.libraries.passage(attempt.deployment, passage_id)
    if passage and attempt.finder:
        _quote(attempt, attempt.finder, [passage])
    else:
        attempt.turn.say("cited.nothing_found")


def _topics(rankings: Sequence[Sequence[Hit]], quoted: Sequence[Hit]) -> list[Choice]:
    """The best for each question in turn, then the second best."""
    buttons: dict[str, Choice] = {}
    for hit in (hit for rank in zip_longest(*rankings) for hit in rank if hit):
        if all(hit.passage != each.passage for each in quoted):
            topic = hit.passage.topic
            label = topic if len(topic) <= _LONGEST_TOPIC else f"{topic[: _LONGEST_TOPIC - 1]}…"
            buttons.setdefault(label, Choice(f"{TOPIC}:{hit.passage.id}", label))
    return list(buttons.values())[:_MOST_TOPICS]


def _quote(attempt: Attempt, finder: TurnFinder, passages: Sequence[Passage]) -> None:
    turn = attempt.turn
    for passage in passages:
        turn.draft.sources.append(finder.quote(passage))
        turn.say(Markdown(re.sub(r"(?m)^", "> ", f"{passage.text.strip()} [{len(turn.draft.sources)}]")))


async def _quote_with_further(
    attempt: Attempt, finder: TurnFinder, question: str, hits: Sequence[Hit]
) -> None:
    turn, quoted = attempt.turn, list(dict.fromkeys(hit.passage for hit in hits))
    turn.draft.sources = []
    _quote(attempt, finder, quoted)
    knowledge = attempt.deployment.knowledge
    if knowledge and (room := knowledge.see_also + 1 - len(quoted)) > 0:
        further = [hit.passage for hit in _varied(await finder.hits(question)) if hit.passage not in quoted]
        turn.draft.sources += map(attempt.evidence.from_passage, further[:room])
        if marks := [f"[{number}]" for number in range(len(quoted) + 1, len(turn.draft.sources) + 1)]:
            turn.say("cited.see_also", marks=Markdown(" ".join(marks)))


async def _fitting(finder: TurnFinder, question: str, least: float) -> list[Hit]:
    """For an assistant that quotes whatever has `least` evidence: the best for each part, or for the whole."""

    async def fitting(query: str) -> list[Hit]:
        return [hit for hit in await finder.hits(query) if hit.evidence >= least]

    each_best = [hit for part in finder.parts(question) for hit in (await fitting(part))[:1]]
    return each_best or _best_or_two(await fitting(question))


def _varied(hits: list[Hit]) -> list[Hit]:
    """With a third passage from one numbered section put after those from other sections."""
    seen: Counter[str] = Counter()

    def crowded(hit: Hit) -> bool:
        passage = hit.passage
        section = (passage.section or passage.metadata.get("explains") or passage.id).partition("(")[0]
        seen[section] += 1
        return seen[section] > 2

    return sorted(hits, key=crowded)


def _best_or_two(hits: list[Hit]) -> list[Hit]:
    """The best, and the second too if it is about as good and both are short."""
    pair = hits[:2]
    short = sum(len(hit.passage.text) for hit in pair) <= _LONGEST_PAIR
    return pair if pair and short and pair[-1].score >= _AS_GOOD * pair[0].score else hits[:1]
