"""Matching the words of a heading or a cell to our names. Only listed spellings match; nothing is guessed."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

Words = frozenset[str]

# "(mm/dd/yyyy)", "(Y/N)" and the like say how to fill a column in, not what it is.
_HINT = re.compile(r"(?i)[(\[](?:[mdy/.\- ]+|y(?:es)? ?/ ?no?|\$|usd|optional|required)[)\]]")
_JOINS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=\d)")
_AFTER_DIGITS = re.compile(r"(?i)(?<=\d)(?!(?:st|nd|rd)\b)(?=[a-z])")


@cache
def vocabulary() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@lru_cache(maxsize=4096)
def words(text: str) -> Words:
    """The words that give `text` its meaning, each in one spelling."""
    text = _JOINS.sub(" ", _HINT.sub(" ", unicodedata.normalize("NFKC", text)))
    text = " ".join(re.findall(r"[^\W_]+", re.sub(r"#(?! ?\d)", " number ", text).casefold()))
    text = re.sub(r" to(?: date)?$", " end", _AFTER_DIGITS.sub(" ", text))
    for word, others in vocabulary()["words"].items():
        text = re.sub(rf"\b(?:{others})\b", word, text)
    return frozenset(text.split()) - frozenset(vocabulary()["filler"].split())


def squeezed(text: str) -> str:
    """For a heading with nothing between its words, such as EMPLOYERNAME."""
    return re.sub(r"[\W_]+", "", text).casefold()


def spellings(table: Mapping[str, str]) -> dict[Words, str]:
    """Each name in a table of the vocabulary, by the words of each way to write it."""
    return {
        words(text): name for name, others in table.items() for text in (name, *others.split("|")) if text
    }


@cache
def choices(kind: str) -> dict[Words, str]:
    return spellings(vocabulary()["choices"][kind])


def choice(kind: str, text: str) -> str | None:
    """The name of the choice that `text` spells, if it spells one."""
    return choices(kind).get(words(text[:100]))
