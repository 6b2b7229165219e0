"""A passage says what a reader of the document sees."""

import io
import textwrap
from datetime import date, time, timedelta
from pathlib import Path

import openpyxl
import pptx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from frontdesk.assistants.perm.sheets import read_cases
from frontdesk.knowledge.chunk import chunk
from frontdesk.knowledge.citations.vocabulary import fold
from frontdesk.knowledge.convert import convert
from frontdesk.knowledge.document import Unreadable
from frontdesk.knowledge.layout import Run, read_layout
from tests.care.oversized import WORD, zipped
from tests.knowledge.pdfs import pdf_of

DOCUMENTS = Path(__file__).with_name("documents")


def passages(content, suffix):
    data = content.encode() if isinstance(content, str) else content
    return [passage for document in convert(data, suffix) for passage in chunk(document, "file", "file")]


def read(content, suffix=".html"):
    return "\n\n".join(": ".join([*each.headings, each.text]) for each in passages(content, suffix))


def left_out(content, suffix):
    return [note for document in convert(content, suffix) for note in document.left_out]


def saved(file):
    file.save(output := io.BytesIO())
    return output.getvalue()


def workbook(*rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    return book


def pdf(*pages, mode=0):
    """A page is its texts, each with its position."""
    return pdf_of(
        " ".join(f"BT /F 10 Tf {mode} Tr {x} {y} Td <{text.encode().hex()}> Tj ET" for x, y, text in page)
        for page in pages
    )


PLAN = "Plans\nPlan: Student\nOffer Discount: 15%\nOffer Price: €40.00\nOffice ZIP: 02134\nOffice Until: 2 March 2026"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("struck-tag.html", "The helmet costs $65."),
        ("struck-style.html", "The helmet costs $65."),
        ("number-formats.xlsx", "Discount: 15%\nPrice: €40.00\nZIP: 02134"),
        ("rowspan.html", "| North | Large | 9 |"),
        ("two-row-header.xlsx", "Room: Loft\nSummer Adult: 90\nSummer Child: 45\nWinter Adult: 60"),
        ("mac-roman.csv", "El envío cuesta 5 €"),
        ("two-columns.pdf", "within 30 days of purchase.\n\nHelmets are covered against faults for 2 years"),
        ("arabic.pdf", "الاستلام خلال ثلاثة أيام"),
        ("right-to-left.pdf", "המשלוח עולה 25 שקלים (כולל מע״מ) דרך DHL Express בלבד."),
        ("arabic-columns.pdf", "يمكن إرجاع الدراجات واسترداد المبلغ خلال 30 يوما من تاريخ الشراء"),
        ("grouped-headings.pdf", "| Zone | Summer Adult | Summer Child | Winter Adult | Winter Child |"),
        (
            "grouped-headings.pdf",
            "| Barn on the hill | 80 |  | 60 | 30 |\n\nAfter the table. The helmet costs $65.",
        ),
        ("tall-rows.pdf", "after a crash. | $5 |\n| Sale | Sale items can be exchanged"),
        ("sidebar.pdf", "no cover at all.\n\nHours\n\nMonday: 9-17\nTuesday: 9-18"),
        ("faq-table.pdf", "change my mind about it?: Bicycles may be returned for a refund within 30 days"),
    ],
)
def test_a_saved_document(name, expected):
    assert expected in read((DOCUMENTS / name).read_bytes(), Path(name).suffix)


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
def test_each_kind_of_workbook_shows_formats_and_merges_and_not_what_is_hidden_or_struck(suffix):
    content = (DOCUMENTS / f"plans-1904{suffix}").read_bytes()
    assert read(content, suffix) == PLAN
    assert left_out(content, suffix) == ["hidden or filtered rows of Plans were left out: 1"]


