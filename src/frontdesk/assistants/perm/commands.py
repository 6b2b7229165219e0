"""`frontdesk perm`. Each command imports what it needs when it runs, so that `--help` is quick."""

import gc
import json
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from .sheets import Order, Reading

app = typer.Typer(help="PERM cases, deadlines and regulations.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Cases in CSV, XLSX or JSON.")]
Owner = Annotated[str, typer.Option(metavar="EMAIL", help="The account that owns the cases.")]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="HEADING=FIELD", help="Map a column by hand. With no field, leave it out."
    ),
]
DateOrder = Annotated[
    Literal["month-first", "day-first"] | None,
    typer.Option(help="How to read 03/04/2026. Default: as in the US, unless the file casts doubt on that."),
]
All = Annotated[bool, typer.Option("--all", help="List every error, warning and change.")]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", help="The configuration file. Default: frontdesk.toml, if there is one."),
]


@app.command()
def deadlines(
    file: File,
    as_json: Annotated[bool, typer.Option("--json", help="Print an array with an object per case.")] = False,
    ics: Annotated[
        bool, typer.Option("--ics", help="Print upcoming deadlines as an iCalendar file.")
    ] = False,
    today: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Count from another day.")
    ] = None,
    column: Columns = None,
    date_order: DateOrder = None,
    everything: All = False,
    config: ConfigFile = None,
) -> None:
    """Work out the deadlines of each case in a file. Stores nothing."""
    from . import exports, printing

    if as_json and ics:
        raise typer.BadParameter("Choose --json or --ics.")
    now = (today or datetime.now()).astimezone()  # noqa: DTZ005
    reading = _read(file, column, date_order, today=now.date())
    if as_json:
        print(json.dumps(exports.file_report(reading, now.date()), indent=2))
    elif ics and not reading.faults:
        sys.stdout.buffer.write(exports.calendar(exports.keyed(row.facts for row in reading.rows), now))
    elif not ics:
        printing.print_timelines(reading.rows, now.date())
    printing.print_unused(reading, printing.err)
    printing.print_remarks(reading.warnings, "yellow", printing.err, everything)
    printing.print_remarks(reading.faults, "red", printing.err, everything)
    raise typer.Exit(bool(reading.faults))


@app.command("import")
def import_cases(
    file: File,
    owner: Owner,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would happen, and store nothing.")
    ] = False,
    clear_blanks: Annotated[
        bool, typer.Option("--clear-blanks", help="Let an empty cell erase the stored value.")
    ] = False,
    add_deleted: Annotated[
        bool, typer.Option("--add-deleted", help="Add cases that were deleted, if the file still has them.")
    ] = False,
    column: Columns = None,
    date_order: DateOrder = None,
    everything: All = False,
    config: ConfigFile = None,
) -> None:
    """Add or update the cases in a file. It stores all of them, or none."""
    import asyncio

    from frontdesk import open_owner

    from . import importing, printing
    from .case import REQUIRED, Case

    async def run() -> bool:
        with printing.progress_bar() as stage:
            async with open_owner("perm", owner, config, progress=stage("Saving")) as member:
                today = member.now.date()
                reading = _read(
                    file, column, date_order, required=REQUIRED, today=today, progress=stage("Reading")
                )
                stored = await member.records.find(Case)
                deleted = [] if add_deleted else await member.records.deleted(Case)
                planned = importing.preview(
                    reading, stored, deleted, clear_blanks=clear_blanks, progress=stage("Checking")
                )
                reading.rows.clear()  # Free the rows' memory before saving.
                if not (dry_run or planned.faults):
                    importing.apply(planned, member.records)
        printing.print_import(reading, planned, dry_run=dry_run, everything=everything)
        return bool(planned.faults)

    failed = asyncio.run(run())
    gc.freeze()  # The collector would spend seconds on the rows, just before the process ends.
    raise typer.Exit(failed)


@app.command()
def calendar(owner: Owner, config: ConfigFile = None) -> None:
    """Print an account's deadlines as an iCalendar file."""
    import asyncio

    from frontdesk import open_owner

    from . import exports

    async def run() -> bytes:
        async with open_owner("perm", owner, config) as member:
            return await exports.upcoming_calendar(member.records, member.now)

    sys.stdout.buffer.write(asyncio.run(run()))


@app.command()
def update_regulations(
    base_url: Annotated[
        str, typer.Option(envvar="ECFR_BASE_URL", help="Where eCFR is.")
    ] = "https://www.ecfr.gov",
    config: ConfigFile = None,
) -> None:
    """Load the current 20 CFR Part 656 from eCFR. It replaces any earlier copy."""
    import asyncio

    from frontdesk import open_sources

    from . import ecfr

    async def run() -> str:
        async with open_sources("perm", config) as sources:
            return await ecfr.update(sources, base_url)

    print(asyncio.run(run()))


def _read(file: Path, pairs: list[str] | None, order: "Order | None", **options: Any) -> "Reading":
    from .sheets import MAX_BYTES, read_cases

    if bad := [pair for pair in pairs or () if "=" not in pair]:
        raise typer.BadParameter(f'Write --column "{bad[0]}=FIELD".')
    columns = {heading: field.strip() for heading, _, field in (pair.rpartition("=") for pair in pairs or ())}
    # The collector would search a large file's rows for cycles again and again, for a third of the time.
    gc.disable()
    with file.open("rb") as opened:
        return read_cases(opened.read(MAX_BYTES + 1), columns=columns, date_order=order, **options)
