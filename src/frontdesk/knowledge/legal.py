"""Legal numbering: which paragraph, such as (e)(1)(i), a piece of a regulation is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil
from string import ascii_lowercase

from frontdesk.knowledge.document import Block

CITATION = re.compile(
    r"(?P<code>\b\d+ (?:C\.?F\.?R\.?|U\.?S\.?C\.?))\s*(?:§+\s*)?"
    r"(?P<number>\d+[a-z]?(?:\.\d+[a-z]?)?(?:-\d+)?)(?P<path>(?:\(\w{1,5}\))*)"
)
SECTION_HEADING = re.compile(
    r"(?:\d+ [CFRUS.]{3,6} *§?|§) *(?P<number>\d[\w.-]*?)\.?(?P<title> +[A-Z\[].{0,200})?"
)

_MARK = re.compile(r"\((\*?)([a-z]{1,5}|[A-Z]{1,2}|\d{1,3})\*?\)")
# After a mark: an optional italic caption or a short plain one, which the next level's mark may follow.
_CAPTION = re.compile(
    r"\s*\*((?:\\\*|[^*])+)\*[\s.:—–-]*|\s*([A-Z][^.*()—]{2,160})(?:\.\s+|\s*—\s*)(?=\(\w+\) )|\s*"
)
_TERM = re.compile(r"\*((?:\\\*|[^*]){2,250})\*|([A-Z][\w ,.'()-]{2,80}?) (?=means\b)")
_SOURCE_NOTE = re.compile(r"\[\d+ FR \d+.*\]", re.DOTALL)

_LETTERS = [*ascii_lowercase, *(letter * 2 for letter in ascii_lowercase)]
_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_ROMAN = ["x" * (number // 10) + _UNITS[number % 10] for number in range(1, 40)]
_NUMBERS = [str(number) for number in range(1, 1000)]
_LEVELS = [_LETTERS, _NUMBERS, _ROMAN, [letter.upper() for letter in _LETTERS], _NUMBERS, _ROMAN]
_FIRST_ITALIC_LEVEL = 4


@dataclass
class Paragraph:
    path: str = ""
    """Such as "(e)(1)", or ' ("Employer")(1)' under a defined term."""
    caption: str = ""
    text: str = ""
    page: int | None = None
    children: list["Paragraph"] = field(default_factory=list)

    def whole(self) -> str:
        return "\n\n".join(filter(None, [self.text, *(child.whole() for child in self.children)]))


@dataclass(frozen=True)
class _Part:
    mark: str | None
    italic: bool
    caption: str
    text: str
    page: int | None
    nested: bool = False
    """Follows another mark on its line, so it must be deeper."""


@dataclass(frozen=True)
class _Open:
    """A paragraph that the next one may belong to."""

    level: float
    mark: str
    paragraph: Paragraph

    @property
    def is_term(self) -> bool:
        return self.level % 1 != 0


def outline(body: Sequence[Block]) -> Paragraph:
    """A section's paragraphs as a tree."""
    parts = [part for block in body for part in _parts(block)]
    italics = any(part.italic for part in parts)
    root = Paragraph()
    opened = [_Open(-1, "", root)]
    for position, part in enumerate(parts):
        last = opened[-1]
        if part.mark:
            following = next((later.mark for later in parts[position + 1 : position + 9] if later.mark), None)
            level: float = _level(
                part, {each.level: each.mark for each in opened if each.mark}, following, italics
            )
            if last.is_term and level < last.level and part.mark in ("1", "a", "i", "A"):
                level = ceil(last.level)  # the term's own list
            step = f"({part.mark})"
        elif part.caption:
            # A defined term stands half a level inside the paragraph that holds the definitions.
            level = next((each.level for each in opened if each.is_term), last.level + 0.5)
            step = f' ("{part.caption.partition(", for ")[0]}")'
        else:
            last.paragraph.text = f"{last.paragraph.text}\n\n{part.text}".strip()
            last.paragraph.page = last.paragraph.page or part.page
            continue
        while opened[-1].level >= level:
            opened.pop()
        parent = opened[-1].paragraph
        parent.children.append(Paragraph(parent.path + step, part.caption, part.text, part.page))
        opened.append(_Open(level, part.mark or "", parent.children[-1]))
    return root


def _parts(block: Block) -> Iterator[_Part]:
    for text in re.split(r"(?:(?<=[.:;—])|(?<=; and)|(?<=; or)) *\n\s*(?=\(\*?\w{1,5}\*?\)[ (])", block.text):
        if _SOURCE_NOTE.fullmatch(text):
            continue
        if not _mark_at(text, 0):
            term = _TERM.match(text)
            defines = term and re.search(
                r"\b(means|includes|is|see)\b|^\W*$|^\W+\(", text[term.end() :][:120]
            )
            yield _Part(
                None,
                False,
                (term[1] or term[2]).strip(".:, ").replace("\\", "") if term and defines else "",
                text,
                block.page,
            )
            continue
        start = 0
        while mark := _mark_at(text, start):
            caption = _CAPTION.match(text, mark.end())
            assert caption
            end = caption.end() if _mark_at(text, caption.end()) else len(text)
            own = f"({mark[2]}){text[mark.end() : end]}".rstrip()
            name = (caption[1] or caption[2] or "").strip(".: ")
            yield _Part(mark[2], bool(mark[1]), name, own, block.page, nested=start > 0)
            start = end


def _mark_at(text: str, position: int) -> re.Match[str] | None:
    mark = _MARK.match(text, position)
    return mark if mark and any(mark[2] in marks for marks in _LEVELS) else None


def _level(part: _Part, opened: dict[float, str], following: str | None, italics: bool) -> int:
    """(i) may be a letter or a numeral, and (1) is used at two depths: take the reading that skips least."""
    deepest = max(opened, default=-1)

    def strain(level: int) -> float:
        marks = _LEVELS[level]
        expected = marks.index(opened[level]) + 1 if level in opened else 0
        skipped = marks.index(part.mark or "") - expected
        cost = 100.0 if skipped < 0 else min(skipped, 5) * (1 if level in opened or level == 0 else 3)
        cost += 4 * max(level - deepest - 1, 0) + 50 * (part.nested and level <= deepest)
        cost += 50 * (italics and part.italic != (level >= _FIRST_ITALIC_LEVEL))
        if part.mark == "i" and level and following not in ("ii", "A"):
            cost += 1  # a list has more than one item
        if level == _FIRST_ITALIC_LEVEL and following == "i":
            cost += 1  # a sixth level is rare
        return cost - level / 100

    return min((level for level, marks in enumerate(_LEVELS) if part.mark in marks), key=strain)