@pytest.mark.parametrize(
    "unseen",
    [
        "<s>$90</s>",
        "<strike><b>$90</b></strike>",
        '<span style="TEXT-DECORATION-LINE: underline line-through">$90</span>',
        '<span class="old">$90</span>',
        '<span class="line-through">$90</span>',
        '<span class="gone">$90</span>',
        '<span class="phones-only">$90</span>',
        '<span class="sr-only">$90</span>',
        "<span hidden>$90</span>",
        '<span style="visibility:hidden">$90</span>',
        '<span style="font-size:0">$90</span>',
        '<span style="opacity:0">$90</span>',
        '<span style="position:absolute;left:-9999px">$90</span>',
        '<span style="color:#fff;background:white">$90</span>',
        '<span style="color:#fff">$90</span>',
        '<span style="mso-hide:all;;display:none; {">$90</span>',
    ],
)
def test_struck_and_hidden_text_is_not_read(unseen):
    styles = """body { background: #fff } p > .old { text-decoration: line-through !important }
        .gone, .wide { display: none } @media print { .now { display: none } }
        @media (min-width: 768px) { .wide { display: inline } .phones-only { display: none } }"""
    page = f'<style>{styles}</style><p>It costs {unseen} <span class="now wide">$65</span>.</p>'
    assert read(page) == "It costs $65."


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("10<sup>3</sup> m<sup>2</sup> H<sub>2</sub>O", "10³ m² H₂O"),
        ('$19<span style="vertical-align:super">99</span>', "$19⁹⁹"),
        ("<style>.c{font-size:60%;vertical-align:top}</style>$19<span class=c>99</span>", "$19⁹⁹"),
        ("the 2<sup>nd</sup> of 2<sup>k</sup> Acme<sup>®</sup>", "the 2nd of 2^(k) Acme®"),
        ('Since 1990<sup><a href="#note">[4]</a></sup>.', "Since 1990."),
    ],
)
def test_raised_and_lowered_text_stays_apart(markup, expected):
    assert read(f"<p>{markup}</p>") == expected


def test_the_citation_check_does_not_take_a_power_for_more_digits():
    assert fold("10³ m²") == "10^3 m2"


def test_markdown_is_struck_and_raised_too_except_in_code():
    assert (
        read("It costs ~~$90~~ $65 a m<sup>2</sup>, or `~~x~~`.", ".md") == "It costs $65 a m², or `~~x~~`."
    )


@pytest.mark.parametrize(
    "faq",
    [
        "<dl><dt>Do you deliver?<dd>Yes.</dl>",
        "<p><b>Do you deliver?</b><p>Yes.",
        "<h3><button aria-controls=a>Do you deliver?</button></h3><div id=a hidden><p>Yes.</div>",
        "<style>.panel{display:none}</style><button>Do you deliver?</button><div class=panel>Yes.</div>",
        "<div><h4><a href='#a' data-toggle=collapse>Do you deliver?</a></h4></div><div style='display:none'>Yes.</div>",
        "<div class=faq><h3>Do you deliver?</h3>Yes.</div><div class=faq hidden><h3>Is it free?</h3>Yes.</div>",
        "<h3>Do you deliver?</h3><p hidden>No.<p>Yes.",
        "<table><tr><td>Question<td>Answer<tr><td>Do you deliver?<td>Yes.</table>",
        "<table><tr><td>Do you deliver?<td>Yes.</table>",
        "<table><tr><td><a href=a>Home</a><br><a href=b>Shop</a><td><h2>Do you deliver?</h2>Yes.</table>",
        "<ul><li><a href='#a'>Do you deliver?</a><li><a href='#b'>Why?</a></ul><h2 id=a>Do you deliver?</h2>Yes.",
    ],
)
def test_a_faq_is_read_however_the_page_folds_it(faq):
    assert read(faq) == "Do you deliver?: Yes."


