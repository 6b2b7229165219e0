"""Sources with an entry per row: FAQ tables, other tables, and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest

from frontdesk.core.tables import is_failed_formula, read_sheets
from frontdesk.core.workbooks import Sheet
from frontdesk.knowledge.document import Block, Document, Unreadable
from frontdesk.knowledge.grid import Grid, Table, tables_in
from frontdesk.knowledge.markdown import described

_UNNAMED_SHEET = re.compile(r"(sheet|hoja|feuil(le)?|lembar|tabelle|planilha|foglio|blad)? ?\d*", re.I)
_RECORD_KEYS = ("id", "text", "source")


def read_table(data: bytes) -> list[Document]:
    documents: list[Document] = []
    for sheet in read_sheets(data):
        name = () if _UNNAMED_SHEET.fullmatch(sheet.name) else (sheet.name,)
        for table in tables_in(_grid(sheet), separated=not sheet.name):
            documents += _entries(replace(table, names=tuple(dict.fromkeys((*name, *table.names)))))
        if hidden := sum(any(sheet.rows[row]) for row in sheet.hidden_rows if row < len(sheet.rows)):
            note = f"hidden or filtered rows of {sheet.name} were left out: {hidden}"
            documents.append(Document([], left_out=(note,)))
    return documents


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


def _grid(sheet: Sheet) -> Grid:
    grid = [
        [_cell(sheet, row, column) for column in range(len(cells))] for row, cells in enumerate(sheet.rows)
    ]
    for (top, left), (bottom, right) in sheet.merged:
        for cells in grid[top : bottom + 1]:
            cells[left : right + 1] = grid[top][left : left + 1] * len(cells[left : right + 1])
    return [
        [cell for column, cell in enumerate(cells) if column not in sheet.hidden_columns]
        for row, cells in enumerate(grid)
        if row not in sheet.hidden_rows
    ]


def _cell(sheet: Sheet, row: int, column: int) -> str:
    text = sheet.shown(row, column).strip()
    return "" if is_failed_formula(text) or (row, column) in sheet.struck else text


def _entries(table: Table) -> Iterator[Document]:
    if table.notes:
        yield Document([Block("\n".join(table.notes))])
    if table.faq:
        yield from _answers(table, *table.faq)
        return
    for row in table.rows:
        named = ((name, value) for name, value in zip_longest(table.header, row, fillvalue="") if value)
        lines = [f"{name}: {value}" if name else value for name, value in named]
        text = "\n".join(lines) if table.header else ": ".join(lines)
        yield Document([Block("\n".join([*table.names, text]))])


def _answers(table: Table, question: int, answer: int) -> Iterator[Document]:
    unanswered = [row[question] for row in table.rows if row[question] and not row[answer]]
    if unanswered:
        note = f"questions with no answer were left out: {len(unanswered)}, such as {unanswered[0][:60]!r}"
        yield Document([], left_out=(note,))
    if any(
        cell and not name
        for row in table.rows
        for name, cell in list(zip(table.header, row, strict=True))[answer:]
    ):
        yield Document([], left_out=("a column with no heading was left out",))
    topic = [Block(" / ".join(table.names), 2)] if table.names else []
    for row in table.rows:
        if row[answer]:
            others = enumerate(zip(table.header, row, strict=True))
            fields = {
                name: value for column, (name, value) in others if name and column not in (question, answer)
            }
            asked = [Block(" ".join(row[question].split()), 3)] if row[question] else []
            yield described([*topic, *asked, Block(row[answer])], fields)
