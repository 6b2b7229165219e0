"""Sources with an entry per row: FAQ tables, other tables, and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from frontdesk.core.tables import is_failed_formula, read_sheets
from frontdesk.knowledge.document import Block, Document, Unreadable
from frontdesk.knowledge.markdown import described

_QUESTION = re.compile(r"q|faqs?|tanya|(.* )?(questions?|preguntas?|pertanyaan)( .*)?")
_ANSWER = re.compile(r"a|jawab|reply|response|(.* )?(answers?|respuestas?|jawaban)( .*)?")
_HEADER_WITHIN = 20
_RECORD_KEYS = ("id", "text", "source")


def read_table(data: bytes) -> list[Document]:
    return [entry for sheet in read_sheets(data) for entry in _entries(_filled(sheet.rows))]


def read_json_lines(lines: Iterable[bytes]) -> list[Document]:
    documents: dict[tuple[str | None, str], Document] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError:
            raise Unreadable(f"line {number} is not valid JSON") from None
        match record:
            case {"id": str() | int() as own_id, "text": str(body)}:
                fields = {name: value for name, value in record.items() if name not in _RECORD_KEYS}
                source = str(record.get("source") or "") or None
            case _:
                raise Unreadable(f'line {number} must be an object with an "id" and a "text"')
        if (key := (source, str(own_id))) in documents:
            raise Unreadable(f"line {number} repeats the id {own_id!r}")
        try:
            documents[key] = replace(described([Block(body)], fields), own_id=str(own_id), source=source)
        except Unreadable as error:
            raise Unreadable(f"line {number}: {error}") from None
    return list(documents.values())


def _filled(rows: Iterable[Sequence[object]]) -> list[list[str]]:
    written = ([_cell(value) for value in row] for row in rows)
    return [row for row in written if any(row)]


def _cell(value: object) -> str:
    text = f"{value:.15g}" if isinstance(value, float) else str(value).strip()
    return "" if is_failed_formula(text) else text


def _faq_columns(row: list[str]) -> tuple[int, int] | None:
    names = [" ".join(re.findall(r"[^\W_]+", cell.lower())) if len(cell) < 30 else "" for cell in row]
    questions = [column for column, name in enumerate(names) if _QUESTION.fullmatch(name)]
    answers = [column for column, name in enumerate(names) if _ANSWER.fullmatch(name)]
    return (
        (questions[0], answers[0]) if len(questions) == len(answers) == 1 and questions != answers else None
    )


def _header_row(rows: list[list[str]]) -> int:
    """Title rows come before it: they name no question and answer, and fill fewer cells."""
    top = rows[:_HEADER_WITHIN]
    widths = [sum(map(bool, row)) for row in top]
    faq = (number for number, row in enumerate(top) if _faq_columns(row))
    wide = (number for number, width in enumerate(widths) if width > max(widths) / 2)
    return next(faq, next(wide))


def _entries(rows: list[list[str]]) -> Iterator[Document]:
    if not rows:
        return
    header, *body = rows[_header_row(rows) :]
    if len(header) == 2 and header[0].endswith("?"):  # questions and answers with no header
        header, body = ["question", "answer"], [header, *body]
    faq = _faq_columns(header)
    for row in body:
        if any(row[len(header) :]):
            raise Unreadable(f"the row that begins {row[0][:40]!r} has more cells than the header")
        cells = list(zip_longest(header, row, fillvalue=""))
        if faq is None:
            lines = [f"{name}: {value}" if name else value for name, value in cells if value]
            yield Document([Block("\n".join(lines))])
        elif answer := cells[faq[1]][1]:
            fields = {name: value for column, (name, value) in enumerate(cells) if name and column not in faq}
            yield described([Block(" ".join(cells[faq[0]][1].split()), 2), Block(answer)], fields)
