"""Word and PowerPoint files as HTML. Run these `confined`: both formats are compressed."""

import io
import zipfile
from collections.abc import Iterator
from html import escape
from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from frontdesk.knowledge.document import check_tags

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_TEXTS = ("word/document.xml", "word/footnotes.xml", "word/endnotes.xml")
_UNSEEN = ("vanish", "strike", "dstrike")


def docx_as_html(data: bytes) -> str:
    import mammoth

    source = _archive(data)
    listed = fromstring(source.read("word/styles.xml")) if "word/styles.xml" in source.namelist() else ()
    styles = {style.get(f"{_WORD}styleId", ""): style for style in listed}
    with zipfile.ZipFile(shown := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            if name.startswith(("word/document", *_WORD_TEXTS)) and name.endswith(".xml"):
                archive.writestr(name, _as_shown(fromstring(source.read(name)), styles))
            elif not name.startswith("word/media/"):
                archive.writestr(name, source.read(name))
    title = "p[style-name='Title'] => h1:fresh"
    return str(mammoth.convert_to_html(shown, style_map=title, convert_image=lambda _: []).value)


def _archive(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_tags(sum(archive.read(name).count(b"<") for name in archive.namelist() if name.endswith(".xml")))
    return archive


def _as_shown(part: Element, styles: dict[str, Element]) -> bytes:
    """Mammoth reads neither hidden text nor what a style does, so each run is told outright."""
    for paragraph in part.iter(f"{_WORD}p"):
        inherited = _of_style(paragraph.find(f"{_WORD}pPr/{_WORD}pStyle"), styles)
        for run in paragraph.iter(f"{_WORD}r"):
            look = inherited | _of_style(run.find(f"{_WORD}rPr/{_WORD}rStyle"), styles) | _look(run)
            if any(look.get(name, "0") not in ("0", "false", "off") for name in _UNSEEN):
                run[:] = run.findall(f"{_WORD}fldChar")
            elif (position := _position(look)) and run.find(f"{_WORD}t") is not None:
                run[:] = [child for child in run if child.tag != f"{_WORD}rPr"]
                SubElement(SubElement(run, f"{_WORD}rPr"), f"{_WORD}vertAlign", {f"{_WORD}val": position})
    return bytes(tostring(part))


def _position(look: dict[str, str]) -> str | None:
    if (position := look.get("vertAlign")) in ("superscript", "subscript"):
        return position
    half_points = int(look["position"]) if look.get("position", "").lstrip("-").isdigit() else 0
    return "superscript" if half_points > 3 else "subscript" if half_points < -3 else None


def _look(holder: Element) -> dict[str, str]:
    properties = holder.iterfind(f"{_WORD}rPr/*")
    return {each.tag.removeprefix(_WORD): each.get(f"{_WORD}val", "1") for each in properties}


def _of_style(reference: Element | None, styles: dict[str, Element]) -> dict[str, str]:
    look: dict[str, str] = {}
    seen = set()
    while reference is not None and (name := reference.get(f"{_WORD}val", "")) in styles and name not in seen:
        seen.add(name)
        look, reference = _look(styles[name]) | look, styles[name].find(f"{_WORD}basedOn")
    return look


def slides_as_html(data: bytes) -> dict[int, str]:
    """By number. An audience sees neither hidden slides nor the speaker's notes."""
    from pptx import Presentation

    _archive(data)
    found = {}
    for number, slide in enumerate(Presentation(io.BytesIO(data)).slides, 1):
        if slide.element.get("show") not in ("0", "false"):
            title = slide.shapes.title
            heading = " ".join(map(_runs, title.text_frame.paragraphs)) if title is not None else ""
            others = [shape for shape in slide.shapes if shape != title]
            found[number] = f"<h2>{heading.replace('<br>', ' ')}</h2>{''.join(_shapes(others))}"
    return found


def _shapes(shapes: list[Any]) -> Iterator[str]:
    for shape in _in_reading_order(shapes):
        if shape.element.xpath("./*/p:cNvPr[@hidden='1' or @hidden='true']"):
            continue
        if shape.element.xpath("./*/p:nvPr/p:ph[@type='sldNum' or @type='dt']"):
            continue
        if hasattr(shape, "shapes"):
            yield from _shapes(list(shape.shapes))
        elif shape.has_text_frame:
            yield _paragraphs(shape.text_frame)
        elif getattr(shape, "has_table", False):
            yield _table([[_cell(cell) for cell in row.cells] for row in shape.table.rows])
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)
        else:  # The words of a SmartArt diagram are in a part of their own.
            for part in shape.element.xpath(".//*[local-name()='relIds']/@r:dm"):
                for paragraph in fromstring(shape.part.related_part(part).blob).iterfind(".//{*}p"):
                    yield f"<p>{escape(''.join(paragraph.itertext()))}</p>"


def _in_reading_order(shapes: list[Any]) -> list[Any]:
    """From the top down, except that a box follows the heading that stands over it in its own column."""
    waiting = sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0))
    ordered: list[Any] = []
    while waiting:
        last = ordered[-1] if ordered else waiting[0]
        under = (
            shape
            for shape in waiting
            if abs((shape.left or 0) - (last.left or 0)) + abs((shape.width or 0) - (last.width or 0))
            < (last.width or 0) / 10
            and (shape.height or 0) > 2 * (last.height or 0)
        )
        ordered.append(next(under, waiting[0]) if ordered else last)
        waiting.remove(ordered[-1])
    return ordered


def _paragraphs(frame: Any) -> str:
    return "".join(f"<p>{_runs(paragraph)}</p>" for paragraph in frame.paragraphs)


def _runs(paragraph: Any) -> str:
    written = []
    for run in paragraph._p.content_children:
        look: dict[str, str] = next((each.attrib for each in run.iterfind("{*}rPr")), {})
        shift = float(look.get("baseline", "0").rstrip("%"))
        tag = (
            "s"
            if look.get("strike", "noStrike") != "noStrike"
            else "sup"
            if shift > 0
            else "sub"
            if shift
            else "span"
        )
        written.append("<br>" if run.tag.endswith("}br") else f"<{tag}>{escape(run.text)}</{tag}>")
    return "".join(written)


def _cell(cell: Any) -> str:
    if cell.is_spanned:
        return ""
    return f"<td rowspan={cell.span_height} colspan={cell.span_width}>{_paragraphs(cell.text_frame)}</td>"


def _chart(chart: Any) -> Iterator[str]:
    if chart.has_title:
        yield _paragraphs(chart.chart_title.text_frame)
    for plot in chart.plots:
        values = (["" if value is None else f"{value:.15g}" for value in each.values] for each in plot.series)
        header = [f"<th>{escape(name)}</th>" for name in ("", *(each.name for each in plot.series))]
        rows = (
            [f"<td>{escape(cell)}</td>" for cell in row]
            for row in zip(plot.categories, *values, strict=False)
        )
        yield _table([header, *rows])


def _table(rows: list[list[str]]) -> str:
    return "<table>" + "".join(f"<tr>{''.join(row)}</tr>" for row in rows) + "</table>"
