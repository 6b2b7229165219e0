"""Each format goes in through the library, and comes out as passages with the right labels."""

import io
import json
import zipfile
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frontdesk.knowledge.chunk import MAX_CHARACTERS, chunk
from frontdesk.knowledge.convert import convert
from tests.knowledge.pdfs import pdf_of


@pytest.fixture
def database_url():
    """Nothing here depends on the database, so SQLite is enough."""


def pdf(*pages, trailer=""):
    """A page is its lines, or None for a picture."""

    def stream(lines):
        shown = " ".join(f"<{line.encode().hex()}> '" for line in lines or ())
        return f"BT /F 10 Tf 14 TL 50 750 Td {shown} ET" if lines else "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"

    return pdf_of(map(stream, pages), trailer)


def docx(*paragraphs):
    body = "".join(
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'
        for style, text in paragraphs
    )
    schema = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(
            "word/document.xml", f'<w:document xmlns:w="{schema}"><w:body>{body}</w:body></w:document>'
        )
    return file.getvalue()


def xlsx(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def passages(content, suffix=".md"):
    data = content.encode() if isinstance(content, str) else content
    return [passage for document in convert(data, suffix) for passage in chunk(document, "file", "file")]


PAGE = """<title>Shop</title><nav>Home Menu</nav><script>steal()</script>
<details><summary>Delivery</summary><p>We deliver to the café for $6.</p></details>"""
ANSWER = "We deliver to the café for $6."


@pytest.mark.parametrize(
    ("name", "content", "label"),
    [
        ("a.md", f"# Shop\n\n## Delivery\n\n{ANSWER} <!-- cost: $2 -->", "Shop: Delivery"),
        ("a.TXT", f"**Delivery**\r\n\r\n{ANSWER}".encode("cp1252"), "a: Delivery"),
        ("a.txt", ANSWER.encode("utf-16"), "a"),
        ("a.html", PAGE, "Shop: Delivery"),
        ("a.docx", docx(("Heading1", "Shop"), ("Heading2", "Delivery"), ("", ANSWER)), "Shop: Delivery"),
        (
            "a.csv",
            f"Our FAQ\n\nANSWER;Question\n{ANSWER};Do you deliver?\n;Unanswered?",
            "a: Do you deliver?",
        ),
        ("a.csv", f"Do you deliver?,{ANSWER}", "a: Do you deliver?"),
        (
            "a.xlsx",
            xlsx(["FAQ"], [], ["No.", "Pregunta", "Respuesta"], [1, "Delivery", ANSWER]),
            "a: Delivery",
        ),
        ("a.jsonl", json.dumps({"id": 7, "text": ANSWER, "title": "Delivery"}), "Delivery"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
async def test_a_format_gives_its_text_and_label(library, name, content, label):
    assert (await library.add_document("shop", name, content)).passages == 1
    [hit] = await library.search("shop", "deliver cafe")
    assert (hit.passage.source, hit.passage.label, hit.passage.text) == (name, label, ANSWER)


async def test_a_pdf_is_cited_by_page_and_its_scanned_pages_are_named(library):
    content = pdf(["Welcome."], None, ["Frames are guaranteed against cracks for five", "years."])
    assert (await library.add_document("shop", "manual.pdf", content)).note.endswith("left out: 2")
    passage = (await library.search("shop", "frames"))[0].passage
    assert (passage.label, passage.page) == ("manual, p. 3", 3)
    assert passage.text == "Frames are guaranteed against cracks for five years."


async def test_bad_files_are_named_with_the_reason_and_the_rest_go_in(library, tmp_path):
    lock = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"
    files = {
        "scan.pdf": (pdf(None), "OCR"),
        "locked.pdf": (pdf(["Secret"], trailer=lock), "encrypted"),
        "locked.docx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        "broken.pdf": (b"<html>", "damaged"),
        "broken.docx": (docx()[:40], "damaged"),
        "blank.md": (b" \n", "no text"),
        "binary.txt": (b"\0\1\2\3\0", "not"),
        "date.md": (b"---\nas_of: 1/2/2026\n---\nText", "2026-01-31"),
        "link.md": (b"---\nurl: javascript:alert(1)\n---\nText", "https://"),
        "quote.csv": (b'question,answer\nWhy?,"Because\nHow?,So', "quotes"),
        "cells.csv": (b"question,answer\nWhy?,Because\nHow much?,$1,200", "more cells"),
        "keys.jsonl": (b'{"id": 1, "text": "a"}\n{"id": 2}', "line 2"),
        "twice.jsonl": (b'{"id": 1, "text": "a"}\n{"id": 1, "text": "b"}', "repeats"),
        "photo.jpg": (b"", "format"),
        "well.md": (b"We deliver.", ""),
    }
    (folder := tmp_path / "docs").mkdir()
    for name, (content, _) in {**files, ".env.txt": (b"KEY=1", "")}.items():
        (folder / name).write_bytes(content)
    results = await library.add("shop", [folder, tmp_path / "absent.md"])
    notes = {result.source.removeprefix("docs/"): result.note for result in results}
    assert "no such file" in notes.pop("absent.md")
    assert notes.keys() == files.keys()
    assert {name: note for name, note in notes.items() if files[name][1] not in note} == {}
    assert [source.name for source in await library.sources("shop")] == ["docs/well.md"]


def test_front_matter_describes_the_passages():
    head = (
        "title: Ayuda\nlabel: Guía\nas-of: 2026-03-01\nurl: https://example.org/a\nlanguage: es\naudience: no"
    )
    [passage] = passages(f"---\n{head}\n---\n## Techos\n\n### Lonas\n\nPida una lona.")
    assert (passage.label, passage.title, passage.headings) == ("Guía: Lonas", "Ayuda", ("Techos", "Lonas"))
    assert (passage.as_of, passage.url) == (date(2026, 3, 1), "https://example.org/a")
    assert passage.metadata == {"language": "es", "audience": "no"}


def test_a_sentence_can_date_a_document_or_a_section():
    text = "As of March 2025.\n\n## A\n\nAs of May 2020 it rose.\n\n## B\n\nText. As of 2026-01-31."
    assert [passage.as_of for passage in passages(text)] == [date(2025, 3, 1)] * 2 + [date(2026, 1, 31)]


def test_a_table_that_is_no_faq_keeps_its_column_names():
    assert [each.text for each in passages(xlsx(["Item", "Price"], ["Bell", 12]), ".xlsx")] == [
        "Item: Bell\nPrice: 12"
    ]


def test_each_piece_of_a_long_table_has_the_header():
    head = "| Part | Price |\n| --- | --- |\n"
    pieces = passages(head + "".join(f"| Spoke number {number} | $2 |\n" for number in range(200)))
    assert len(pieces) > 2
    assert all(piece.text.startswith(head) for piece in pieces)


@given(
    st.lists(
        st.tuples(st.sampled_from(["", "# ", "## ", "- ", "(a) ", "(1) ", "(i) "]), st.integers(1, 400))
    ),
    st.booleans(),
)
def test_no_word_is_lost_and_no_passage_is_too_long(shapes, legal):
    lines = [
        mark + " ".join(f"w{line}x{word}" for word in range(min(length, 5) if "#" in mark else length))
        for line, (mark, length) in enumerate(shapes)
    ]
    found = passages("\n\n".join(["# 9 CFR § 1.2 Fees."] * legal + lines))
    kept = {word for passage in found for word in passage.indexed_text.split()}
    assert {word for line in lines for word in line.split() if word[0] == "w"} <= kept
    assert all(0 < len(passage.text) <= MAX_CHARACTERS for passage in found)
