"""A page of HTML as its reader sees it, without the site's navigation. Word and PowerPoint come this way too."""

import re
from dataclasses import dataclass
from itertools import islice

import css_inline
from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector, UnicodeDammit
from markdownify import MarkdownConverter

from frontdesk.core.superscripts import lowered, raised
from frontdesk.core.tables import decode
from frontdesk.knowledge.document import MAX_TAGS, Block, Unreadable, check_tags
from frontdesk.knowledge.grid import Grid, as_markdown, tables_in
from frontdesk.knowledge.markdown import blocks

_NOT_TEXT = "head, title, script, style, noscript, template, svg, img, iframe, select, textarea, video, audio"
_NAVIGATION = (
    "nav, menu, search, dialog:not([open]), [role=navigation], [role=search], [role=menu], [role=menubar], "
    "[role=dialog], [role=alertdialog], .mw-editsection, [class*=breadcrumb i]:not(body, html, :has(h1, p)), "
    "[id*=cookie i]:has(button):not(:has(h1, main)), [class*=cookie i]:has(button):not(:has(h1, main))"
)
_MAIN = "main, [role=main]"
_FOOTER = "footer, [role=contentinfo], #footer, .footer, .site-footer"
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = ("div", "p", "ul", "ol", "table", "section", "header", "aside", "footer", "center")
_SKIP_LINK = re.compile(
    r"(skip|jump|back|go|return|saltar|ir|volver|aller|langsung|lewati|kembali)\b|top$", re.I
)
_MENU_NAME = re.compile("nav|menu|sidebar|header", re.I)
_CONTACTS = ("tel:", "mailto:", "sms:", "https://wa.me")
_FOLDED = re.compile(r"accordion|collaps|answer|faq|tab-?(pane|content|panel)|toggle", re.I)
# What the usual class names mean, for a saved page that has lost its style sheets.
_USUAL_STYLES = """
.sr-only, .visually-hidden, .screen-reader-text, .hidden:not([class*=":"]), .d-none:not([class*=-block],
  [class*=-flex], [class*=-inline], [class*=-table], [class*=-grid]) { display: none }
.line-through, .text-decoration-line-through { text-decoration: line-through }
"""
# A page is read as on a laptop, where these rules apply.
_WIDE_SCREEN = re.compile(
    r"@media[a-z ]{0,20}\(\s*(min-width\s*:|width\s*>=?)\s*(1[012]\d\d|\d{1,3})(\.\d+)?[a-z]+\s*\)\s*\{"
)
_NO_SIZE = re.compile(r"0(\.0*)?[a-z%]*|1px")
_converter = MarkdownConverter(heading_style="atx", escape_underscores=False)


@dataclass(frozen=True)
class Page:
    title: str
    body: list[Block]
    footer: list[Block]


def decode_html(data: bytes, declared: str | None = None) -> str:
    if not (declared := declared or EncodingDetector.find_declared_encoding(data, is_html=True)):
        return decode(data)
    # Browsers read Latin-1 and ASCII as Windows-1252. A page that is valid UTF-8 is that, whatever it says.
    declared = "cp1252" if declared.lower() in ("iso-8859-1", "latin1", "us-ascii") else declared
    return UnicodeDammit(data, user_encodings=["utf-8", declared]).unicode_markup or ""


def read_page(data: bytes, style_sheets: str = "") -> Page:
    check_tags(data.count(b"<"))
    markup, linked = (_WIDE_SCREEN.sub("@media screen{", each) for each in (decode_html(data), style_sheets))
    # This also mends the markup as a browser does. It fetches nothing.
    styled = css_inline.inline(
        markup, link_tags="remove", media_type="screen", extra_css=_USUAL_STYLES + linked
    )
    page = BeautifulSoup(styled, "html.parser")
    title = page.head.title.get_text(" ", strip=True) if page.head and page.head.title else ""
    _drop(page, _NOT_TEXT)
    _mark_questions(page)
    _apply_styles(page, _controlled(page))
    _drop_navigation(page)
    footers = [
        each for each in page.select(_FOOTER) if not each.find_parent(("main", "article", "blockquote"))
    ]
    footer = [block for each in footers if not each.find("h1") for block in _blocks(each.extract())]
    return Page(title, _blocks(page), footer)


