"""Markdown and choices, as each channel can show them."""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any
from urllib.parse import unquote

from linkify_it import LinkifyIt
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

from frontdesk.core.ids import digest
from frontdesk.core.messages import Choice

# Stars in a sum, a size or a dialling code: 20*30*40, (2+3)*4, 2**10, *123*4#.
_STARS_AS_SIGNS = re.compile(r"(?<=[A-Za-z0-9)%\"'])\*(?=[A-Za-z0-9($#])|(?<=\d)\*+(?=\d)")
_MARKS_BEFORE_A_WORD = re.compile(r"[*_~]+(?=[A-Za-z0-9])")
_UNFINISHED_URL = re.compile(r"://[!#-'*-;=?-~]*\Z")
_LONGEST_URL = 500

_SHORTENED = "sha256:"


def _marks_that_are_text(state: StateInline, silent: bool) -> bool:
    """CommonMark would take these for emphasis, and drop them."""
    text, at = state.src, state.pos
    marks = _STARS_AS_SIGNS.match(text, at, state.posMax)
    if not marks and (marks := _MARKS_BEFORE_A_WORD.match(text, at, state.posMax)):
        marks = marks if _UNFINISHED_URL.search(text, max(at - _LONGEST_URL, 0), at) else None
    if marks:
        state.pending += "" if silent else marks[0]
        state.pos = marks.end()
    return bool(marks)


# No HTML and no images: a model can be talked into either, and an image's URL is fetched unasked.
_PARSER = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable("image")
)
_PARSER.inline.ruler.before("strikethrough", "marks_that_are_text", _marks_that_are_text)
_LINK = re.compile(r"://|\w@\w|\w\.[a-z]{2,}\b")
_ADDRESSES = LinkifyIt(options={"fuzzy_link": True, "fuzzy_email": True})
_PLAIN_LINE = re.compile(r"[^\W\d_][^\n\r\0\\`*_\[<&~|]*(?<!\s)")
_BREAKS = (r"\n\n", r"\n", r"(?<=[.!?]) ", r" ")


@dataclass(frozen=True)
class Style:
    """A channel's inline markup, as format strings. The default is plain text."""

    bold: str = "{}"
    italic: str = "{}"
    strike: str = "{}"
    code: str = "{}"
    escape: Callable[[str], str] = str
    in_text: bool = False
    """Whether the marks are ordinary characters that the app looks for, as WhatsApp's stars are."""

    def apply(self, markup: str, text: str) -> str:
        """Marks in the text work within one line, and would become part of a link that they touched."""
        if not self.in_text:
            return markup.format(text)
        return "\n".join(_mark_words(markup, line) for line in text.split("\n"))


def _mark_words(markup: str, line: str) -> str:
    pieces = []
    for is_link, words in groupby(line.split(" "), lambda word: bool(_LINK.search(word))):
        piece = " ".join(words)
        # A mark among the words would end the markup early.
        safe = not is_link and piece.strip() and markup[0] not in piece
        pieces.append(piece.replace(piece.strip(), markup.format(piece.strip()), 1) if safe else piece)
    return " ".join(pieces)


def render_html(markdown: str) -> str:
    return str(_PARSER.render(markdown))


def render_plain_html(text: str) -> str:
    """Text that is not Markdown, as it was typed, with its web and email addresses as links."""
    pieces, at = [], 0
    for link in _ADDRESSES.match(text) or ():
        anchor = f'<a href="{html.escape(link.url)}">{html.escape(link.raw)}</a>'
        pieces += [html.escape(text[at : link.index]), anchor]
        at = link.last_index
    return f'<p class="plain">{"".join(pieces)}{html.escape(text[at:])}</p>'


def render_markdown(markdown: str, style: Style = Style()) -> str:
    if _PLAIN_LINE.fullmatch(markdown):  # Most replies, and parsing costs as much as storing them.
        return style.escape(markdown)
    return _blocks(SyntaxTreeNode(_PARSER.parse(markdown)).children, style, "\n\n")


def length(text: str) -> int:
    """In UTF-16 units, the strictest way that providers count."""
    return len(text.encode("utf-16-le")) // 2


