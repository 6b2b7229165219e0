"""The current text of 20 CFR Part 656, from eCFR's versioner API."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from xml.etree.ElementTree import Element, ParseError, fromstring

from pydantic import BaseModel, ValidationError

from frontdesk import FrontdeskError, Sources

from .wording import counted

ECFR_URL = "https://www.ecfr.gov"
TITLE, PART = 20, "656"

_SECTION_FILE = re.compile(rf"(?:^|/){TITLE}-cfr-{PART}\.\d+[a-z]?\.md$")
_SKIPPED = ("HEAD", "CITA", "XREF", "EDNOTE", "SECAUTH")
_PARAGRAPH = re.compile(r"P|FP(-.*)?|HD\d|PSPACE")


@dataclass(frozen=True)
class Section:
    number: str
    markdown: str

    @property
    def url(self) -> str:
        return f"{ECFR_URL}/current/title-{TITLE}/section-{self.number}"


class _Title(BaseModel):
    number: int
    up_to_date_as_of: date | None = None


class _Titles(BaseModel):
    titles: list[_Title]


async def update(sources: Sources, base_url: str) -> str:
    """Replace every copy of the part's sections, also one added from files, so that none is cited stale."""
    as_of, sections = await fetch_part(base_url)
    current = {f"ecfr/{TITLE}-cfr-{section.number}.md": section for section in sections}
    statuses = Counter(
        [
            await sources.add(name, section.markdown, url=section.url, as_of=as_of)
            for name, section in current.items()
        ]
    )
    for name in await sources.names():
        if _SECTION_FILE.search(name) and name not in current:
            await sources.remove(name)
            statuses["earlier removed"] += 1
    counts = ", ".join(f"{count} {status}" for status, count in statuses.items())
    return f"{TITLE} CFR Part {PART}, as of {as_of}: {counted(len(sections), 'section')} ({counts})."


async def fetch_part(base_url: str) -> tuple[date, list[Section]]:
    """The day up to which eCFR is current, and the part's sections on that day."""
    import aiohttp

    api = f"{base_url.rstrip('/')}/api/versioner/v1"
    timeout = aiohttp.ClientTimeout(total=120, connect=15)
    try:
        # The text is served only compressed, which aiohttp asks for, and only up to the title's own date.
        async with aiohttp.ClientSession(timeout=timeout, raise_for_status=True, trust_env=True) as http:
            async with http.get(f"{api}/titles.json") as response:
                titles = _Titles.model_validate_json(await response.read()).titles
            as_of = next((title.up_to_date_as_of for title in titles if title.number == TITLE), None)
            if as_of is None:
                raise FrontdeskError(f"eCFR does not list title {TITLE}. Nothing was changed.")
            async with http.get(f"{api}/full/{as_of}/title-{TITLE}.xml", params={"part": PART}) as response:
                sections = list(_sections(fromstring(await response.read())))
    except (aiohttp.ClientError, TimeoutError) as error:
        raise FrontdeskError(
            f"eCFR could not be read: {error or 'it timed out'}. Nothing was changed."
        ) from error
    except (ValidationError, ParseError) as error:
        raise FrontdeskError("eCFR's answer is not in the form of its API. Nothing was changed.") from error
    if not sections:
        raise FrontdeskError(f"eCFR sent no sections of part {PART}. Nothing was changed.")
    return as_of, sections


def _sections(part: Element) -> Iterator[Section]:
    for section in part.iter("DIV8"):
        number, body = section.get("N", "").strip("§ "), list(_blocks(section))
        if body and re.fullmatch(rf"{PART}\.\d+[a-z]?", number):  # A reserved section has no body.
            heading = " ".join("".join(head.itertext()) for head in section.findall("HEAD"))
            yield Section(number, "\n\n".join([f"# {TITLE} CFR {' '.join(heading.split())}", *body]) + "\n")


def _blocks(parent: Element) -> Iterator[str]:
    for element in parent:
        if _PARAGRAPH.fullmatch(element.tag):
            yield from filter(None, [_inline(element)])
        elif element.tag in ("TABLE", "GPOTABLE"):
            rows = [
                [_inline(cell) for cell in row] for row in element.iter() if row.tag in ("TR", "BOXHD", "ROW")
            ]
            rows[1:1] = [["---"] * len(row) for row in rows[:1]]
            yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
        elif element.tag not in _SKIPPED:
            yield from _blocks(element)


def _inline(element: Element) -> str:
    """Italics are kept: they mark captions, defined terms and the deepest level of numbering."""

    def plain(text: str | None) -> str:
        return (text or "").replace("*", r"\*")

    parts = [plain(element.text)]
    for child in element:
        text = plain("".join(child.itertext()))
        italic = child.tag == "I" or (child.tag == "E" and child.get("T") == "03")
        parts += [
            re.sub(r"\S(?:.*\S)?", r"*\g<0>*", text, flags=re.DOTALL) if italic else text,
            plain(child.tail),
        ]
    return " ".join("".join(parts).split())
