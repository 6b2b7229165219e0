"""Raised and lowered text in plain characters, so that ten to the third is never read as 103."""

import re

_RAISED = dict(zip("0123456789+-−=()n ", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ ", strict=True))
_LOWERED = dict(zip("0123456789+-−=() ", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ ", strict=True))
# The endings of ordinals, and marks such as ® and *, read the same on the line.
_SAME_ON_THE_LINE = re.compile(r"\s*(st|nd|rd|th|er|re|e|ème|[oaºª]|[\W_]*)\s*")


def raised(text: str) -> str:
    return _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


def _shifted(text: str, characters: dict[str, str], mark: str) -> str:
    if all(each in characters for each in text):
        return "".join(characters[each] for each in text)
    # A whole phrase is raised or lowered only to make it small print.
    return text if _SAME_ON_THE_LINE.fullmatch(text) or len(text.split()) > 2 else f"{mark}({text})"
