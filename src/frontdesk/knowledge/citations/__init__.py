"""Checks that a sentence says only what its source says. Nothing here calls a model or does I/O."""

from frontdesk.knowledge.citations.sentences import Sentence, split_sentences
from frontdesk.knowledge.citations.support import Support, Verdict, check, missing_figures

__all__ = ["Sentence", "Support", "Verdict", "check", "missing_figures", "split_sentences"]
