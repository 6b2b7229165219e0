"""Checks that a sentence says only what its source says. Nothing here calls a model or does I/O."""

from frontdesk.knowledge.citations.sentences import UNKNOWN, Sentence, split_sentences
from frontdesk.knowledge.citations.support import (
    Support,
    Verdict,
    check,
    is_due,
    is_quoted,
    missing_figures,
    unfounded_figures,
)

__all__ = [
    "UNKNOWN",
    "Sentence",
    "Support",
    "Verdict",
    "check",
    "is_due",
    "is_quoted",
    "missing_figures",
    "split_sentences",
    "unfounded_figures",
]
