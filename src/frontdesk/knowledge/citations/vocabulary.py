"""The languages that the local check can read, loaded from `vocabulary.toml`."""

import re
import tomllib
import unicodedata
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import Stemmer
from unicode_rbnf import FormatPurpose, RbnfEngine

_PUNCTUATION = str.maketrans({"’": "'", "–": "-", "‑": "-", "—": ", ", "*": "", "\\": "", "_": " "})


def fold(text: str) -> str:
    """Without accents, emphasis marks and typographic punctuation."""
    text = re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹₀-₉])", "^", text)  # Normalizing would turn 10³ into 103.
    letters = unicodedata.normalize("NFKD", text).translate(_PUNCTUATION)
    return re.sub("[\u0300-\u036f]", "", letters)


class Vocabulary:
    def __init__(self, language: str, table: dict[str, Any]) -> None:
        self.language = language
        self.plain = frozenset(table["plain"].split())
        self.breaks = frozenset(table["breaks"].split())
        self.light = frozenset(table["light"].split())
        self.ones = frozenset(table["ones"].split())
        self.implied: dict[str, int] = table.get("implied", {})
        self.months: list[str] = table["months"].split()
        self.scales: dict[str, int] = table["scales"]
        self.units = _names(table["units"])
        self.same = _names(table["same"])
        self.common = self.plain | self.breaks | self.same.keys() | self.units.keys() | self.scales.keys()
        self._table = table

    def stemmer(self) -> Stemmer.Stemmer:
        """A new one each time, because threads cannot share one."""
        return Stemmer.Stemmer(self._table["stemmer"], 0)

    @cached_property
    def cardinals(self) -> dict[str, int]:
        return self._spell(range(1000), FormatPurpose.CARDINAL) | dict(self._table.get("numbers", {}))

    @cached_property
    def ordinals(self) -> dict[str, int]:
        return self._spell(range(1, 32), FormatPurpose.ORDINAL)

    @cached_property
    def spelled(self) -> re.Pattern[str]:
        """Matches a run of the words that numbers are spelled with."""
        word = "|".join(sorted({word for phrase in self.cardinals for word in phrase.split()}))
        return re.compile(rf"\b(?:{word})\b(?:[ -](?:{word})\b)*", re.IGNORECASE)

    def _spell(self, numbers: range, purpose: FormatPurpose) -> dict[str, int]:
        engine = RbnfEngine.for_language(self.language)
        return {
            fold(spelling).replace("-", " ").replace("\xad", ""): number
            for number in numbers
            for spelling in engine.format_number(number, purpose).text_by_ruleset.values()
        }


def _names(table: dict[str, str]) -> dict[str, str]:
    return {phrase.replace("_", " "): name for name, phrases in table.items() for phrase in phrases.split()}


@cache
def vocabularies() -> dict[str, Vocabulary]:
    tables = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))
    return {language: Vocabulary(language, table) for language, table in tables.items()}


def recognise(text: str) -> tuple[Vocabulary, float]:
    """The vocabulary that knows most of the words of a folded text, and the share that it knows."""
    words = re.findall(r"[^\W\d]+", text.lower())
    known = {each: sum(word in each.common for word in words) for each in vocabularies().values()}
    best = max(known, key=known.__getitem__)
    return best, known[best] / max(len(words), 1)