def read_converted(markup: str) -> list[Block]:
    """For what a converter wrote, which has no styles and no navigation."""
    check_tags(markup.count("<"))
    page = BeautifulSoup(markup, "html.parser")
    _drop(page, 'a[href^="#footnote-ref"], a[href^="#endnote-ref"]')
    for note in page.select("sup > a[href^='#']"):
        note.string = note.get_text().strip("[]")
    _apply_styles(page, set())
    return _blocks(page)


def _drop(page: Tag, selector: str) -> None:
    for element in page.select(selector):
        element.extract()


def _mark_questions(page: Tag) -> None:
    """What opens an answer is its heading."""
    for element in page.select(
        "summary, dt, button, [role=button], label, a[href^='#'][data-toggle], a[aria-controls]"
    ):
        text = element.get_text(" ", strip=True)
        opens = (
            element.has_attr("aria-expanded") and not element.find_parent("header") and len(text.split()) > 1
        )
        if element.name in ("summary", "dt") or text.endswith("?") or opens:
            element.name = "span" if element.find_parent(_HEADINGS) or element.find(_HEADINGS) else "h6"


def _controlled(page: Tag) -> set[str]:
    """The ids of the panels that a click unfolds."""
    names = ("aria-controls", "data-target", "data-bs-target")
    return {
        target.lstrip("#")
        for element in page.select(", ".join(f"[{name}]" for name in names))
        for name in names
        for target in str(element.get(name, "")).split()
    }


def _style(element: Tag) -> dict[str, str]:
    written = str(element.get("style", "")).lower().replace("!important", "")
    return {
        name.strip(): value.strip() for name, _, value in (each.partition(":") for each in written.split(";"))
    }


def _apply_styles(parent: Tag, controlled: set[str], background: str = "") -> None:
    for element in parent.find_all(recursive=False):
        style = _style(element)
        behind = style.get("background-color") or style.get("background") or background
        decoration = style.get("text-decoration", "") + style.get("text-decoration-line", "")
        is_struck = element.name in ("del", "s", "strike") or "line-through" in decoration
        if is_struck or (_is_hidden(element, style, behind) and not _can_be_shown(element, controlled)):
            element.extract()
        else:
            _apply_styles(element, controlled, behind)
            _shift(element, style)


def _is_hidden(element: Tag, style: dict[str, str], background: str) -> bool:
    def redone(name: str) -> bool:
        return element.select_one(f"[style*={name}]") is not None

    sizes = (style.get(name, "auto") for name in ("height", "max-height", "width"))
    offsets = (style.get(name, "") for name in ("left", "top", "text-indent", "margin-left"))
    # A page's scripts fade in what it means to animate.
    animated = any(name.startswith(("transform", "transition", "animation", "will-change")) for name in style)
    colour = _colour(style.get("color", ""))
    return bool(
        element.has_attr("hidden")
        or style.get("display") == "none"
        or style.get("visibility") in ("hidden", "collapse")
        or (style.get("opacity") in ("0", "0.0", "0%") and not animated)
        or (_NO_SIZE.fullmatch(style.get("font-size", "")) and not redone("font-size"))
        or (style.get("overflow") == "hidden" and any(map(_NO_SIZE.fullmatch, sizes)))
        or any(re.fullmatch(r"-(\d{4,}px|\d{3,}r?em|999px)", offset) for offset in offsets)
        or (colour == "transparent" and not any("background-clip" in name for name in style))
        or (colour and colour == _colour(background) and not redone("color"))
    )


def _colour(written: str) -> str:
    written = written.replace(" ", "")
    return "white" if written in ("#fff", "#ffffff", "rgb(255,255,255)") else written


