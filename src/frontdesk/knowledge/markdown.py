"""Markdown and plain text, with optional front matter."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

import yaml
from markdown_it import MarkdownIt

from frontdesk.core.superscripts import lowered, raised
from frontdesk.knowledge.document import Block, Document, Unreadable

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n([\w -]+:.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
# "**Do you deliver?**" on a line of its own is how many people write a heading.
_BOLD_LINE = re.compile(r"\*\*([^*\n]{1,150}[^*\n.])\*\*")
_LONGEST_HEADING = 400
_CODE_OR_STRUCK = re.compile(
    r"(`[^`\n]+`)|(?<![~\\])~~(?=[^\s~])[^~]+(?<=\S)~~ ?|<(del|s|strike)>[^<]*</\2> ?"
)
_SHIFTED = re.compile(r"<(sup|sub)>([^<]*)</\1>")
_parser = MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])


def read_markdown(text: str) -> Document:
    fields: Any = {}
    if match := _FRONT_MATTER.match(text):
        try:
            fields = yaml.load(match[1], yaml.BaseLoader)  # every value stays text: "no" is Norwegian
        except yaml.YAMLError as error:
            raise Unreadable(f"its front matter is not valid YAML: {' '.join(str(error).split())}") from error
        text = text[match.end() :]
    return described(blocks(text), fields if isinstance(fields, dict) else {})


def blocks(text: str) -> list[Block]:
    text = _COMMENT.sub("", text)  # notes that a reader of the page would not see
    lines, tokens = text.split("\n"), _parser.parse(text)
    found = []
    for position, token in enumerate(tokens):
        if token.level or not token.map or token.type == "hr":
            continue
        source = "\n".join(lines[slice(*token.map)]).strip()
        if token.type not in ("fence", "code_block"):
            source = _as_shown(source)
        # In plain text, a rule under a paragraph would make all of it a heading.
        if token.type == "heading_open" and len(source) <= _LONGEST_HEADING:
            found.append(Block(_as_shown(tokens[position + 1].content).strip("* "), int(token.tag[1])))
        elif bold := _BOLD_LINE.fullmatch(source):
            found.append(Block(bold[1], 6))
        else:
            found.append(Block(source))
    return [block for block in found if block.text]


def _as_shown(text: str) -> str:
    text = _CODE_OR_STRUCK.sub(lambda match: match[1] or "", text)
    return _SHIFTED.sub(lambda match: (raised if match[1] == "sup" else lowered)(match[2]), text).strip()


def described(body: list[Block], fields: Mapping[str, Any]) -> Document:
    """A document whose details are in `fields`. Those that we do not know become metadata."""
    rest = {
        re.sub(r"[ -]", "_", key.strip().lower()): str(value).strip()
        for key, value in fields.items()
        if isinstance(value, str | int | float) and str(value).strip()
    }
    title, label, url = rest.pop("title", ""), rest.pop("label", ""), rest.pop("url", None)
    if url and not url.lower().startswith(("http://", "https://")):
        raise Unreadable(f"its url must begin with https:// or http://, but is {url!r}")
    written = rest.pop("as_of", None)
    try:
        as_of = date.fromisoformat(written[:10]) if written else None
    except ValueError:
        raise Unreadable(f"its as_of must be a date written like 2026-01-31, but is {written!r}") from None
    return Document(body, title, label, url, as_of, rest)
