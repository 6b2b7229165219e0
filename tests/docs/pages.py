"""The manual's pages, and the blocks of code in them."""

from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")])


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    line: int
    lead: str
    """The paragraph before it."""


def blocks(page):
    lead = ""
    for token in MarkdownIt().parse(page.read_text()):
        if token.type == "inline":
            lead = token.content
        elif token.type == "fence":
            yield Block(token.info, token.content, token.map[0] + 1, lead)
