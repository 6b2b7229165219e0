"""Reading each format into documents."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

from frontdesk.core.confined import OUT_OF_MEMORY, TOO_DEEP, Declined, confined
from frontdesk.core.errors import install_command
from frontdesk.core.tables import TableError, decode
from frontdesk.core.workbooks import check_unpacked_size
from frontdesk.knowledge.document import SUFFIXES, Block, Document, Unreadable, check_size
from frontdesk.knowledge.extract import ENCRYPTED, check_tags, docx_as_html, read_pdf
from frontdesk.knowledge.markdown import blocks, read_markdown
from frontdesk.knowledge.tables import read_json_lines, read_table

_NOT_CONTENT = "head, script, style, noscript, template, nav, svg, img, iframe, select, [role=navigation]"
_OPTIONAL_READERS = {".pdf": "pypdfium2", ".docx": "mammoth"}
_SMALL_MARKUP = 250_000
"""Bytes. Dense markup can take several hundred times its size to parse."""


def convert(data: bytes, suffix: str) -> list[Document]:
    """Raises `Unreadable`."""
    check_size(len(data), suffix)
    if suffix in _OPTIONAL_READERS and not find_spec(_OPTIONAL_READERS[suffix]):
        raise Unreadable(f"{suffix} files need the documents extra: {install_command('documents')}")
    try:
        match suffix:
            case ".md" | ".markdown" | ".txt":
                return _markup(_markdown, data)
            case ".html" | ".htm":
                return _markup(_html, data)
            case ".pdf":
                return _pdf(data)
            case ".docx":
                return _markup(_utf8_html, confined(docx_as_html, _office(data)).encode())
            case ".csv" | ".tsv" | ".xlsx":
                return read_table(_office(data) if suffix == ".xlsx" else data)
            case ".jsonl":
                return read_json_lines(io.BytesIO(_text(data).encode()))
        raise Unreadable(f"its format is not one of {', '.join(SUFFIXES)}")
    except Unreadable:
        raise
    except (TableError, Declined) as error:
        raise Unreadable(str(error)) from error
    except RecursionError:
        raise Unreadable(TOO_DEEP) from None
    except MemoryError:
        raise Unreadable(OUT_OF_MEMORY) from None
    except Exception as error:  # whatever a parser raises for one file must not stop the others
        raise Unreadable(f"it is damaged, or not really a {suffix} file ({error})") from error


def _markup(parser: Callable[[bytes], list[Document]], data: bytes) -> list[Document]:
    """A process of its own costs too much time for each of a folder's small files."""
    return parser(data) if len(data) <= _SMALL_MARKUP else confined(parser, data)


def _markdown(data: bytes) -> list[Document]:
    return [read_markdown(_text(data))]


def _utf8_html(data: bytes) -> list[Document]:
    return _html(data.decode())


def _text(data: bytes) -> str:
    text = decode(data)
    if "\0" in text:
        raise Unreadable("it is not text; save it as UTF-8")
    return re.sub(r"\r\n?", "\n", text)


def _html(markup: bytes | str) -> list[Document]:
    check_tags(markup.count(b"<") if isinstance(markup, bytes) else markup.count("<"))
    page = BeautifulSoup(markup, "html.parser")
    title = page.title.get_text(" ", strip=True) if page.title else ""
    for element in page.select(f"title, {_NOT_CONTENT}"):
        element.extract()
    for question in page.select("summary, dt"):
        question.name = "h6"
    for wrapper in page.select("details, dl, dd"):
        wrapper.name = "div"
    for link in page.select("a:not([href^=http])"):  # relative links lead nowhere from a chat
        link.unwrap()
    converter = MarkdownConverter(heading_style="atx", escape_underscores=False, table_infer_header=True)
    return [Document(blocks(converter.convert_soup(page)), title)]


def _office(data: bytes) -> bytes:
    if data.startswith(b"\xd0\xcf\x11\xe0") and "EncryptedPackage".encode("utf-16-le") in data:
        raise Unreadable(ENCRYPTED)
    check_unpacked_size(data)
    return data


def _pdf(data: bytes) -> list[Document]:
    texts, outline, scanned = confined(read_pdf, data)
    if scanned and not any(text.strip() for text in texts):
        raise Unreadable("it is a scan, with pictures of pages and no text; run it through OCR first")
    body = [
        replace(block, page=number)
        for number, text in enumerate(texts, 1)
        for block in _paragraphs(text, outline)
    ]
    return [Document(body, scanned_pages=tuple(scanned))]


def _paragraphs(page: str, outline: dict[str, int]) -> list[Block]:
    """A PDF has only lines. One that stops well short of the margin ends a paragraph."""
    lines = [line.strip() for line in re.sub("[\x00\x02\ufffe]", "", page).splitlines()]
    margin = 0.7 * max(map(len, lines), default=0)
    found: list[Block] = []
    runs_on = False
    for line in filter(None, lines):
        begins_item = re.match(r"\(\w{1,5}\) |[•§-] |\d+\. ", line) and not (
            found and re.search(r"\w$(?<! and)(?<! or)", found[-1].text)
        )
        if runs_on and line not in outline and not begins_item:
            found[-1] = Block(f"{found[-1].text} {line}")
        else:
            found.append(Block(line, outline.get(line, 0)))
        runs_on = len(line) > margin and line not in outline
    return found
