"""Tells by its meaning whether a clause says that something was done, from `claim_examples.toml`."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, Literal, cast

if TYPE_CHECKING:
    from frontdesk.core.classifier import Classifier

Deed = Literal["saved", "completed", "changed", "told", "outside"]

_WORD = re.compile(r"[^\W\d_]+")
_NOTHING = "nothing"
_OPENING = 3
_SURE = 0.5
"""How likely a clause must be to claim something. A false alarm costs a model call."""


def words_of(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower()))


def might_mean_deed(text: str, words: frozenset[str]) -> bool:
    """A quick look, which spares most clauses the classifier."""
    signs, placed = _signs()
    return not words.isdisjoint(signs) or bool(placed.search(text))


def deed_meant(clause: str) -> Deed | None:
    is_hedged = not set(_WORD.findall(clause)[:_OPENING]).isdisjoint(_table()["hedges"].split())
    if is_hedged or not might_mean_deed(clause, words_of(clause)):
        return None
    scores = classifier().scores(clause)
    claimed = 1 - scores.pop(_NOTHING)
    return cast(Deed, next(iter(scores))) if claimed >= _SURE else None


@cache
def classifier() -> "Classifier":
    """Trained at the first call, which a server makes in a thread as it starts."""
    from frontdesk.core.classifier import Classifier  # NumPy is slow to import.

    table = _table()
    groups = {name: members.split() for name, members in table["groups"].items()}
    return Classifier(table["examples"], negators=table["negators"].split(), groups=groups, default=_NOTHING)


@cache
def _signs() -> tuple[frozenset[str], re.Pattern[str]]:
    return frozenset(_table()["signs"].split()), re.compile(_table()["placed"])


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("claim_examples.toml").read_text("utf-8"))
