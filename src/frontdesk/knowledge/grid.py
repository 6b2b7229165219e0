"""Making sense of a grid of cells: the tables in it, what names each, and the heading of each column.

Every format's tables come here, with the text of a merged cell repeated in each cell that it covers.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from frontdesk.knowledge.document import Unreadable

Row = list[str]
Grid = list[Row]

_QUESTION = re.compile(r"q|faqs?|tanya|frage|(.* )?(questions?|preguntas?|perguntas?|pertanyaan)( .*)?")
_ANSWER = re.compile(
    r"a|jawab|reply|response|antwort|(.* )?(answers?|respuestas?|respostas?|r[ée]ponses?|jawaban)( .*)?"
)
# A value such as "$12", "15%" or "9:00", as opposed to a heading such as "2026" or "Up to 2 kg".
_FIGURE = re.compile(r"(?!(19|20)\d\d$)\W{0,3}\d[\d\W]*")
_NO_FIGURE = re.compile(
    r"\W*|free|gratis|n/?a|none|tb[acd]|closed|included|sold out|varies|(on |call|ask).*", re.I
)
_YEAR = re.compile(r"\b(19|20)\d\d\b")
_HEADER_WITHIN = 20
_MOST_HEADER_ROWS = 3
_LONGEST_NAME = 150


@dataclass(frozen=True)
class Table:
    names: tuple[str, ...]
    """The titles above it, then the row that opens its section."""
    header: Row
    """Empty if it has none."""
    rows: Grid
    faq: tuple[int, int] | None = None
    """The columns of its questions and its answers."""
    notes: list[str] = field(default_factory=list)
    """Text above it that is no title."""


def tables_in(grid: Grid, *, header_rows: int = 0, separated: bool = False) -> Iterator[Table]:
    """`header_rows` is for a format that marks them, and is -1 if it heads the rows instead.

    In `separated` text, a row that is too long has a separator too many, and is refused.
    """
    for part in _stacked(grid):
        top = _header_row(part)
        if separated and (wide := next((row for row in part[top:] if any(row[len(part[top]) :])), None)):
            raise Unreadable(f"the row that begins {wide[0][:40]!r} has more cells than the header")
        above = [" ".join(_distinct(row)) for row in part[:top] if any(row)]
        names = tuple(text for text in above if len(text) <= _LONGEST_NAME)
        for number, rows in enumerate(_side_by_side(_without_spare_columns(part[top:]))):
            notes = [text for text in above if text not in names and not number]
            yield from _sections(
                replace(_headed(rows, max(header_rows - top, min(header_rows, 0))), names=names, notes=notes)
            )


def as_markdown(table: Table) -> Iterator[str]:
    """Its blocks."""
    yield from table.notes
    if table.faq:
        question, answer = table.faq
        yield f"##### {' / '.join(table.names)}"
        for row in table.rows:
            others = (at for at, cell in enumerate(row) if cell and at not in table.faq)
            lines = [row[answer], *(f"{table.header[at]}: {row[at]}".lstrip(": ") for at in others)]
            yield f"###### {' '.join(row[question].split())}"
            yield "\n".join(filter(None, lines))
        return
    if table.names:
        yield " / ".join(table.names)
    if table.header:
        yield "\n".join(map(_line, [table.header, ["---"] * len(table.header), *table.rows]))
    else:
        yield "\n".join(": ".join(cell.rstrip(":") for cell in row if cell) for row in table.rows)


def _line(row: Row) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |"


def _distinct(row: Row) -> Row:
    return list(dict.fromkeys(filter(None, row)))


def is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell) is not None


def _has_figure(row: Row) -> bool:
    return any(map(is_figure, row))


def _stacked(grid: Grid) -> list[Grid]:
    """After an empty row, a row of headings begins another table."""
    parts: list[Grid] = []
    has_rows = is_faq = False
    for filled, group in groupby(grid, any):
        if not filled:
            continue
        rows = list(group)
        wide = [row for row in rows[:_HEADER_WITHIN] if len(_distinct(row)) > 1]
        if not parts or (has_rows and wide and _begins_table(wide, parts[-1], is_faq)):
            titles: Grid = []
            while (
                parts and len(parts[-1]) > 1 and not any(parts[-1][-2]) and len(_distinct(parts[-1][-1])) == 1
            ):
                titles[:0] = parts[-1][-1:]
                del parts[-1][-2:]
            parts.append(titles + rows)
            has_rows, is_faq = len(wide) > 1, False
        else:
            parts[-1] += [[], *rows]
            has_rows = has_rows or len(wide) > 1
        is_faq = is_faq or any(map(_faq_columns, wide))
    return parts


def _begins_table(rows: Grid, before: Grid, after_faq: bool) -> bool:
    first = rows[0]
    if _faq_columns(first) or first in before[:_HEADER_WITHIN]:
        return True
    if after_faq and any(cell.endswith("?") for row in rows for cell in row):
        return False
    # Words over figures are headings, unless they stand in for a figure, as "Free" does.
    is_words = not any(re.search(r"\d", cell) or _NO_FIGURE.fullmatch(cell) for cell in first if cell)
    columns = zip(*rows[:6], strict=False)
    over_figures = any(
        name and cells and all(re.match(r"\W*\d", cell) for cell in cells) for name, *cells in columns
    )
    return is_words and over_figures


def _faq_columns(row: Row) -> tuple[int, int] | None:
    names = [" ".join(re.findall(r"[^\W_]+", cell.lower())) if len(cell) < 30 else "" for cell in row]
    names = [name if name != before else "" for before, name in pairwise(["", *names])]
    questions = [column for column, name in enumerate(names) if _QUESTION.fullmatch(name)]
    answers = [column for column, name in enumerate(names) if _ANSWER.fullmatch(name)]
    return (
        (questions[0], answers[0]) if len(questions) == len(answers) == 1 and questions != answers else None
    )


def _header_row(rows: Grid) -> int:
    """Title rows come before it: they name no question and answer, and fill fewer cells."""
    top = rows[:_HEADER_WITHIN]
    if (faq := next((number for number, row in enumerate(top) if _faq_columns(row)), None)) is not None:
        return faq
    widths = [sum(map(bool, row)) if len(_distinct(row)) > 1 else min(len(_distinct(row)), 1) for row in top]
    number = next(number for number, width in enumerate(widths) if width > max(widths) / 2)
    while number and _groups(top[number - 1], top[number], top[number + 1 :]):
        number -= 1
    return number


def _groups(upper: Row, lower: Row, rest: Grid) -> bool:
    """Whether `upper` holds headings such as "Summer", each over several headings in `lower`."""
    pairs = [pair for pair in zip(upper, lower, strict=False) if any(pair)]
    spans = any(
        up and low and next_low not in ("", low) and next_up in ("", up)
        for (up, low), (next_up, next_low) in pairwise(pairs)
    )
    if not (rest and spans):
        return False
    corner, below = pairs[0]
    if corner and len(_distinct(upper)) == 1:  # It is the table's title.
        return False
    if corner == below:  # The first heading is merged down both rows.
        return True
    repeats = len(_distinct(lower)) < sum(map(bool, lower))
    return not _has_figure(lower) and (not corner or not below or (repeats and _has_figure(rest[0])))


def _without_spare_columns(rows: Grid) -> Grid:
    """Drops the empty ones, and those that only continue the merged cells beside them."""
    width = max(map(len, rows))
    columns = list(zip(*(row + [""] * (width - len(row)) for row in rows), strict=True))
    kept = [
        column
        for before, column in pairwise([("",) * len(rows), *columns])
        if any(cell and cell != left for left, cell in zip(before, column, strict=True))
    ]
    return [list(row) for row in zip(*kept, strict=True)]


def _side_by_side(rows: Grid) -> list[Grid]:
    """The first column's heading comes again where another table begins."""
    first = rows[0][0]
    starts = [
        0,
        *(at for at, name in enumerate(rows[0]) if at > 1 and first and name == first != rows[0][at - 1]),
    ]
    return [[row[start:end] for row in rows] for start, end in pairwise([*starts, len(rows[0])])]


