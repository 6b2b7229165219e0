"""The reading order of a PDF's page, which has only runs of text at positions: its lines, columns and tables.

Lines are gathered into bands that share a gutter, a strip of white running down between them.
A band is columns of prose if its text flows from line to line, and a table if it does not.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf
from statistics import median

from frontdesk.core.superscripts import lowered, raised
from frontdesk.knowledge.document import Block
from frontdesk.knowledge.grid import Grid, as_markdown, is_figure, tables_in

# Distances are in ems, the height of the text.
_SPACE = 0.15
_GUTTER = 0.7
_NEXT_LINE = 1.7
_NEXT_ROW = 3.5
_MOST_COLUMNS = 6
_STOPS = (".", "?", "!", ":", "؟", "。")
_MARKER = re.compile(r"[•◦▪‣·*–§\ue000-\uf8ff-]|\(?\w{1,4}\)|\w{1,2}\.|\d+(\.\d+)+\.|[QA]:")
_ITEM = re.compile(r"\(\w{1,5}\) |[•§-] |\d+\. ")


@dataclass(frozen=True, slots=True)
class Run:
    text: str
    left: float
    right: float
    baseline: float
    """From the foot of the page."""
    size: float
    bold: bool = False
    measured: bool = False
    """Whether the size and baseline are those of its ink, which depend on its letters."""


Line = list[Run]
"""From left to right, with a run for each stretch between gutters."""
Span = tuple[float, float]


def is_right_to_left(text: str) -> bool:
    if text.isascii():
        return False
    directions = [unicodedata.bidirectional(character) for character in text]
    return directions.count("R") + directions.count("AL") > directions.count("L")


def read_layout(runs: list[Run], outline: dict[str, int]) -> list[Block]:
    """`outline` has the level of each heading."""
    found: list[Block] = []
    flow: list[Run] = []
    for part in _parts(_lines(runs)):
        if isinstance(part, Run):
            flow.append(part)
        else:
            found += _paragraphs(flow, outline)
            found += [
                Block(text.lstrip("# "), 6 if text.startswith("#####") else 0)
                for text in part
                if text.strip("# ")
            ]
            flow = []
    return found + _paragraphs(flow, outline)


def _lines(runs: list[Run]) -> list[Line]:
    lines: list[Line] = []
    for run in sorted(runs, key=lambda run: -run.baseline):
        if lines and _are_level(max(lines[-1], key=lambda each: each.size), run):
            lines[-1].append(run)
        else:
            lines.append([run])
    margins = {left for left, count in Counter(round(run.left, 1) for run in runs).items() if count > 2}
    return [joined for line in lines if (joined := _stretches(line, margins))]


def _are_level(upper: Run, lower: Run) -> bool:
    """Raised and lowered text is level with its line, but a headline does not take in the small print beside it."""
    small, large = sorted((upper.size, lower.size))
    return _drop(upper, lower) < 0.55 * min(large, 2 * small)


def _stretches(runs: list[Run], margins: set[float]) -> Line:
    """`margins` are where several lines begin. A narrower gap will do for a gutter there."""
    first, *rest = sorted(runs, key=lambda run: run.left)
    groups = [[first]]
    for last, run in pairwise([first, *rest]):
        gap = (run.left - last.right) / max(run.size, last.size)
        least = 2 * _GUTTER if run.measured else 0.6 * _GUTTER if round(run.left, 1) in margins else _GUTTER
        after_marker = last is first and gap < 4 and _MARKER.fullmatch(last.text.strip())
        if gap < least or after_marker:
            groups[-1].append(run)
        else:
            groups.append([run])
    return [joined for group in groups if (joined := _joined(group)).text]


def _joined(runs: list[Run]) -> Run:
    body = max(runs, key=lambda run: run.size)
    ordered = runs[::-1] if is_right_to_left("".join(run.text for run in runs)) else runs
    text = ""
    for before, run in pairwise([ordered[0], *ordered]):
        shift = run.baseline - body.baseline if run.size < 0.85 * body.size and not run.measured else 0
        apart = max(run.left - before.right, before.left - run.right) > _SPACE * body.size
        text += " " * apart + (raised if shift > 0.15 * body.size else lowered if shift < -0.5 else str)(
            run.text
        )
    right = max(run.right for run in runs)
    return replace(body, text=" ".join(text.split()), left=runs[0].left, right=right)


def _parts(lines: list[Line], depth: int = 0) -> Iterator[Run | list[str]]:
    """Lines of prose in the order in which they are read, and the blocks of each table."""
    while lines:
        band = _band(lines)
        if depth < _MOST_COLUMNS and (gutter := _gutter_between_columns(band)):
            sides = [_within(band, -inf, gutter), _within(band, gutter, inf)]
            for side in sides[::-1] if _is_backwards(band) else sides:
                yield from _parts(side, depth + 1)
        elif _is_table(band := _table_rows(band)):
            yield [text for table in tables_in(_grid(band)) for text in as_markdown(table)]
        else:
            yield from map(_joined, band)
        lines = lines[len(band) :]


def _band(lines: list[Line]) -> list[Line]:
    """The first lines, for as long as a gutter runs between them."""
    gutters = _gutters(lines[:1]) or _gutters(lines[:2])
    for count, (last, line) in enumerate(pairwise(lines), 1):
        gutters = _narrowed(gutters, line)
        if not gutters or _drop(last[0], line[0]) > _NEXT_ROW * max(line[0].size, last[0].size):
            return lines[:count]
    return lines


def _table_rows(band: list[Line]) -> list[Line]:
    """A lone line belongs to a table if it carries on a cell, or stands among its rows."""
    first = band[0][0]
    if len(band[0]) == 1 and (len(band) == 1 or first.left < band[1][0].right):
        return band[:1]
    for count in range(1, len(band)):
        last, line = band[count - 1][0], band[count][0]
        if len(band[count]) == 1:
            drop = _drop(last, line)
            row_follows = any(
                len(each) > 1 and _drop(line, each[0]) < 1.2 * drop for each in band[count + 1 : count + 2]
            )
            is_heading = line.size > 1.1 * last.size and not line.measured
            if is_heading or (drop > _NEXT_LINE * line.size and not row_follows and line.left < first.right):
                return band[:count]
    return band


def _is_table(band: list[Line]) -> bool:
    return sum(len(line) > 1 for line in band) > 1


def _drop(upper: Run, lower: Run) -> float:
    return upper.baseline - lower.baseline


def _wraps(upper: Run, lower: Run) -> bool:
    close = _drop(upper, lower) < _NEXT_LINE * lower.size
    return close and abs(upper.size - lower.size) < 1 and lower.text[0].islower()


def _gutters(band: list[Line]) -> list[Span]:
    runs = sorted((run for line in band for run in line), key=lambda run: run.left)
    gutters, edge = [], runs[0].right
    for run in runs[1:]:
        if run.left - edge > _GUTTER * run.size / 2:
            gutters.append((edge, run.left))
        edge = max(edge, run.right)
    return gutters


def _narrowed(gutters: list[Span], line: Line) -> list[Span]:
    for run in line:
        sides = (((left, min(right, run.left)), (max(left, run.right), right)) for left, right in gutters)
        gutters = [
            (left, right) for pair in sides for left, right in pair if right - left > _GUTTER * run.size / 2
        ]
    return gutters


def _within(band: list[Line], left: float, right: float) -> list[Line]:
    return [kept for line in band if (kept := [run for run in line if left <= run.left < right])]


def _is_backwards(band: list[Line]) -> bool:
    return is_right_to_left("".join(run.text for line in band for run in line))


def _gutter_between_columns(band: list[Line]) -> float | None:
    """Where the text on the two sides is read one side after the other."""
    edges = [-inf, *(left for left, _ in _gutters(band)), inf]
    columns = [[_joined(line) for line in _within(band, *span)] for span in pairwise(edges)]
    for edge, (left, right) in zip(edges[1:], pairwise(columns), strict=False):
        prose = [column for column in (left, right) if _is_prose(column)]
        if prose and left and right and not _are_cells(left, right):
            level = sum(any(abs(_drop(one, other)) < 1 for other in right) for one in left)
            independent = level < min(len(left), len(right)) / 2
            if independent or all(_is_prose(each) or _is_sentences(each) for each in (left, right)):
                return edge
    return None


def _is_prose(column: list[Run]) -> bool:
    """Its lines are full of words, and sentences run on from one to the next."""
    if len(column) < 2:
        return False
    width = max(run.right for run in column) - min(run.left for run in column)
    full = ((upper, lower) for upper, lower in pairwise(column) if upper.right - upper.left > 0.7 * width)
    return width > 9 * column[0].size and sum(_continues(*pair) for pair in full) >= len(column) / 5


def _continues(upper: Run, lower: Run) -> bool:
    words = upper.text.split()
    if len(words) < 3 or words[0] == lower.text.split()[0] or upper.text.endswith(_STOPS):
        return False
    mid_sentence = not lower.text[0].isupper() or (words[-1].islower() and len(upper.text) > 35)
    return mid_sentence and _drop(upper, lower) < 2.2 * lower.size and not _ITEM.match(lower.text)


def _is_sentences(column: list[Run]) -> bool:
    statements = (
        run.text.endswith(".") or _ITEM.match(run.text) for run in column if len(run.text.split()) > 2
    )
    return sum(map(bool, statements)) > len(column) / 2


def _are_cells(left: list[Run], right: list[Run]) -> bool:
    """In a table of long cells, each row begins at one height on both sides. Columns do so only by chance."""
    leading = min(_drop(*pair) for column in (left, right) for pair in pairwise(column))
    starts = [
        {round(lower.baseline) for upper, lower in pairwise(column) if _drop(upper, lower) > 1.15 * leading}
        for column in (left, right)
    ]
    shared = len(starts[0] & starts[1])
    asks = [any(run.text.endswith("?") for run in column) for column in (left, right)]
    if asks == [True, False] and left[-1].text.endswith("?"):
        return True
    is_headed = all(len(column[0].text.split()) < 3 for column in (left, right))
    return shared == min(map(len, starts)) and shared > (1 if is_headed else 2)


def _grid(band: list[Line]) -> Grid:
    columns = _columns(band)
    groups = _group_headings(band, columns)
    lines = band[1:] if groups else band
    down = [
        [run for line in lines for run in line if _nearest(run, columns) == at] for at in range(len(columns))
    ]
    leading = min((drop for each in down for pair in pairwise(each) if (drop := _drop(*pair)) > 1), default=0)
    grid: Grid = []
    for last, line in zip([None, *lines], lines, strict=False):
        cells = [""] * len(columns)
        for run in line:
            at = _nearest(run, columns)
            cells[at] = f"{cells[at]} {run.text}".lstrip()
        cells = cells[::-1] if _is_backwards(band) else cells
        # The lines of one cell are closer together than the rows are.
        is_close = last and _drop(last[0], line[0]) < min(1.15 * leading, _NEXT_LINE * line[0].size)
        if is_close and not _begins_row(cells, grid[-1]):
            grid[-1] = [f"{above} {below}".strip() for above, below in zip(grid[-1], cells, strict=True)]
        else:
            grid.append(cells)
    return [groups[::-1] if _is_backwards(band) else groups, *grid] if groups else grid


def _begins_row(cells: list[str], row: list[str]) -> bool:
    """Whether a line that lies close under `row` is a row of its own all the same."""
    if any(above and is_figure(below) for above, below in zip(row, cells, strict=True)):
        return True
    ends_question = cells[0].endswith("?") and len(row[0].split()) > 2 and not row[0].endswith(_STOPS)
    return bool(cells[0] and row[0]) and not (cells[0][0].islower() or ends_question)


def _columns(band: list[Line]) -> list[Span]:
    """From the rows with most cells, since a heading over two columns hides the gutter between them."""
    most = max(map(len, band))
    fullest = [line for line in band if len(line) == most]
    gutters = max(_gutters(band), _gutters(fullest), key=len)
    runs = [run for line in band for run in line]
    edges = [
        min(run.left for run in runs),
        *(edge for gutter in gutters for edge in gutter),
        max(run.right for run in runs),
    ]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _nearest(run: Run, columns: list[Span]) -> int:
    return max(
        range(len(columns)), key=lambda at: min(run.right, columns[at][1]) - max(run.left, columns[at][0])
    )


def _group_headings(band: list[Line], columns: list[Span]) -> list[str]:
    """If the first line's headings each stand over several columns, the heading of every column."""
    first = [run for run in band[0] if _nearest(run, columns) > 0]
    under = next((line for line in band[1:3] if len(line) >= len(columns) - 1), [])
    both_name_the_rows = len(first) < len(band[0]) and len(under) == len(columns)
    if not first or len(columns) - 1 < 2 * len(first) or not under or both_name_the_rows or len(band) < 3:
        return []
    at_left = all(any(abs(run.left - left) < 1 for left, _ in columns) for run in first)
    headings = [run.text for run in band[0] if run not in first][:1] or [""]
    for left, right in columns[1:]:
        if at_left:
            headings.append(next((run.text for run in first[::-1] if run.left < left + 1), ""))
        else:
            headings.append(min(first, key=lambda run: abs(run.left + run.right - left - right)).text)
    return headings