def _can_be_shown(element: Tag, controlled: set[str]) -> bool:
    """A folded answer or a tab is read with one click, and some pages hide everything until they have loaded."""
    if element.name in ("html", "body", "main") or element.find("main"):
        return True
    before = element.find_previous_sibling()
    # A hidden block with its own question is a whole entry that was taken down.
    is_block = element.name in (*_BLOCKS, "dd") and not next(element.stripped_strings, "").endswith("?")
    return bool(
        element.get("id") in controlled
        or element.get("role") == "tabpanel"
        or element.get("hidden") == "until-found"
        or (is_block and _FOLDED.search(" ".join(element.get_attribute_list("class"))) and before)
        or (is_block and before and before.get_text().strip().endswith("?") and not _is_answered(element))
    )


def _is_answered(hidden: Tag) -> bool:
    """Whether a visible answer follows, in which case the hidden one is a draft or an old one."""
    after = hidden.find_next_sibling()
    return bool(
        after and after.name == hidden.name and "?" not in after.get_text() and after.get_text().strip()
    )


def _shift(element: Tag, style: dict[str, str]) -> None:
    position = {"sup": "super", "sub": "sub"}.get(element.name) or style.get("vertical-align", "")
    position = position or style.get("font-variant-position", "")
    if element.name == "span" and position not in ("super", "sub"):
        offset = style.get("top", "") if style.get("position") == "relative" else ""
        nudged = re.fullmatch(r"(-?)[\d.]+[a-z%]+", offset or position)
        up = position in ("top", "text-top") or (nudged and bool(nudged[1]) == bool(offset))
        if (up or nudged) and "font-size" in style and element.get_text().isdigit():
            position = "super" if up else "sub"
    if position in ("super", "sub") and element.name not in (*_BLOCKS, "td", "th", "tr"):
        text = element.get_text()
        is_reference = element.find("a") and text.strip().startswith("[")
        element.replace_with("" if is_reference else (raised if position == "super" else lowered)(text))


def _drop_navigation(page: Tag) -> None:
    _drop(page, _NAVIGATION)
    _drop(page, "button, form label, header label, [role=banner] label")
    for link in page.select("a[href*='#']"):
        text = link.get_text(strip=True)
        if text in ("¶", "#", "§", "🔗") or (_SKIP_LINK.match(text) and not _is_in_sentence(link)):
            link.extract()
    for link in page.select(":is(body, header, footer) > a[href]:not([href*=':'])"):
        if not (_is_in_sentence(link) or link.find(_HEADINGS) or re.search(r"[\d?]", link.get_text())):
            link.extract()
    has_main = page.select_one(_MAIN) is not None
    for block in [*page.find_all(_BLOCKS), *page.select("table:has(h1, h2, table) > * > tr > td")]:
        if _is_menu(block, beside_content=has_main and not block.css.closest(_MAIN)):
            _with_its_label(block).extract()


def _with_its_label(menu: Tag) -> Tag:
    """A box that holds only the menu and a title such as "Related links"."""
    box, items = menu, list(menu.stripped_strings)
    for parent in islice(menu.parents, 4):
        texts = list(islice(parent.stripped_strings, len(items) + 2))
        label = texts[0] if texts[1:] == items else ""
        is_box = texts == items or re.fullmatch(r"[^\W\d]+( [^\W\d]+)?:?", label)
        if not is_box or parent.name in ("body", "main") or parent.find("h1"):
            break
        box = parent
    return box


def _is_in_sentence(link: Tag) -> bool:
    return any(isinstance(each, str) and each.strip() for each in (link.previous_sibling, link.next_sibling))


