"""Finding listed phrases in what people type.

A phrase is words in any letter case, with or without accents. Within one, `(a|b)` is either, `*` is the
rest of a word, `~word` allows one typing slip, and `...` is a few other words. A phrase never spans two
sentences.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

_PAUSE = ","
_STOP = "."
_END = 4096
_REACH = 60
"""How far back a negator is looked for, in characters."""
_UNSPOKEN = re.compile("[\u0300-\u036f'’`\ufe0f\U0001f3fb-\U0001f3ff]")  # accents, apostrophes, emoji tints
_TOKEN = re.compile(r"\w+|[.!?;\n]+|[^\w\s]")


@lru_cache(4)  # One message is held against many lists.
def normalize(text: str) -> str:
    """Lower-case words with single spaces between them. Punctuation becomes a stop, a pause or nothing."""
    bare = _UNSPOKEN.sub("", unicodedata.normalize("NFKD", text)).casefold()
    return " ".join(filter(None, map(_simplify, _TOKEN.findall(bare))))


def ends_of(text: str) -> str:
    """Normalized, but only the start and the end of a text that is longer than any messaging app allows."""
    return _clipped(normalize(_clipped(text)))  # Twice, since one character can normalize to eighteen.


def _clipped(text: str) -> str:
    return text if len(text) <= 2 * _END else f"{text[:_END]} {_STOP} {text[-_END:]}"


def words(text: str) -> list[str]:
    return [token for token in normalize(text).split() if token not in (_PAUSE, _STOP)]


@lru_cache(4)
def _unpunctuated(text: str) -> str:
    return " ".join(words(text))


def _simplify(token: str) -> str:
    if token[0] in ".!?;\n":
        return _STOP
    if token in ",:()":
        return _PAUSE
    return token if token[0].isalnum() or unicodedata.category(token[0]) == "So" else ""


def _pattern(phrase: str) -> str:
    syntax = {"(": "(?:", "|": "|", ")": ")", "*": r"\w*", " ": " ", " ...": r"(?: [^ .]+){0,6}?"}
    pieces = re.split(r"( \.\.\.|[(|)* ])", phrase)
    return "".join(syntax.get(piece) or _spellings(piece) for piece in pieces)


def _spellings(piece: str) -> str:
    word = _unpunctuated(piece)
    if not (piece.startswith("~") and word.isalpha()):
        return re.escape(word)
    # A letter dropped, changed, added or swapped with the next. The first is seldom wrong, and keeps this fast.
    slips = []
    for at in range(1, len(word)):
        head, letter, tail = word[1:at], word[at], word[at + 1 :]
        slips += [rf"{head}(?:\w?|\w{letter}|{letter}\w){tail}", f"{head}{tail[:1]}{letter}{tail[1:]}"]
    return f"{word[0]}(?:{'|'.join(slips)})"


class Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        self.listed = tuple(phrases)
        # Longest first, so that "mobile home" wins over "mobile".
        either = "|".join(map(_pattern, sorted(self.listed, key=len, reverse=True))) or "(?!)"
        self._regex = re.compile(rf"(?<![^ ])(?:{either})(?![^ ])")

    def find(self, normalized: str) -> Iterator[re.Match[str]]:
        return self._regex.finditer(normalized)

    def occur_in(self, text: str) -> bool:
        return self._regex.search(normalize(text)) is not None

    def begin(self, text: str) -> bool:
        return self._regex.match(_unpunctuated(text)) is not None

    def removed_from(self, normalized: str) -> str:
        return self._regex.sub(_PAUSE, normalized)

    def make_up(self, text: str, *, padding: "Phrases") -> bool:
        """Whether `text` is these phrases and nothing else, apart from `padding` such as "please"."""
        rest, found = self._regex.subn(_PAUSE, _unpunctuated(text))
        return found > 0 and not words(padding.removed_from(rest))


class Negation:
    """Tells "no gas smell" from "no power, smell gas".

    A negator reaches a phrase only across `bridges`, words that carry no meaning of their own. Any other
    word ends its reach, so that doubt counts as a mention.
    """

    def __init__(self, negators: Phrases, bridges: Phrases) -> None:
        self._negators = negators
        self._bridges = bridges

    def affirmed(self, phrases: Phrases, normalized: str) -> Iterator[re.Match[str]]:
        return (match for match in phrases.find(normalized) if not self._denies(match))

    def _denies(self, match: re.Match[str]) -> bool:
        before = match.string[max(match.start() - _REACH, 0) : match.start()]
        clause = re.split(f"[{_PAUSE}{_STOP}]", before)[-1]
        negators = list(self._negators.find(clause))
        if not negators:
            return False
        # "No gas smell or downed lines": the reach carries over a short item that "or" ends.
        between = re.sub(r"^(?: \S+){1,3}? (?:or|nor|o|ni|atau|ou)\b", "", clause[negators[-1].end() :])
        return not words(self._bridges.removed_from(between))