def _paragraphs(lines: list[Run], outline: dict[str, int]) -> list[Block]:
    """A paragraph ends at a line that stops well short of the margin, at a gap, or where the type changes size."""
    found: list[Block] = []
    drops = [_drop(upper, lower) for upper, lower in pairwise(lines)]
    leading = median([drop for drop in drops if drop > 0] or [0])
    for before, line in zip([None, *lines], lines, strict=False):
        is_heading = line.text in outline or (found and found[-1].level)
        if (
            before
            and not (is_heading or _begins_item(line.text, found[-1].text))
            and _runs_on(before, line, lines, leading)
        ):
            hyphenated = re.search(r"[^\W\d][-\xad]$", before.text) and line.text[0].islower()
            found[-1] = Block(f"{found[-1].text.rstrip(chr(0xAD))}{'' if hyphenated else ' '}{line.text}")
        else:
            found.append(Block(line.text, outline.get(line.text, 0)))
    return found


def _begins_item(text: str, before: str) -> bool:
    """A sentence can also run on into "(a) of this section"."""
    mid_sentence = re.search(r"\w$(?<! and)(?<! or)", before) and not re.match(r"[•-] |\d+\. ", before)
    return text.startswith("• ") or bool(_ITEM.match(text) and not mid_sentence)


def _runs_on(before: Run, line: Run, lines: list[Run], leading: float) -> bool:
    if abs(before.size - line.size) > 1 and not line.measured:
        return False
    drop = _drop(before, line)
    if drop <= 0:  # The top of the next column.
        return not before.text.endswith(_STOPS) and not line.text[0].isupper()
    column = [
        each.right - each.left for each in lines if each.left < before.right and before.left < each.right
    ]
    reaches_margin = before.right - before.left > 0.7 * max(column, default=0)
    return (reaches_margin and drop < 1.4 * leading) or _wraps(before, line)
