"""What a lead's words mean, as learnt from the examples in `locales/examples`."""

from collections.abc import Mapping
from typing import Any, get_args

from frontdesk import Turn, clauses
from frontdesk.assistants.leads.lead import BaseLead, Urgency
from frontdesk.assistants.leads.settings import LeadSettings, Request
from frontdesk.assistants.leads.stages import Signals

STOCK_QUESTIONS = ("about", "price", "bot", "data_use")
_REQUESTS = get_args(Request)
_SIGNALS = (*STOCK_QUESTIONS, *_REQUESTS, "deletion", "not_interested")
_LEVELS: tuple[Urgency, ...] = get_args(Urgency)

_LIKELY = 0.5
_SURE = 0.6
"""For a signal that ends the conversation."""


def shared_with_guided_mode(table: Mapping[str, Any]) -> dict[str, Any]:
    """One language's texts, with her examples also under the keys that guided mode learns from."""
    answers = {
        "business_type": table["form.business_type.examples.answer"],
        "team_size": [*table["form.team_size.examples.answer"], *table["form.team_size.examples.staff"]],
        "pain_points": [each for level in _LEVELS[1:] for each in table[f"urgency.{level}"]],
        "goals": table["form.goals.examples.answer"],
    }
    shared = {
        "form.pain_points.examples.answer": answers["pain_points"],
        "examples.question": [
            each for name in (*STOCK_QUESTIONS, *_REQUESTS) for each in table[f"signals.{name}"]
        ],
    }
    for name in ("business_type", "pain_points", "goals"):  # An answer to one question is none to another.
        shared[f"form.{name}.examples.other"] = [
            each for other in answers if other != name for each in answers[other]
        ]
    return {**table, **shared}


def urgency(turn: Turn, pain: str) -> Urgency:
    """That of the most urgent clause. A problem that is like no example still counts as a slight one."""
    classifier = turn.texts.classifier({level: f"urgency.{level}" for level in _LEVELS})
    scored = (classifier.scores(each.text) for each in clauses(turn, pain))
    levels = [next((level for level in _LEVELS if scores[level] >= _LIKELY), None) for scores in scored]
    known = [level for level in levels if level]
    return max(known, key=_LEVELS.index, default="low" if levels else "none")


def signals_in(turn: Turn, text: str) -> set[str]:
    """Every answer to her questions is an example of what is no signal, whatever words it shares with one."""
    texts = turn.texts
    answers = [key for name, key in texts.labelled("form").items() if ".examples." in name]
    others = ["signals.other", "examples.aside", *(f"urgency.{level}" for level in _LEVELS)]
    keys = {name: [f"signals.{name}"] for name in _SIGNALS}
    classifier = texts.classifier({**keys, "other": [*others, *sorted(answers)]}, default="other")
    return {
        name
        for clause in clauses(turn, text)
        for name, score in classifier.scores(clause.text).items()
        if name != "other" and score >= (_LIKELY if name in STOCK_QUESTIONS else _SURE)
    }


def signals(turn: Turn[LeadSettings], lead: BaseLead) -> Signals:
    texts, text, found = turn.texts, turn.text, signals_in(turn, turn.text)
    asked = any(each.asks and each.meaning != "hello" for each in clauses(turn, text))
    waiting_for_questions = lead.stage == "scoring"
    request = next((each for each in turn.settings.hand_off_on if each in found), None)
    # To "any questions?", "no thanks" is an answer and not a goodbye.
    leaving = "not_interested" in found or (not waiting_for_questions and texts.says(text, "signals.not_now"))
    return Signals(
        asked_question=asked or (waiting_for_questions and texts.says(text, "signals.has_a_question")),
        hand_off="user_requested" if "deletion" in found else request,
        close="not_interested" if leaving else None,
    )