def _headed(rows: Grid, marked: int) -> Table:
    first = rows[0]
    if faq := _faq_columns(first):
        return Table((), first, rows[1:], faq)
    if (asked := _column_of_questions(rows)) is not None:
        return Table((), [""] * len(first), rows, (asked, asked + 1))
    if marked < 0 or (marked == 0 and _has_no_header(rows)) or len(rows) == 1:
        return Table((), [], rows)
    count = max(min(marked, len(rows) - 1), 1)
    while count < min(_MOST_HEADER_ROWS, len(rows)) and _groups(
        rows[count - 1], rows[count], rows[count + 1 :]
    ):
        count += 1
    header = [" ".join(_distinct(list(column))) for column in zip(*_spread(rows[:count]), strict=True)]
    return Table((), header, _filled_down(rows[count:]), _faq_columns(header))


def _column_of_questions(rows: Grid) -> int | None:
    """In a FAQ with no header. In a wider table, one question can be a heading such as "In stock?"."""
    for at, cell in enumerate(rows[0][:-1]):
        if cell.endswith("?") and (
            len(rows[0]) == 2 or all(row[at].endswith("?") for row in rows[:5] if row[at + 1])
        ):
            return at
    return None


def _has_no_header(rows: Grid) -> bool:
    """As in a list of names and values, such as opening hours."""
    match rows:
        case [[name, value], [_, following], *_]:
            return name.endswith(":") or bool(name and re.search(r"\d", value) and _alike(value, following))
    return len(rows[0]) == 1


