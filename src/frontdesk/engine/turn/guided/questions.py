"""What guided mode does with a question that is not part of the form: it quotes, and never paraphrases."""

import re
from collections import Counter
from typing import Literal

from frontdesk.core.texts import Markdown
from frontdesk.engine.turn.attempt import Attempt
from frontdesk.engine.turn.sources.finder import question_in
from frontdesk.knowledge.passage import Hit

Outcome = Literal["answered", "not_found", "cannot_answer"]

_FITS_A_STATEMENT = 0.5
_AS_GOOD = 0.9
_LONGEST_PAIR = 1200


async def answer_question(attempt: Attempt, question: str) -> Outcome:
    """Quote what the sources have on it, or say that they have nothing."""
    turn, knowledge = attempt.turn, attempt.deployment.knowledge
    hook = turn.assistant.hooks.on_question
    if answered := await hook(turn, question) if hook else None:
        return "answered"
    if not (knowledge and attempt.finder and attempt.snapshot.has_knowledge):
        turn.say("guided.cannot_answer")
        return "cannot_answer"
    hits, least = await attempt.finder.hits(question), knowledge.min_evidence
    if not (asked := bool(question_in(turn, question))):  # "My roof is gone" wants no passage on roofs.
        least = max(least or 0, _FITS_A_STATEMENT)

    def fitting(hits: list[Hit]) -> list[Hit]:
        return [hit for hit in hits if (hit.relevant if least is None else hit.evidence >= least)]

    each_best = [
        hit for part in attempt.finder.parts(question) for hit in fitting(await attempt.finder.hits(part))[:1]
    ]
    quoted = list({hit.passage.id: hit for hit in each_best}.values()) or _closest(fitting(hits))
    if not quoted or answered is False:
        turn.say("cited.nothing_found" if asked else "guided.cannot_answer")
        return "not_found" if asked else "cannot_answer"

    further = [hit for hit in _varied(hits) if all(hit.passage != each.passage for each in quoted)][
        : max(knowledge.see_also + 1 - len(quoted), 0)
    ]
    turn.draft.sources = [attempt.evidence.from_passage(hit.passage) for hit in (*quoted, *further)]
    turn.say("cited.closest")
    for number, hit in enumerate(quoted, 1):
        turn.say(Markdown(re.sub(r"(?m)^", "> ", f"{hit.passage.text.strip()} [{number}]")))
    if further:
        marks = " ".join(f"[{number}]" for number in range(len(quoted) + 1, len(turn.draft.sources) + 1))
        turn.say("cited.see_also", marks=Markdown(marks))
    return "answered"


def _varied(hits: list[Hit]) -> list[Hit]:
    """With a third passage from one numbered section put after those from other sections."""
    seen: Counter[str] = Counter()

    def crowded(hit: Hit) -> bool:
        passage = hit.passage
        section = (passage.section or passage.metadata.get("explains") or passage.id).partition("(")[0]
        seen[section] += 1
        return seen[section] > 2

    return sorted(hits, key=crowded)


def _closest(hits: list[Hit]) -> list[Hit]:
    """The best, and the second too if it is about as good and both are short."""
    pair = hits[:2]
    short = sum(len(hit.passage.text) for hit in pair) <= _LONGEST_PAIR
    return pair if pair and short and pair[-1].score >= _AS_GOOD * pair[0].score else hits[:1]
