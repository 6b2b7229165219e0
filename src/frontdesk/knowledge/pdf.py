"""Reading a PDF. Run it `confined`: the format is compressed."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace
from functools import cache
from typing import Any

from frontdesk.knowledge.document import ENCRYPTED, Block, Document, Unreadable, listed
from frontdesk.knowledge.grid import is_figure
from frontdesk.knowledge.layout import Run, is_right_to_left, read_layout

MAX_PAGES = 5000
_LONGEST_WORD = 14
_TABLE = re.compile(r"(?P<top>\|[^\n]*)(?P<rule>\n(\| --- )+\|)(?P<rows>.*)", re.DOTALL)
_MIRRORED = str.maketrans("()[]", ")(][")


def read_pdf(data: bytes) -> list[Document]:
    import pypdfium2 as pdfium

    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise Unreadable(ENCRYPTED) from error
        raise
    body: list[Block] = []
    scanned: list[int] = []
    garbled: list[int] = []
    blank: list[int] = []
    with pdf:
        if len(pdf) > MAX_PAGES:
            raise Unreadable(f"it has more than {MAX_PAGES:,} pages; split it")
        outline = {entry.get_title().strip(): min(entry.level + 1, 6) for entry in pdf.get_toc()}
        printed = _printed(data)
        for number, page in enumerate(pdf, 1):
            runs = _checked(printed[number], page.get_textpage())
            written = "".join(run.text for run in runs)
            if not written.strip():
                has_picture = any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
                (scanned if has_picture else blank).append(number)
            elif len(re.findall("[\ufffd\ue000-\uf8ff\x01-\x08]", written)) > len(written) / 4:
                garbled.append(number)
            else:
                found = _with_header_carried(read_layout(runs, outline), body[-2:])
                body += [replace(block, page=number) for block in found]
            page.close()
    if scanned and not body:
        raise Unreadable("it is a scan, with pictures of pages and no text; run it through OCR first")
    notes = {
        "these pages are scans with no text, and were left out": scanned,
        "the fonts of these pages do not say which letters they draw, so they were left out": garbled,
        "these pages have no text": blank,
    }
    return [
        Document(body, left_out=tuple(f"{why}: {listed(pages)}" for why, pages in notes.items() if pages))
    ]


def _with_header_carried(page: list[Block], before: list[Block]) -> list[Block]:
    """A table that runs on from the page before has figures where its header would be.

    It is among the first two blocks, and the last two before, since a page number or a running title may intervene.
    """
    for at, block in enumerate(page[:2]):
        if rest := _TABLE.fullmatch(block.text):
            heads = (head for each in before if (head := _TABLE.fullmatch(each.text)))
            head = next((each for each in heads if each["rule"] == rest["rule"]), None)
            if (
                head
                and head["top"] != rest["top"]
                and any(is_figure(cell.strip()) for cell in rest["top"].split("|"))
            ):
                page[at] = Block(f"{head['top']}{head['rule']}\n{rest['top']}{rest['rows']}")
    return page


def _printed(data: bytes) -> defaultdict[int, list[Run]]:
    """Each page's runs of text. This library puts right-to-left letters in order, which PDFium does not."""
    from pdf_inspector import extract_text_with_positions_bytes

    pages = defaultdict(list)
    for item in extract_text_with_positions_bytes(data):
        if item.item_type not in ("image", "link") and item.text.strip():
            text = "" if item.is_strikeout else _with_brackets_mended(item.text)
            run = Run(
                text, item.x, item.x + item.width, item.y, item.font_size or item.height or 10, item.is_bold
            )
            pages[item.page].append(run)
    return pages


def _with_brackets_mended(text: str) -> str:
    """Right-to-left text draws each bracket with the glyph of its opposite."""
    backwards = is_right_to_left(text) and re.match(r"[^(]*(^|\s)\)\S[^()]*\(", text)
    return text.translate(_MIRRORED) if backwards else text


def _checked(runs: list[Run], text: Any) -> list[Run]:
    """Mends the runs with what PDFium finds on the same page."""
    words = text.get_text_range().split()
    # The words that OCR finds lie unseen over a page's picture, and only PDFium reads them.
    if sum(map(len, words)) > 2 * sum(len(run.text) for run in runs) and all(run.text for run in runs):
        return _recognized(text)
    known = {_letters(word) for word in words if is_right_to_left(word)}
    return [
        replace(run, text=_respaced(run.text, known)) if is_right_to_left(run.text) else run for run in runs
    ]


def _letters(word: str) -> str:
    return "".join(sorted(filter(str.isalnum, unicodedata.normalize("NFKC", word))))


def _respaced(text: str, known: set[str]) -> str:
    """Some Arabic lines come without their spaces. PDFium has each word's letters, if not in their order."""

    @cache
    def words(rest: str) -> tuple[str, ...] | None:
        if not any(map(str.isalpha, rest)):
            return (rest,)
        for end in range(min(len(rest), 20), 0, -1):
            if _letters(rest[:end]) in known and (others := words(rest[end:])):
                return (rest[:end], *others)
        return None

    if max(map(len, text.split())) <= _LONGEST_WORD:
        return text
    return " ".join(word for token in text.split() for word in words(token) or (token,) if word)


def _recognized(text: Any) -> list[Run]:
    boxes = (text.get_rect(index) for index in range(text.count_rects()))
    return [
        Run(f" {' '.join(words.split())}", left, right, bottom, max(top - bottom, 1), measured=True)
        for left, bottom, right, top in boxes
        if (words := re.sub("[\0\2\ufffe]", "", text.get_text_bounded(left, bottom, right, top))).strip()
    ]