def test_a_saved_page_loses_its_navigation_and_keeps_its_footer_apart():
    page = """<a href="https://shop.example/a#content">Jump to content</a>
    <header><label for=m>Main menu</label><button>hide</button>
      <div><a href="https://shop.example/">Home</a> | <a href="https://shop.example/in">Log in</a></div></header>
    <div class=side><h3>Tools</h3><ul><li><a href="/print">Print</a><li><a href="/up">Upload</a></ul></div>
    <div><b>Related links</b><ul><li><a href=/r>Rides</a><li><a href=/c>Clubs</a></ul></div>
    <div id=cookie-bar>We use cookies. <button>Accept</button></div>
    <main><ol class=breadcrumb><li><a href="/">Home</a><li>Bikes</ol>
      <h2>Bikes <span class=mw-editsection>[<a href="/e">edit</a>]</span></h2>
      <p>See <a href="#x">return terms</a> first.</p>
      <ul><li><a href="/1">Roadster $400</a><li><a href="/2">Cargo $900</a></ul>
      <p><a href="#top">Back to top</a></p></main>
    <footer><ul><li><a href="/p">Privacy</a></ul><p><a href="tel:2025550143">202-555-0143</a></footer>"""
    assert read(page) == "Bikes: See return terms first.\n\n* Roadster $400\n* Cargo $900\n\n202-555-0143"


@pytest.mark.parametrize("declared", ["", '<meta charset="iso-8859-1">'])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_a_page_is_decoded_whatever_it_declares(declared, encoding):
    assert read(f"{declared}<p>El envío cuesta 5 €.".encode(encoding)) == "El envío cuesta 5 €."


def test_word_text_is_struck_hidden_or_raised_by_the_run_or_by_a_style():
    def run(text, look=""):
        return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'

    def style(name, inside):
        return f'<w:style w:type="character" w:styleId="{name}">{inside}</w:style>'

    styles = style("Old", "<w:rPr><w:strike/></w:rPr>") + style("Older", '<w:basedOn w:val="Old"/>')
    styles += style("Up", '<w:rPr><w:vertAlign w:val="superscript"/></w:rPr>')
    unseen = ("<w:strike/>", "<w:dstrike/>", "<w:vanish/>", '<w:rStyle w:val="Older"/>')
    first = run("It costs ") + "".join(run("$90", look) for look in unseen) + f"<w:del>{run('$80')}</w:del>"
    first += run("$65 a m", '<w:rStyle w:val="Old"/><w:strike w:val="0"/>') + run(
        "2", '<w:rStyle w:val="Up"/>'
    )
    body = f'<w:p>{first}</w:p><w:p><w:pPr><w:pStyle w:val="Old"/></w:pPr>{run("Free on Sundays.")}</w:p>'
    parts = {
        "word/document.xml": f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>',
        "word/styles.xml": f'<w:styles xmlns:w="{WORD}">{styles}</w:styles>',
    }
    assert read(zipped(parts), ".docx") == "It costs $65 a m²"


