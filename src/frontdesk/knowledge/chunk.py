"""Cutting documents into passages along their own structure, each with the label that cites it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from itertools import groupby

from semantic_text_splitter import MarkdownSplitter

from frontdesk.knowledge.document import Block, Document
from frontdesk.knowledge.legal import CITATION, SECTION_HEADING, Paragraph, outline
from frontdesk.knowledge.passage import Passage

# About 400 tokens. Counting characters needs no model, and a change of embedder keeps the same passages.
MAX_CHARACTERS = 1600
# A legal paragraph stays with its subparagraphs only while the whole is short, so that labels are exact.
_LEGAL_GROUP = 900
_LEAD_IN = 400
_TABLE_NAME = 200

_NUMBERED = re.compile(r"(?:Section|Article|Artículo|Pasal|Rule) (\d+(?:\.\d+)*)|(\d+(?:\.\d+)+)\b", re.I)
_AS_OF = re.compile(r"(?:^|\. )[*_]*As of:? ([\w ,-]{8,20}?)[*_]*(?:\.|$)", re.M)
_TABLE_HEAD = re.compile(r"\|.*\|\n\|[ :|-]+\|\n")
# The splitter's time grows with the square of a paragraph's length.
_STRETCH = re.compile(r".{1,20000}(?:\n\n|\Z)|.{1,20000}[.\n]\s|.{1,20000}\s|.{1,20000}", re.DOTALL)
_splitter = MarkdownSplitter(MAX_CHARACTERS)


def chunk(document: Document, source: str, fallback_title: str) -> Iterator[Passage]:
    """The passages, in order, with no ids yet. `fallback_title` names a document that has none."""
    body = document.blocks if document.own_id else [_promoted(block) for block in document.blocks]
    levels = [block.level for block in body if block.level]
    opens_with_title = body and body[0].level == 1 and levels.count(1) == 1
    title = document.title or (body[0].text if opens_with_title else "")
    name = document.label or title or document.source or fallback_title
    template = Passage(
        id="",
        source=document.source or source,
        label=f"{name}, {document.own_id}" if document.own_id and not (document.label or title) else name,
        text="",
        url=document.url,
        as_of=document.as_of or _stated_date([block for block in body[:2] if not block.level]),
        title=title,
        metadata=document.metadata,
        own_id=document.own_id,
    )
    code = _code(name) or next(filter(None, (_code(block.text) for block in body[:3] if block.level)), "")
    for headings, content in _sections(body):
        under = replace(template, headings=tuple(heading for heading in headings if heading != title))
        numbered = (SECTION_HEADING.fullmatch(heading) for heading in reversed([title, *headings]))
        if match := next(filter(None, numbered), None):
            cited = f"{_code(match[0]) or code or f'{name} §'} {match['number']}"
            if document.label and not _code(document.label) and document.label not in cited:
                cited = f"{document.label}, {cited}"
            yield from _paragraphs(outline(content), replace(under, label=cited, section=match["number"]), "")
        else:
            yield from _prose(content, under)


def _code(text: str) -> str:
    match = CITATION.match(f"{text} 0")
    return match["code"].replace("C.F.R.", "CFR") if match else ""


def _promoted(block: Block) -> Block:
    """Plain text and PDFs do not mark their headings, but a line such as "§ 12.3 Fees." is one."""
    match = None if block.level else SECTION_HEADING.fullmatch(block.text)
    return replace(block, level=2) if match and match["title"] else block


def _sections(body: Sequence[Block]) -> Iterator[tuple[list[str], list[Block]]]:
    above: list[Block] = []
    content: list[Block] = []
    for block in [*body, Block("", level=1)]:
        if not block.level:
            content.append(block)
            continue
        if content:
            yield [heading.text for heading in above], content
        elif (
            above and above[-1].level >= block.level
        ):  # nothing is under it, so it is the content: "Call 555"
            yield [heading.text for heading in above[:-1]], [replace(above[-1], level=0)]
        above, content = [*(heading for heading in above if heading.level < block.level), block], []


def _prose(content: list[Block], under: Passage) -> Iterator[Passage]:
    heading = under.headings[-1] if under.headings else ""
    label = f"{under.label}: {heading}" if heading else under.label
    under = replace(under, as_of=_stated_date(content) or under.as_of)
    if citation := CITATION.search(heading):  # commentary, such as "Sunday ads (20 CFR 656.17(e))"
        under = replace(under, metadata={**under.metadata, "explains": citation["number"] + citation["path"]})
    number = _NUMBERED.match(heading)
    section = number and (number[1] or number[2])
    for page, on_page in groupby(content, lambda block: block.page):
        for text in _pieces([block.text for block in on_page]):
            cited = f"{label}, p. {page}" if page else label
            yield replace(under, label=cited, text=text, page=page, section=section)


def _stated_date(content: Sequence[Block]) -> date | None:
    """From a sentence that says only that, such as "As of February 2024"."""
    for written in (found for block in content for found in _AS_OF.findall(block.text)):
        for pattern in ("%Y-%m-%d", "%B %d, %Y", "%d %B %Y", "%B %Y"):
            with suppress(ValueError):
                return datetime.strptime(written, pattern).date()  # noqa: DTZ007
    return None


def _split(text: str) -> list[str]:
    if len(text) <= MAX_CHARACTERS:
        return [text.strip()] if text.strip() else []
    return [piece for stretch in _STRETCH.findall(text) for piece in _splitter.chunks(stretch)]


def _pieces(blocks: list[str]) -> Iterator[str]:
    """A table that does not fit beside its neighbours stands alone, under the line that introduces it."""
    prose: list[str] = []
    fits = sum(len(text) + 2 for text in blocks) <= MAX_CHARACTERS
    for text in blocks:
        if fits or not (head := _TABLE_HEAD.match(text)):
            prose.append(text)
            continue
        name = f"{prose.pop()}\n\n" if prose and len(prose[-1]) <= _TABLE_NAME else ""
        yield from _split("\n\n".join(prose))
        prose = []
        for table in _rows(name + head[0], text[head.end() :]):
            yield from _split(table)
    yield from _split("\n\n".join(prose))


def _rows(head: str, rows: str) -> list[str]:
    """A long table as several, since its rows mean nothing without the header."""
    tables = [head]
    for row in rows.split("\n"):
        if len(tables[-1]) + len(row) >= MAX_CHARACTERS and tables[-1] != head:
            tables.append(head)
        tables[-1] += f"{row}\n"
    return tables


def _paragraphs(paragraph: Paragraph, under: Passage, lead_in: str) -> Iterator[Passage]:
    """`lead_in` is the unfinished sentence that a list item completes, without which it can mislead."""
    if paragraph.caption:
        under = replace(under, headings=(*under.headings, paragraph.caption))
    whole = paragraph.whole()
    says_something = len(re.findall(r"\w+", paragraph.text.replace(paragraph.caption, "", 1))) > 1
    introduces = says_something and paragraph.text.endswith((":", "—", "-"))
    fits = len(whole) <= (MAX_CHARACTERS - len(lead_in) - 2 if introduces else _LEGAL_GROUP)
    only_a_step = not paragraph.path or (not says_something and len(paragraph.children) == 1)
    together = not paragraph.children or (fits and not only_a_step)
    own = whole if together else paragraph.text
    if together or (says_something and not (introduces and len(own) <= _LEAD_IN)):
        label, section = under.label + paragraph.path, f"{under.section}{paragraph.path.partition(' ')[0]}"
        for text in _split(f"{lead_in}\n\n{own}"):
            yield replace(under, label=label, section=section, text=text, page=paragraph.page)
    if not together:
        opening = own if len(own) <= _LEAD_IN else re.split(r"(?<=[a-z)]\.) +(?=[A-Z])", own)[-1]
        for child in paragraph.children:
            yield from _paragraphs(child, under, opening if introduces else "")
