"""Reading a query: whether it leans on what was said before, and whether it names a section."""

import calendar
import re
from collections.abc import Sequence

from frontdesk.knowledge.words import ALL_FUNCTION_WORDS, split

MAX_QUERY = 2000

_POINTERS = frozenset(
    split(
        "it its that this they them those these one ones eso esa ese esto ello esos esas itu ini tersebut nya"
    )
)
_PLEASANTRIES = frozenset(split("hello hi thanks there no hola gracias halo kak pak bu tidak"))
_CONTINUES = re.compile(r"(and|what about|how about|what if|y|kalau|kalo|terus|lalu|dan) ")
# What people ask about anything; alone, these do not say about what.
_ASPECTS = frozenset(
    split(
        """cost costs price prices fee fees long take takes last soon often deadline details else mean example
        cuesta cuestan costo precio vale tarda dura tiempo plazo detalles
        harga biaya tarif lama syarat cara detail contoh"""
    )
)
_NAME = re.compile(r"\b[A-Z]+-\d\w*|\b[A-Z]{2,}\b|(?<=[a-z,] )[A-Z][a-z]+\b")
_NOT_NAMES = frozenset([*calendar.month_name, *calendar.day_name, "OK", "ASAP", "FYI", "BTW"])
_SECTION = re.compile(
    r"(?P<marker>(?:§|\b(?:cfr|usc|c\.f\.r\.|u\.s\.c\.|section|sec\.|rule|article|art[ií]culo|pasal))\s*)?"
    r"(?<![\d$€£.,])(?P<number>\d+[a-z]?(?:\.\d+[a-z]?)*(?:-\d+)?)(?P<path>(?: ?\(\w{1,5}\))*)",
    re.IGNORECASE,
)


def clean(text: str) -> str:
    return text.strip()[:MAX_QUERY].encode(errors="replace").decode()


def is_follow_up(query: str) -> bool:
    found = split(query)
    if _PLEASANTRIES.issuperset(found):
        return False
    topical = [
        word for word in found if word not in ALL_FUNCTION_WORDS and word.removesuffix("nya") not in _ASPECTS
    ]
    return not typed_sections(query) and (not topical or (len(topical) <= 2 and leans_on_earlier(query)))


def leans_on_earlier(query: str) -> bool:
    """Whether it points back, or carries on from something."""
    found = split(query)
    points = any(word in _POINTERS or (word.endswith("nya") and len(word) > 6) for word in found)
    return points or _CONTINUES.match(" ".join(found)) is not None


def standalone(context: Sequence[str]) -> str:
    """The latest of the last few messages that is no follow-up, if there is one."""
    recent = (message[:300] for message in reversed(context[-4:]))
    return next((message for message in recent if not is_follow_up(message)), "")


def topic(query: str, context: Sequence[str]) -> str:
    """What a follow-up is about: the last messages, back to one that stands alone. Otherwise nothing."""
    if not context or not is_follow_up(query):
        return ""
    recent = []
    for message in reversed(context[-4:]):
        recent.append(message[:300])
        if not is_follow_up(message[:300]):
            break
    return clean(" ".join(reversed(recent)))


def names(query: str) -> list[str]:
    """The names and codes that a question is about. Those in its other sentences are only background."""
    sentences = re.split(r"(?<=[.!?])\s+", query)
    asked = [sentence for sentence in sentences if sentence.endswith("?")] or sentences[-1:]
    found = [name for sentence in asked for name in _NAME.findall(sentence) if name not in _NOT_NAMES]
    shouted = sum(map(len, found)) > len(query) / 2
    return [] if shouted else found


def typed_sections(query: str) -> list[str]:
    """Such as "656.17(e)". A short number like 1.5 is a quantity unless something marks it as a section."""
    return [
        match["number"] + match["path"].replace(" ", "")
        for match in _SECTION.finditer(query)
        if match["marker"]
        or match["path"]
        or re.search(r"\d{3}\.\d|\.\d+\.", match["number"])
        or match[0] == query
    ]
