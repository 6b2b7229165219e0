"""Signals that listed phrases give away, for when no model reads the message."""

import re

from frontdesk import Turn
from frontdesk.assistants.leads.lead import Lead, Urgency
from frontdesk.assistants.leads.settings import LeadSettings
from frontdesk.assistants.leads.stages import Signals

_LEVELS: tuple[Urgency, ...] = ("high", "medium", "low")


def urgency(turn: Turn, pain: str, *, unlisted: Urgency = "low") -> Urgency:
    """The highest level that is named and not denied. A problem in `unlisted` words still counts for something."""
    texts = turn.texts
    for level in _LEVELS:
        if texts.mentions(pain, f"urgency.{level}"):
            return level
    denied = any(texts.contains(pain, f"urgency.{level}") for level in (*_LEVELS, "none"))
    return "none" if denied or not pain or texts.says(pain, "answers.none") else unlisted


def signals(turn: Turn[LeadSettings], lead: Lead) -> Signals:
    texts, text = turn.texts, turn.text
    asked = any(
        texts.is_question(each.text) and not texts.says(each.text, "words.hello")
        for each in turn.inputs
        if any(map(str.isalpha, each.text))
    )
    waiting_for_questions = lead.stage == "scoring"
    requests = (each for each in turn.settings.hand_off_on if texts.mentions(text, f"signals.{each}"))
    # To "any questions?", "no thanks" is an answer and not a goodbye.
    leaving = _a_clause_says(turn, "signals.not_interested") or (
        not waiting_for_questions and texts.says(text, "signals.not_now")
    )
    return Signals(
        asked_question=asked or (waiting_for_questions and texts.says(text, "signals.has_a_question")),
        hand_off="user_requested" if texts.mentions(text, "signals.deletion") else next(requests, None),
        close="not_interested" if leaving else None,
    )


def _a_clause_says(turn: Turn, key: str) -> bool:
    """ "Maaf, ga jadi" is a goodbye. "Pelanggan ga jadi beli" is a pain point."""
    return any(turn.texts.says(clause, key) for clause in re.split(r"[.,!;\n]", turn.text[:1000]))
