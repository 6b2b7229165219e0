"""Markdown as each channel can show it."""

import html
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from linkify_it import LinkifyIt
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# No HTML and no images: a model can be talked into either, and an image's URL is fetched unasked.
_PARSER = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable("image")
)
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
            return style.bold.format(_inline(node, style))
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
    inside = "".join(_inline(child, style) for child in node.children)
    match node.type:
        case "text":
            return style.escape(node.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return style.code.format(style.escape(node.content))
        case "strong" | "em" | "s":
            return {"strong": style.bold, "em": style.italic, "s": style.strike}[node.type].format(inside)
        case "link":
            url = style.escape(str(node.attrs["href"]))
            return url if inside in ("", url) else f"{inside}: {url}"
        case _:
            return inside
