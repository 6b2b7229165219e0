"""A cheap guess at what a message is about. It decides what is fetched ahead, never what may be used."""

import re
from typing import Literal

from frontdesk import Phrases, Turn, words

from . import portfolio
from .portfolio import Answer, Filters

Hint = Literal["how_to", "cases", "news", "knowledge"]

USUAL_DAYS = 30
_HINTS: tuple[Hint, ...] = ("how_to", "cases", "news")
_DAYS = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}
_NUMBERS = {"two": 2, "three": 3, "four": 4, "six": 6, "ten": 10, "thirty": 30, "sixty": 60, "ninety": 90}
_PERIOD = re.compile(rf"(?i)\b(?:(\d{{1,3}}|{'|'.join(_NUMBERS)})[ -]?|(next ))?({'|'.join(_DAYS)})s?\b")
_MY_CASE = re.compile(r"(?i)\b(?:my|our|the) ((?:(?!my |our |the )\S+ ){1,3}?)(?:case|matter)\b")
_NAME = re.compile(r"(?<=[a-z,] )(?:[A-Z]['’]|Ma?c)?[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*")

# Trade words, and what the guide and the regulation call them.
_GLOSSARY = {
    "RIFs?|laid off|let go": "layoff",
    "RNs?": "professional nurse",
    "NOF": "notice of filing",
    "LC|labor cert": "labor certification",
    r"LinkedIn|indeed\.com|job board": "job search website",
    "faculty|lecturers?|tenure.track": "college teacher",
    "shred|throw (?:away|out)|destroy": "stop keeping",
    "mistyped|typed the wrong": "typo in the",
}


def hint(turn: Turn) -> Hint:
    return next((name for name in _HINTS if _has(turn, name)), "knowledge")


def in_the_sources_words(question: str) -> str:
    for trade, plain in _GLOSSARY.items():
        question = re.sub(rf"(?i)\b(?:{trade})\b", plain, question)
    return question


def uncovered_subjects(turn: Turn) -> list[Phrases]:
    names = (key for key in sorted(turn.texts.keys()) if key.startswith("uncovered."))
    return [subject for name in names if (subject := turn.texts.phrases(name)).occur_in(turn.text)]


def asks_after_a_case(turn: Turn) -> bool:
    return bool(_MY_CASE.search(turn.text) or (_NAME.search(turn.text) and _has(turn, "one_case")))


async def likely_answer(turn: Turn, about: Hint) -> Answer | None:
    """The cases that the message names or, if it is about cases, the usual answer that is closest to it."""
    today = turn.now.date()
    mine = _MY_CASE.search(turn.text)
    for name in dict.fromkeys(filter(None, [mine and mine[1].strip(), *_NAME.findall(turn.text)[:2]])):
        found = await portfolio.answer(turn.records, today, Filters(text=name))
        # "Kellogg language" is not about a case at Kelloggville Farms, nor "the cook case" one at Cookson's.
        if found.cases and set(words(name)) <= set(words(" ".join(found.cases[0][0].search_text))):
            return found
    if about != "cases":
        return None
    if _has(turn, "overdue"):
        filters = Filters(overdue=True)
    elif _has(turn, "due"):
        filters = Filters(due_within_days=_period(turn.text))
    else:
        filters = Filters(needs_attention=_has(turn, "attention"))
    return await portfolio.answer(turn.records, today, filters, "list" if _has(turn, "list") else None)


def _has(turn: Turn, name: str) -> bool:
    return turn.texts.contains(turn.text, f"hint.{name}")


def _period(text: str) -> int:
    """Never shorter than what was meant. The answer states the days that it covers."""
    if not (found := _PERIOD.search(text)):
        return USUAL_DAYS
    number = found[1] or ("two" if found[2] else "1")
    return (_NUMBERS.get(number.lower()) or int(number)) * _DAYS[found[3].lower()]