def test_slides_are_read_as_an_audience_sees_them():
    deck = pptx.Presentation()
    prices, hidden, _, figures = (deck.slides.add_slide(deck.slide_layouts[at]) for at in (4, 1, 6, 6))
    for shape, text in zip(prices.placeholders, ["Prices", "Adults", "$9", "Children", ""], strict=True):
        shape.text = text
    paragraph = list(prices.placeholders)[-1].text_frame.paragraphs[0]
    old, new = paragraph.add_run(), paragraph.add_run()
    old.text, new.text = "$7", "$5"
    old.font._element.set("strike", "sngStrike")
    prices.notes_slide.notes_text_frame.text = "Never mention the margin."
    hidden.shapes.title.text = "Draft"
    hidden.element.set("show", "0")
    table = figures.shapes.add_table(3, 2, 0, 0, 1000, 1000).table
    for at, text in enumerate(["Zone", "Size", "North", "Small", "", "Large"]):
        table.cell(*divmod(at, 2)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    chart = CategoryChartData()
    chart.categories = ["May"]
    chart.add_series("Visits", [120])
    figures.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 2000, 1000, 1000, chart)
    first, last = passages(saved(deck), ".pptx")
    assert (first.label, first.text) == ("file: Prices, p. 1", "Adults\n\n$9\n\nChildren\n\n$5")
    assert last.label == "file, p. 4"
    assert "| North | Large |" in last.text and last.text.endswith("Visits\n\nMay: 120")
    assert left_out(saved(deck), ".pptx") == ["these slides have no text: 3"]


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
def test_a_cell_is_read_as_it_is_shown(epoch):
    cells = [
        (0.075, "0.0%", "7.5%"),
        (1234.5, "[$€-407]#,##0.00", "€1,234.50"),
        (2025550143, "[<=9999999]###-####;(###) ###-####", "(202) 555-0143"),
        (3, '0 "days"', "3 days"),
        (0.1 + 0.2, "General", "0.3"),
        (True, "General", "TRUE"),
        (date(2026, 3, 2), "mm-dd-yy", "2026-03-02"),
        (date(2026, 3, 2), "dddd d mmm", "Monday 2 Mar"),
        (time(17, 30), "h:mm AM/PM", "5:30 PM"),
        (timedelta(hours=36), "[h]:mm", "36:00"),
        (CellRichText(TextBlock(InlineFont(strike=True), "$90 "), "$65"), "General", "$65"),
    ]
    book = workbook(["Question", "Answer"], *(["What?", value] for value, _, _ in cells))
    book.epoch = epoch
    for row, (_, code, _) in enumerate(cells, 2):
        book.active.cell(row, 2).number_format = code
    assert [each.text for each in passages(saved(book), ".xlsx")] == [shown for _, _, shown in cells]


@pytest.mark.parametrize(("epoch", "serial"), [(CALENDAR_WINDOWS_1900, 46203), (CALENDAR_MAC_1904, 44741)])
def test_the_case_import_takes_text_as_shown_and_dates_by_the_workbooks_calendar(epoch, serial):
    header = ["Employer", "Job title", "Case number", "PWD filed", "PWD expiration", "Prevailing wage"]
    book = workbook(header, ["Acme", "Cook", 42, date(2025, 9, 1), serial, 52000.4])
    book.epoch = epoch
    for column, code in (("C", '"A-"00000'), ("D", "mmm-yy"), ("F", "$#,##0")):
        book.active[f"{column}2"].number_format = code
    [row] = read_cases(saved(book)).rows
    found = set(map(str, row.facts.model_dump().values()))
    assert {"A-00042", "2025-09-01", "2026-06-30", "52000.4"} <= found


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (
            "Room,Summer,,Winter,\n,Adult,Child,Adult,Child\nLoft,9,4,6,3",
            "Room: Loft\nSummer Adult: 9\nSummer Child: 4",
        ),
        (",Summer,,Winter,\nRoom,Adult,Child,Adult,Child\nLoft,9,4,6,3", "Winter Adult: 6\nWinter Child: 3"),
        (",Fee,\nZone,2025,2026\nNorth,5,6", "Zone: North\nFee 2025: 5\nFee 2026: 6"),
        ("Name,Note,\nAna,Late,Twice\nBo,Early,Once", "Name: Ana\nNote: Late\nTwice"),
        (",Mon,Tue\nOpen,yes,no\nLate,no,no", "Open\nMon: yes\nTue: no"),
        ("Members' prices,\nItem,Price\nBell,5", "Members' prices\nItem: Bell\nPrice: 5"),
        ("Item,Price\nBell,5\n,\nRentals,\nBike,Per day\nCargo,30", "Rentals\nBike: Cargo\nPer day: 30"),
        ("Item,Price\nBell,5\n\nRentals\n\nBike,Per day\nCargo,30", "Rentals\nBike: Cargo\nPer day: 30"),
        ("Item,Price\nBell,5\n,\nAir,Free\nLock,9", "Item: Air\nPrice: Free\n\nItem: Lock\nPrice: 9"),
        ("Item,Price\nNew,\nBell,5\nUsed,\nBell,2", "Used\nItem: Bell\nPrice: 2"),
        ("Item,Price\nBell,5\nHorn,\nLock,9", "Item: Horn\n\nItem: Lock\nPrice: 9"),
        ("Item,Price,,Item,Price\nBell,5,,Lock,9", "Item: Bell\nPrice: 5\n\nItem: Lock\nPrice: 9"),
        ("Zone,Size,Fee\nNorth,Small,5\n,Large,9", "Zone: North\nSize: Large\nFee: 9"),
        ("Monday,9-17\nSunday,10-14", "Monday: 9-17\n\nSunday: 10-14"),
        ("Item,Price 2026\nBell,5", "Item: Bell\nPrice 2026: 5"),
        ("Zone,Fee per 2 kg\nNorth,5", "Zone: North\nFee per 2 kg: 5"),
        (
            "Question,Answer\nDelivery,\nHow much?,$6.\n,Free over $50.",
            "Delivery: How much?: $6.\nFree over $50.",
        ),
        ("1,Do you deliver?,Yes\n2,Can I park?,No", "Do you deliver?: Yes\n\nCan I park?: No"),
        ("Question,Answer\nWhen?,9\n\nGift cards,Sold here\nAge?,12", "Gift cards: Sold here\n\nAge?: 12"),
    ],
)
def test_a_value_keeps_its_headings(table, expected):
    assert expected in read(table, ".csv")


