"""Getting the text out of PDF and Word files. Run these `confined`: both formats are compressed."""

import io
import zipfile
from typing import NamedTuple

from frontdesk.core.confined import Declined

MAX_PAGES = 5000
MAX_TAGS = 1_000_000
ENCRYPTED = "it is encrypted; save a copy without the password"


class Pdf(NamedTuple):
    pages: list[str]
    outline: dict[str, int]
    """Each heading's level."""
    scanned: list[int]


def check_tags(count: int) -> None:
    if count > MAX_TAGS:
        raise Declined(f"it has more than {MAX_TAGS:,} tags of markup; split it")


def docx_as_html(data: bytes) -> str:
    import mammoth

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_tags(
            sum(archive.read(name).count(b"<") for name in archive.namelist() if name.endswith(".xml"))
        )
    styles = "p[style-name='Title'] => h1:fresh"
    return str(mammoth.convert_to_html(io.BytesIO(data), style_map=styles, convert_image=lambda _: []).value)


def read_pdf(data: bytes) -> Pdf:
    import pypdfium2 as pdfium

    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise Declined(ENCRYPTED) from error
        raise
    with pdf:
        if len(pdf) > MAX_PAGES:
            raise Declined(f"it has more than {MAX_PAGES:,} pages; split it")
        found = Pdf([], {entry.get_title().strip(): min(entry.level + 1, 6) for entry in pdf.get_toc()}, [])
        for number, page in enumerate(pdf, 1):
            found.pages.append(page.get_textpage().get_text_range())
            if not found.pages[-1].strip() and any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])):
                found.scanned.append(number)
            page.close()
    return found
