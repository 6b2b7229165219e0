"""Small files that stand for a great deal. Run as a script, it reads each under a memory cap."""

import asyncio
import io
import json
import resource
import struct
import time
import zipfile
import zlib

from frontdesk import FrontdeskError
from frontdesk.assistants.perm.sheets import read_cases
from frontdesk.knowledge.convert import convert
from frontdesk.store.images import UnreadableImage, identify

SHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
OPEN_DOCUMENT = "urn:oasis:names:tc:opendocument:xmlns"


def zipped(members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in members.items():
            with archive.open(name, "w") as member:
                for piece in [pieces] if isinstance(pieces, str) else pieces:
                    member.write(piece.encode())
    return output.getvalue()


def relation(kind, target):
    link = f'<Relationship Id="r" Type="{RELATIONS}/{kind}" Target="{target}"/>'
    return f'<Relationships xmlns="{PACKAGE}">{link}</Relationships>'


def xlsx(*rows, after=""):
    sheets = '<sheets><sheet name="S" sheetId="1" r:id="r"/></sheets>'
    return zipped(
        {
            "_rels/.rels": relation("officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns="{SHEET}" xmlns:r="{RELATIONS}">{sheets}</workbook>',
            "xl/_rels/workbook.xml.rels": relation("worksheet", "worksheets/sheet1.xml"),
            "xl/worksheets/sheet1.xml": [
                f'<worksheet xmlns="{SHEET}"><sheetData>',
                *rows,
                f"</sheetData>{after}</worksheet>",
            ],
        }
    )


def cell(column, row):
    return f'<row r="{row}"><c r="{column}{row}"><v>1</v></c></row>'


def ods(rows, columns):
    names = " ".join(f'xmlns:{each}="{OPEN_DOCUMENT}:{each}:1.0"' for each in ("office", "table"))
    cells = f'<table:table-cell table:number-columns-repeated="{columns}" office:value-type="float" office:value="1"/>'
    table = f'<table:table-row table:number-rows-repeated="{rows}">{cells}</table:table-row>'
    sheet = f'<office:spreadsheet><table:table table:name="S">{table}</table:table></office:spreadsheet>'
    body = f"<office:body>{sheet}</office:body>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {names}>{body}</office:document-content>",
        }
    )


def docx(*body):
    return zipped(
        {"word/document.xml": [f'<w:document xmlns:w="{WORD}"><w:body>', *body, "</w:body></w:document>"]}
    )


def pdf(pages, content=b""):
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Count %d /Kids [%s] >>" % (pages, b"3 0 R " * pages),
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 9 9] /Contents 4 0 R >>",
        b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(content), content),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer\n<< /Root 1 0 R >>\n"


def png(side):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"")) + chunk(b"IEND", b"")


def inflating(megabytes):
    """A deflate stream of spaces, made by repeating one block."""
    deflate = zlib.compressobj()
    first, again = (deflate.compress(b" " * 10**6) + deflate.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + again * megabytes


FILES = {
    "far cell.xlsx": (lambda: xlsx(cell("XFD", 1048576)), "10,000,000 cells"),
    "two corners.xlsx": (lambda: xlsx(cell("A", 1), cell("AZ", 1048576)), "1 GB of memory"),
    "repeated.ods": (lambda: ods(90_000, 1000), "1 GB of memory"),
    "padded.xlsx": (lambda: xlsx(*[" " * 10**6] * 201), "unpacks to more than 200 MB"),
    "paragraphs.docx": (lambda: docx(*["<w:p/>" * 10**5] * 11), "1,000,000 tags"),
    "pages.pdf": (lambda: pdf(5001), "5,000 pages"),
    "inflating.pdf": (lambda: pdf(1, inflating(2000)), "1 GB of memory"),
    "tags.html": (lambda: b"<p>x</p>" * 600_000, "1,000,000 tags"),
    "nested.html": (lambda: b"<div>" * 2000, "nested too deeply"),
    "nested.jsonl": (lambda: b"[" * 100_000, "nested too deeply"),
    "lines.md": (lambda: b"x\n" * 2_000_001, "2,000,000 lines"),
    "long.md": (lambda: b"A line of a long manual.\n" * 1_700_000, "larger than 40 MB"),
    "long.jsonl": (lambda: b" " * 100_000_001, "larger than 100 MB"),
    "wide.csv": (lambda: b"a,b,c,d,e\n" + b"ab,cd,ef,gh,ij\n" * 1_900_000, "more than is available"),
    "lines.csv": (lambda: b"a,b" + b"\n" * 2_000_001, "2,000,000 lines"),
    "cells.csv": (lambda: b"a,b\n" * 9 + b"," * 10**7, "10,000,000 cells"),
    "nested.json": (lambda: b'[{"a":' + b"[" * 100_000, "not valid JSON"),
    "values.json": (lambda: b"[" + b"{}," * 3_000_000, "5,000,000 values"),
    "pixels.png": (lambda: png(5001), "25 megapixels"),
    "many pixels.png": (lambda: png(60_000), "25 megapixels"),
}


def refusal(name):
    """What the importer of that kind of file says."""
    data, suffix = FILES[name][0](), name[name.index(".") :]
    try:
        if suffix == ".png":
            asyncio.run(identify(data))
        elif suffix in (".json", ".ods") or name == "padded.xlsx":
            read_cases(data)
        else:
            convert(data, suffix)
    except (FrontdeskError, UnreadableImage) as error:
        return str(error)


if __name__ == "__main__":
    # The soft limit alone, so that the importers' own processes are held by their own limit and not by this one.
    resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    for name in FILES:
        started = time.monotonic()
        print(json.dumps([name, refusal(name), round(time.monotonic() - started, 2)]), flush=True)
