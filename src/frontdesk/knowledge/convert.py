"""Reading each format into documents."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import TypeVar

from frontdesk.core.confined import OUT_OF_MEMORY, TOO_DEEP, Declined, confined
from frontdesk.core.errors import install_command
from frontdesk.core.tables import TableError, decode
from frontdesk.core.workbooks import check_unpacked_size
from frontdesk.knowledge.document import ENCRYPTED, SUFFIXES, Document, Unreadable, check_size, listed
from frontdesk.knowledge.html import Page, read_converted, read_page
from frontdesk.knowledge.markdown import read_markdown
from frontdesk.knowledge.office import docx_as_html, slides_as_html
from frontdesk.knowledge.pdf import read_pdf
from frontdesk.knowledge.tables import read_json_lines, read_table

T = TypeVar("T")

_OPTIONAL_READERS = {".pdf": "pdf_inspector", ".docx": "mammoth", ".pptx": "pptx"}
_SMALL_MARKUP = 250_000
"""Bytes. Dense markup can take several hundred times its size to parse."""


def convert(data: bytes, suffix: str) -> list[Document]:
    """Raises `Unreadable`."""
    check_size(len(data), suffix)
    if suffix in _OPTIONAL_READERS and not find_spec(_OPTIONAL_READERS[suffix]):
        raise Unreadable(f"{suffix} files need the documents extra: {install_command('documents')}")
    with _explained(suffix):
        match suffix:
            case ".md" | ".markdown" | ".txt":
                return _markup(_markdown, data)
            case ".html" | ".htm":
                page = _markup(read_page, data)
                return [Document(part, page.title) for part in (page.body, page.footer)]
            case ".pdf":
                return confined(read_pdf, data)
            case ".docx":
                return confined(_word, _office(data))
            case ".pptx":
                return confined(_slides, _office(data))
            case ".csv" | ".tsv" | ".xlsx" | ".xlsm" | ".xls" | ".ods":
                return read_table(_office(data))
            case ".jsonl":
                return read_json_lines(io.BytesIO(_text(data).encode()))
        raise Unreadable(f"its format is not one of {', '.join(SUFFIXES)}")


def web_page(data: bytes, style_sheets: str) -> Page:
    """Raises `Unreadable`."""
    with _explained(".html"):
        return _markup(partial(read_page, style_sheets=style_sheets), data)


@contextmanager
def _explained(suffix: str) -> Iterator[None]:
    try:
        yield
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


def _markup(parser: Callable[[bytes], T], data: bytes) -> T:
    """A process of its own costs too much time for each of a folder's small files."""
    return parser(data) if len(data) <= _SMALL_MARKUP else confined(parser, data)


def _markdown(data: bytes) -> list[Document]:
    return [read_markdown(_text(data))]


def _text(data: bytes) -> str:
    text = decode(data)
    if "\0" in text:
        raise Unreadable("it is not text; save it as UTF-8")
    return re.sub(r"\r\n?", "\n", text)


def _office(data: bytes) -> bytes:
    if data.startswith(b"\xd0\xcf\x11\xe0") and "EncryptedPackage".encode("utf-16-le") in data:
        raise Unreadable(ENCRYPTED)
    if data.startswith(b"PK"):
        check_unpacked_size(data)
    return data


def _word(data: bytes) -> list[Document]:
    return [Document(read_converted(docx_as_html(data)))]


def _slides(data: bytes) -> list[Document]:
    """A document for each slide, so that one with no title does not fall under the title before it."""
    slides = {number: read_converted(markup) for number, markup in slides_as_html(data).items()}
    documents = [Document([replace(block, page=number) for block in body]) for number, body in slides.items()]
    if empty := [number for number, body in slides.items() if not body]:
        documents.append(Document([], left_out=(f"these slides have no text: {listed(empty)}",)))
    return documents