def test_a_workbooks_merged_title_sections_and_values_reach_each_row():
    rows = [["Rates 2026"], ["Room", "Adult", "Child"], ["Weekends"], ["Loft", "Closed"], ["Barn", 8, 4]]
    book = workbook(*rows, merged=["A1:C1", "A3:C3", "B4:C4"])
    book.active.title = "Lakeside"
    assert passages(saved(book), ".xlsx")[0].text == (
        "Lakeside\nRates 2026\nWeekends\nRoom: Loft\nAdult: Closed\nChild: Closed"
    )


def test_what_a_faq_leaves_out_is_said():
    assert left_out(b"Question,Answer,\nHow much?,$1,200\nWhy?,,", ".csv") == [
        "questions with no answer were left out: 1, such as 'Why?'",
        "a column with no heading was left out",
    ]


def test_each_piece_of_a_long_table_in_a_page_has_its_caption_and_both_header_rows():
    head = "<tr><th rowspan=2>Room<th colspan=2>Summer<tr><th>Adult<th>Child"
    rows = "".join(f"<tr><th>Room number {number}<td>90<td>45" for number in range(150))
    _, *pieces = passages(f"<p>Welcome.<table><caption>Members' rates</caption>{head}{rows}</table>", ".html")
    assert len(pieces) > 2
    assert all(
        each.text.startswith("Members' rates\n\n| Room | Summer Adult | Summer Child |") for each in pieces
    )


def test_a_table_whose_rows_are_headed_has_no_header_row():
    assert read("<table><tr><th>Colour<td>Red<tr><th>Frame<td>Steel</table>") == "Colour: Red\nFrame: Steel"


@pytest.mark.parametrize("encoding", ["mac_roman", "cp1252", "cp850"])
def test_accents_are_read_even_at_the_end_of_a_long_english_file(encoding):
    table = "Question,Answer\n" + "Do you deliver?,Yes we do.\n" * 200 + "¿Cuánto?,El envío según el tamaño."
    assert read(table.encode(encoding), ".csv").endswith("¿Cuánto?: El envío según el tamaño.")


def test_an_encoding_that_cannot_be_told_is_refused_by_name():
    with pytest.raises(Unreadable, match=r"could be .*Mac Roman.* Save it as UTF-8"):
        read("a,b\n1\xa0200,x".encode("mac_roman"), ".csv")


