"""Splits a text into sentences, each with the source ids that it cites."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

UNKNOWN = "?"
"""What a sentence cites when it says that the sources lack the answer."""

_MARK = r"(?:\[\?\]|\[\^?[A-Za-z]{0,6} ?\d+(?:\s*[,;]\s*[A-Za-z]?\d+)*\](?!\()|【[^】\n]{1,20}】)"
_MARKS = re.compile(rf"[ \t]?{_MARK}")
_BULLET = re.compile(r"\s*(?:[-*+•>]|#{1,6}|\d{1,2}[.)])[ \t]+")
_END = re.compile(rf"""(?<![.!?…])(?P<stop>[.!?…]+)["'”’)*_]*(?:[ \t]?{_MARK})*(?P<space>\s+|\Z)|\n\s*""")
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:[A-Z]|(?:[a-zA-Z]\.)+[a-zA-Z]|(?i:mrs?|ms|dra?|sra?|st|ave?|jl|rp|sec|art|vs|approx|ext|telp?|ee|uu))$"
)


@dataclass(frozen=True)
class Sentence:
    text: str
    """Without its citation marks."""
    cites: tuple[str, ...] = ()
    before: str = ""
    """Its list bullet or heading mark."""
    after: str = ""
    """The white space that follows it."""

    @classmethod
    def parse(cls, written: str) -> "Sentence":
        bullet = _BULLET.match(written)
        before = bullet[0] if bullet else ""
        cites = [found for mark in _MARKS.findall(written) for found in re.findall(r"\d+|\?", mark)]
        text = _MARKS.sub("", written[len(before) :]).strip()
        return cls(text, tuple(dict.fromkeys(cites)), before, written[len(written.rstrip()) :])


def split_sentences(text: str) -> list[Sentence]:
    """The sentences of `text`. A line always ends one."""
    return [Sentence.parse(piece) for piece in _pieces(text.lstrip())]


def _pieces(text: str) -> Iterator[str]:
    start = 0
    for end in _END.finditer(text):
        if not _continues(text, start, end):
            yield text[start : end.end()]
            start = end.end()
    if text[start:].strip():
        yield text[start:]


def _continues(text: str, start: int, end: re.Match[str]) -> bool:
    """Whether a full stop belongs to an abbreviation or a list number."""
    if end["stop"] != "." or "\n" in end["space"] or end[0].strip() != ".":
        return False
    following = text[end.end() : end.end() + 1]
    recent = text[max(start, end.start() - 12) : end.start()]
    return (
        following.islower()
        or (following.isdigit() and bool(re.search(r"\b[A-Z][a-z]{1,3}$", recent)))  # Jan. 5, No. 7
        or bool(_BULLET.fullmatch(text, start, end.end()))
        or bool(_ABBREVIATION.search(recent) and not re.search(r"(?i)[ap]\.m$", recent))
    )
