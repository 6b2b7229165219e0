"""What the commands print."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cache
from itertools import groupby

from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from . import wording
from .case import case_title
from .importing import Preview
from .rules import label, timeline
from .sheets import Reading, Remark, Row

SHOWN = 20

# Users' text is never read as markup.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


@contextmanager
def progress_bar() -> Iterator[Callable[[str], Callable[[int, int], None]]]:
    """Gives a function that names a stage, and returns what the stage reports to. Its bar appears when it does."""
    with Progress(console=err) as bar:
        task = cache(bar.add_task)

        def stage(name: str) -> Callable[[int, int], None]:
            return lambda done, total: bar.update(task(name), completed=done, total=total)

        yield stage


def print_import(reading: Reading, planned: Preview, *, dry_run: bool, everything: bool) -> None:
    _print_columns(reading)
    print_remarks(planned.warnings, "yellow", out, everything)
    if planned.faults:
        print_remarks(planned.faults, "red", err, everything)
        err.print(f"Nothing was imported: {wording.counted(len(planned.faults), 'error')} to fix.")
        return
    changes = [
        f"{case.title}: {', '.join(map(label, sorted(new)))} changed." for case, new in planned.updated
    ]
    print_remarks(changes, "", out, everything)
    print_remarks(planned.left_out, "yellow", out, everything)
    counts = (
        f"{len(planned.added):,} added, {len(planned.updated):,} updated, {planned.unchanged:,} unchanged."
    )
    out.print(f"Dry run, so nothing was stored. Cases: {counts}" if dry_run else f"Imported. Cases: {counts}")
    if planned.left_out:
        cases = wording.counted(len(planned.left_out), "deleted case")
        out.print(f"Left out: {cases}. To add deleted cases again, use --add-deleted.", style="yellow")


def _print_columns(reading: Reading) -> None:
    for sheet, columns in groupby((each for each in reading.columns if each.field), lambda each: each.sheet):
        table = Table(box=None, pad_edge=False)
        table.add_column(f'Column of "{sheet}"' if sheet else "Column", overflow="fold")
        table.add_column("Field", overflow="fold")
        for column in columns:
            table.add_row(column.heading, column.field)
        out.print(table, "")
    print_unused(reading, out)


def print_unused(reading: Reading, console: Console) -> None:
    if unused := dict.fromkeys(f'"{column.heading}"' for column in reading.columns if not column.field):
        advice = 'To use one, add --column "HEADING=field".'
        console.print(f"Unused columns: {', '.join(unused)}. {advice}", style="yellow", soft_wrap=True)


def print_remarks(remarks: Sequence[object], style: str, console: Console, everything: bool) -> None:
    for remark in remarks if everything else remarks[:SHOWN]:
        console.print(str(remark), style=style, soft_wrap=True)
    if len(remarks) > SHOWN and not everything:
        console.print(f"... and {len(remarks) - SHOWN:,} more. Add --all to list them.", style=style)


def print_timelines(rows: Sequence[Row], today: date) -> None:
    for row in rows:
        _print_timeline(row, today)
    out.print(f"{wording.counted(len(rows), 'case')}, on {today}. This is information, not legal advice.")


def _print_timeline(row: Row, today: date) -> None:
    dates, title = timeline(row.facts), case_title(row.facts)
    out.print(str(Remark(title or "unnamed case", row.sheet, row.number)), style="bold", soft_wrap=True)
    out.print(wording.standing(row.facts))
    for problem in dates.problems:
        out.print(f"Problem: {problem.message} {problem.authority}".strip(), style="red", soft_wrap=True)
    table = Table("Date", "What", box=None, pad_edge=False, show_header=False, padding=(0, 2))
    table.columns[0].no_wrap = True
    for deadline in wording.shown(dates, today):
        if deadline.date:
            late = deadline.live and deadline.kind == "due" and deadline.date < today
            day = Text(
                f"{deadline.date:%a %Y-%m-%d}\n{wording.distance(deadline, today)}", "red" if late else ""
            )
            lead = f"{deadline.authority} [{deadline.basis}]"
        else:
            day, lead = Text("no date"), f"It {wording.needs(deadline)}." if deadline.missing else ""
        details = "\n".join(filter(None, (lead, f"{deadline.note} {deadline.warning}".strip())))
        table.add_row(day, Text.assemble(deadline.title, "\n", (details, "dim")))
    out.print(table, "")