def split_text(text: str, limit: int) -> list[str]:
    """Pieces of at most `limit`, cut at the largest break there is. Only a word longer than that is broken."""
    pieces = []
    while length(text) > limit:
        head = text.encode("utf-16-le")[: limit * 2].decode("utf-16-le", "ignore")
        cuts = ([match.start() for match in re.finditer(each, text[: len(head) + 1])] for each in _BREAKS)
        last = [found[-1] for found in cuts if found and found[-1] > 0]
        cut = next((at for at in last if at > len(head) // 2), max(last, default=len(head)))
        pieces.append(text[:cut].strip())
        text = text[cut:].strip()
    return [piece for piece in (*pieces, text) if piece.strip()]


def _blocks(nodes: Iterable[SyntaxTreeNode], style: Style, between: str) -> str:
    return between.join(filter(None, (_block(node, style) for node in nodes)))


def _block(node: SyntaxTreeNode, style: Style) -> str:
    match node.type:
        case "heading":
            return _styled(node, style, "bold")
        case "bullet_list" | "ordered_list":
            lines = []
            for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                marker = f"{number}." if node.type == "ordered_list" else "•"
                lines.append(f"{marker} " + _blocks(item.children, style, "\n").replace("\n", "\n  "))
            return "\n".join(lines)
        case "blockquote":
            return re.sub("(?m)^", style.escape("> "), _blocks(node.children, style, "\n"))
        case "fence" | "code_block":
            return style.escape(node.content.rstrip())
        case "table":
            # Columns do not survive a phone's width, so each row names its cells.
            head, *rows = [
                [_inline(cell, style) for cell in row.children]
                for part in node.children
                for row in part.children
            ]
            named = (
                ", ".join(f"{name}: {cell}".lstrip(": ") for name, cell in zip(head, row, strict=True))
                for row in rows
            )
            return "\n".join(f"• {row}" for row in named) or ", ".join(head)
        case _:
            return _inline(node, style)


def _inline(node: SyntaxTreeNode, style: Style) -> str:
    match node.type:
        case "text":
            return style.escape(node.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            code = style.escape(node.content)
            return code if style.in_text and _is_inside_a_word(node) else style.apply(style.code, code)
        case "strong" | "em" | "s" if not (style.in_text and _is_inside_a_word(node)):
            return _styled(node, style, {"strong": "bold", "em": "italic", "s": "strike"}[node.type])
        case "link":
            url, label = str(node.attrs["href"]), _children(node, Style())
            if label and label in (unquote(url), url.removeprefix("mailto:"), url.removeprefix("tel:")):
                return style.escape(url if "://" in url else label)
            return f"{_children(node, style)}: {style.escape(url)}" if label else style.escape(url)
        case _:
            return _children(node, style)


def _children(node: SyntaxTreeNode, style: Style) -> str:
    text, ends_in_link = "", False
    for child in node.children:
        if piece := _inline(child, style):
            # A word that touched the end of a link would become part of it.
            is_word = piece[0].isalnum() or child.type not in ("text", "softbreak", "hardbreak")
            text += f" {piece}" if ends_in_link and is_word else piece
            ends_in_link = child.type != "text" and "://" in piece.rpartition(" ")[2]
    return text


def _styled(node: SyntaxTreeNode, style: Style, name: str) -> str:
    """What is bold inside something bold gets no second pair of marks."""
    markup, within = getattr(style, name), dict[str, Any]({name: "{}"})
    inside = _children(node, replace(style, **within))
    return inside if markup == "{}" else style.apply(markup, inside)


def _is_inside_a_word(node: SyntaxTreeNode) -> bool:
    """There the app would show the marks themselves."""
    before, after = node.previous_sibling, node.next_sibling
    return bool((before and before.content[-1:].isalnum()) or (after and after.content[:1].isalnum()))


def numbered(choices: Sequence[Choice]) -> str:
    """Choices as text, for when they do not fit the channel's buttons."""
    return "\n".join(f"{number}. {choice.label}" for number, choice in enumerate(choices, 1))


def as_buttons(
    choices: Sequence[Choice], *, most: int, label_length: int, id_bytes: int
) -> tuple[str, list[Choice]]:
    """Plain text to add to the message, and buttons within a provider's limits.

    Labels that do not fit are listed in the text, and the buttons show their numbers. An id that does not fit
    gets a stand-in of 39 bytes, which the inbox turns back when it is tapped.
    """
    fit = len(choices) <= most and all(0 < length(each.label.strip()) <= label_length for each in choices)
    buttons = [
        Choice(
            each.id if 0 < len(each.id.encode()) <= id_bytes else _stand_in(each.id),
            each.label.strip() if fit else str(number),
        )
        for number, each in enumerate(choices[:most], 1)
    ]
    return "" if fit else f"\n\n{numbered(choices)}", buttons


def is_stand_in(picked: str | None) -> bool:
    return picked is not None and picked.startswith(_SHORTENED)


def stood_for(picked: str | None, offered: Iterable[Choice]) -> str | None:
    """The whole id. If it is not found the stand-in stays, like any button that is out of date."""
    return next((each.id for each in offered if _stand_in(each.id) == picked), picked)


def _stand_in(id: str) -> str:
    return f"{_SHORTENED}{digest(id)[:32]}"