def _is_menu(block: Tag, *, beside_content: bool) -> bool:
    """Nothing but short links. Those that give a price, a number or an address say something themselves."""
    for text in block.strings:
        if re.search(r"\w", text):
            link, heading = text.find_parent("a", href=True), text.find_parent(_HEADINGS)
            if heading and not beside_content:
                return False
            if not (link or (heading and heading.name != "h1")):
                return False
    links = block.select("a[href]")
    targets = [str(link["href"]) for link in links]
    if not links or any(target.startswith(_CONTACTS) for target in targets):
        return False
    if all(target.startswith("#") for target in targets):
        return len(links) > 1 or not block.get_text().strip().endswith("?")
    if any(len(text := link.get_text().strip()) > 60 or re.search(r"\d\d|\W\d", text) for link in links):
        return False
    named = _MENU_NAME.search(f"{block.name} {block.get('id')} {block.get('class')}")
    leads_out = all(target.startswith("http") for target in targets)
    return beside_content or bool(named) or (len(links) > 1 and not leads_out)


def _blocks(part: Tag) -> list[Block]:
    for wrapper in part.select("details, dl, dd, address, main, header, footer, aside, figure"):
        wrapper.name = "div"
    for link in part.select("a:not([href^=http])"):  # Relative links lead nowhere from a chat.
        link.unwrap()
    tables = part.find_all("table")
    for table in [each for each in tables if _is_layout(each)]:
        for element in (table, *(each for row in _rows(table) for each in (row, *_cells(row)))):
            element.name = "div"
    part.smooth()  # The spaces on the two sides of what was taken out become one.
    written = {}
    for number, table in enumerate(part.find_all("table")):
        written[f"\ue000{number}\ue000"] = _table(table)
        table.name, table.string = "p", f"\ue000{number}\ue000"
    text = _converter.convert_soup(part)
    text = re.sub("\ue000\\d+\ue000", lambda mark: f"\n\n{written.get(mark[0], '')}\n\n", text)
    return blocks(text.replace("\xa0", " ").replace("\xad", ""))


def _rows(table: Tag) -> list[Tag]:
    return list(table.select(":scope > tr, :scope > * > tr"))


def _cells(row: Tag) -> list[Tag]:
    return list(row.find_all(("td", "th"), recursive=False))


def _is_layout(table: Tag) -> bool:
    one_column = all(len(_cells(row)) < 2 for row in _rows(table))
    return one_column or table.get("role") == "presentation" or table.find(("table", "h1", "h2")) is not None


def _table(table: Tag) -> str:
    rows = _rows(table)
    marked = [all(cell.name == "th" or not cell.get_text(strip=True) for cell in _cells(row)) for row in rows]
    header_rows = len(table.select("thead > tr")) or [*marked, False].index(False)
    if not header_rows and all(_cells(row)[0].name == "th" for row in rows if _cells(row)):
        header_rows = -1
    caption = table.caption or (table.find_next_sibling("figcaption") if table.parent else None)
    name = caption.extract().get_text(" ", strip=True) if caption else str(table.get("aria-label", ""))
    grid = [[name], *_grid(rows)] if name else _grid(rows)
    found = tables_in(grid, header_rows=header_rows + bool(name and header_rows > 0))
    return "\n\n".join(block for each in found for block in as_markdown(each))


def _grid(rows: list[Tag]) -> Grid:
    grid: list[dict[int, str]] = [{} for _ in rows]
    size = 0
    for top, row in enumerate(rows):
        left = 0
        for cell in _cells(row):
            while left in grid[top]:
                left += 1
            for emphasis in cell.find_all(("b", "strong", "i", "em", *_HEADINGS)):
                emphasis.name = "p" if emphasis.name in _HEADINGS else "span"
            cell.name = "div"
            text = _converter.convert_soup(cell).strip()
            covered = grid[top : top + (_span(cell, "rowspan") or len(rows))]
            across = range(left, left + (_span(cell, "colspan") or 1))
            if (size := size + len(covered) * len(across)) > MAX_TAGS:
                raise Unreadable(f"a table in it spans more than {MAX_TAGS:,} cells")
            for cells in covered:
                cells.update(dict.fromkeys(across, text))
    return [[cells.get(at, "") for at in range(max(cells, default=-1) + 1)] for cells in grid]


def _span(cell: Tag, name: str) -> int:
    written = re.match(r"\s*(\d{1,4})", str(cell.get(name, "")))
    return min(int(written[1]), 1000) if written else 1