SENTENCES = [
    "Bicycles may be returned for a refund within 30 days of purchase, if they are unused and clean.",
    "Helmets are covered against faults for 2 years from delivery, and replaced after any crash at all.",
    "Locks are sold with two keys, and a third can be ordered for 9 dollars at the counter on weekdays.",
]


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("offset", [0, 6])
@pytest.mark.parametrize("mode", [0, 3], ids=["printed", "recognized"])
def test_columns_are_read_down_though_drawn_across(count, offset, mode):
    lines = [
        (50 + 180 * column, 700 - 13 * row - offset * column, line)
        for column, text in enumerate(SENTENCES[:count])
        for row, line in enumerate(textwrap.wrap(text, 32))
    ]
    title, end = (50, 730, "Terms of sale for the things that we sell in the shop."), (50, 600, "Thank you.")
    page = sorted([title, *lines, end], key=lambda each: -each[1])
    assert (
        read(pdf(page, mode=mode), ".pdf").split() == " ".join([title[2], *SENTENCES[:count], end[2]]).split()
    )


def test_a_table_is_read_across_though_drawn_down():
    columns = [["Item", "Bell", "Lock"], ["New", "", "20"], ["Used", "3", "12"]]
    page = [
        (50 + 90 * x, 700 - 13 * y, text) for x, each in enumerate(columns) for y, text in enumerate(each)
    ]
    assert read(pdf(page), ".pdf").endswith("| Bell |  | 3 |\n| Lock | 20 | 12 |")


def test_a_table_that_runs_on_to_the_next_page_takes_its_header():
    def page(*rows):
        return [
            (50 + 90 * x, 700 - 13 * y, cell)
            for y, row in enumerate(rows)
            for x, cell in enumerate(row.split())
        ]

    content = pdf(page("Item New Used", "Bell 5 3"), page("Lock 20 12", "Pump 30 18"))
    assert passages(content, ".pdf")[1].text.startswith(
        "| Item | New | Used |\n| --- | --- | --- |\n| Lock | 20 |"
    )


def test_the_pages_with_no_text_are_named():
    page = [(50, 700, "Welcome.")]
    assert left_out(pdf(page, [], page, [], [], []), ".pdf") == ["these pages have no text: 2, 4-6"]


SHAPES = ["", "", "w{}x", "W{}x", "{}.5", "W{}x?", "w{}x runs on and on into the"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(SHAPES), min_size=4, max_size=4), max_size=8),
    st.sampled_from([".csv", ".html"]),
)
def test_no_cell_of_a_table_is_lost_without_a_word(shapes, suffix):
    rows = [[cell.format(100 + 4 * y + x) for x, cell in enumerate(row)] for y, row in enumerate(shapes)]
    as_html = "<table>" + "".join("<tr><td>" + "<td>".join(row) for row in rows)
    content = ("\n".join(map(",".join, rows)) if suffix == ".csv" else as_html).encode()
    kept = "".join(each.indexed_text + str(each.metadata) for each in passages(content, suffix))
    figures = [cell for row in rows[3:] for cell in row if cell.endswith(".5")]
    assert left_out(content, suffix) or all(cell in kept for cell in figures)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.dictionaries(st.tuples(st.integers(0, 3), st.integers(0, 14)), st.sampled_from(SHAPES[2:])))
def test_no_word_on_a_page_is_lost(shapes):
    texts = {(x, y): shape.format(100 + 4 * y + x) for (x, y), shape in shapes.items()}
    runs = [Run(text, 150 * x, 150 * x + 4.5 * len(text), 700 - 9 * y, 10) for (x, y), text in texts.items()]
    kept = " ".join(block.text for block in read_layout(runs, {}))
    assert [text for text in texts.values() if text.split()[0] not in kept] == []