def _filled_down(rows: Grid) -> Grid:
    """A first column that is often empty names groups of rows, as merged cells do once they are saved as text."""
    full = [row for row in rows if len(row) > 2 and row[1] and not re.match(r"(sub)?total", row[1], re.I)]
    if full and full[0][0] and sum(not row[0] for row in full) >= len(full) / 3:
        for above, row in pairwise(full):
            row[0] = row[0] or above[0]
    return rows


def _alike(first: str, second: str) -> bool:
    """Whether the top of a column is a value like the next, and no heading such as "Fee per 2 kg"."""
    if _YEAR.search(first) and not _YEAR.search(second):
        return False
    return not is_figure(second) or re.match(r"\W*\d|.*[$€£]\d", first) is not None


def _spread(header: Grid) -> Grid:
    """Text that was saved from merged cells has a group's heading only over its first column."""
    spread = [list(row) for row in header]
    for level, row in enumerate(spread[:-1]):
        for at in range(1, len(row)):
            same_group = not level or spread[level - 1][at] == spread[level - 1][at - 1]
            after_group = header[level + 1][at - 1] not in ("", row[at - 1])
            if not row[at] and same_group and after_group and any(each[at] for each in header):
                row[at] = row[at - 1]
    return spread


def _sections(table: Table) -> Iterator[Table]:
    """A row with one text across it, such as "Weekends", names the rows below."""
    section = replace(table, rows=[])
    after_gap, sectioned = True, False
    for row, following in pairwise([*table.rows, []]):
        if not any(row) or row == table.header:
            after_gap = True
            continue
        texts = _distinct(row)
        is_answer = table.faq and row[table.faq[1]] and not all(row)
        alone = len(texts) == 1 and len(row) > 1 and row[0] and not (is_answer or is_figure(row[0]))
        opens = alone and (row[1] or after_gap or sectioned) and not texts[0].endswith("?")
        if opens and len(texts[0]) <= _LONGEST_NAME and len(_distinct(following)) > 1:
            if section.rows or section.notes:
                yield section
            section, sectioned = replace(table, names=(*table.names, texts[0]), rows=[], notes=[]), True
        elif alone and row[1]:
            section.notes.append(texts[0])
        elif table.faq and section.rows and not row[table.faq[0]] and len(texts) == 1 and row[table.faq[1]]:
            section.rows[-1][table.faq[1]] += f"\n{texts[0]}"  # The answer goes on in the next row.
        else:
            section.rows.append(row)
        after_gap = False
    yield section
