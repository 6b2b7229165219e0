"""`frontdesk backup`, `restore` and `forget`."""

import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from frontdesk.cli.common import ConfigFile, run

if TYPE_CHECKING:
    from frontdesk.store.backup import Contents
    from frontdesk.store.database import Store
    from frontdesk.store.lookup import Match

_SHOWN = {
    "conversations": "conversation",
    "messages": "message",
    "records": "record",
    "media": "file",
    "turns": "trace",
    "links": "private link",
    "accounts": "account",
}


def backup(
    file: Annotated[
        Path | None, typer.Argument(help="A new file, or a folder. Default: frontdesk-DATE-TIME.zip, here.")
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Copy the database and the media into one file. The server can keep running."""
    from frontdesk.store.backup import back_up

    store, archive = _store(config), file or Path()
    if archive.is_dir():
        archive /= time.strftime("frontdesk-%Y%m%d-%H%M%S.zip")
    _report(f"Saved to {archive}", back_up(store.engine, store.data_dir, archive))


def restore(
    file: Annotated[Path, typer.Argument(help="Made by frontdesk backup, from either kind of database.")],
    replace: Annotated[bool, typer.Option("--replace", help="Discard what the database holds now.")] = False,
    config: ConfigFile = None,
) -> None:
    """Load a backup into an empty database. Stop the servers first."""
    from frontdesk.store.backup import restore

    store = _store(config)
    contents = restore(store.engine, store.data_dir, file, replace=replace)
    _report(f"Restored to {store.engine.url}", contents)


def forget(
    person: Annotated[
        str,
        typer.Argument(
            metavar="PERSON",
            help="A phone number, an email, a provider's id, or the id of a person, conversation or record.",
        ),
    ],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    config: ConfigFile = None,
) -> None:
    """Remove a person for good. That takes their messages, records, history, traces, media and links."""
    from frontdesk.core.errors import FrontdeskError
    from frontdesk.store import erasure, lookup
    from frontdesk.store.audit import COMMAND_LINE

    async def find() -> tuple["Match", dict[str, int]]:
        async with _store(config) as store:
            match await store.read(lookup.find, person):
                case []:
                    raise FrontdeskError(f"Nobody is known as {person!r}.")
                case [one] if not (yes and one.guess):
                    return one, await store.read(erasure.count, one.person.id)
                case several:
                    listed = "".join(f"\n  {_describe(each)}" for each in several)
                    raise FrontdeskError(f"Give the id of the person you mean. It could be:{listed}")

    async def remove(id: str) -> None:
        async with _store(config) as store:
            await erasure.forget(store, id, COMMAND_LINE)
            await erasure.scrub(store)

    found, rows = run(find())
    print(f"{_describe(found)}\nThis removes {_counted(rows)}, and the raw webhooks that name them.")
    try:
        agreed = yes or typer.confirm("It cannot be undone. Forget them?")
    except typer.Abort:
        agreed = False
    if not agreed:
        sys.exit("Nothing was removed. To forget them without being asked, add --yes.")
    run(remove(found.person.id))
    print("Forgotten. Earlier backups, and alerts already sent to staff, still hold what they held.")


def _store(path: Path | None) -> "Store":
    from frontdesk.config import load_config
    from frontdesk.store.database import Store

    config = load_config(path)
    return Store(config.data_dir, config.database_url)


def _report(done: str, contents: "Contents") -> None:
    print(f"{done}: {_counted(contents.rows)}.")
    if contents.missing_files:
        print(
            f"Media files that the database names, and that were missing: {contents.missing_files}.",
            file=sys.stderr,
        )


def _counted(rows: Mapping[str, int]) -> str:
    counts = ((rows.get(table, 0), noun) for table, noun in _SHOWN.items())
    return ", ".join(f"{n:,} {noun}{'s' * (n != 1)}" for n, noun in counts if n) or "no conversations"


def _describe(match: "Match") -> str:
    person = match.person
    who = ", ".join(filter(None, (person.name, person.phone, person.email))) or "no name"
    printable = "".join(filter(str.isprintable, who))  # They chose their name, and this is a terminal.
    where = f"on {', '.join(match.channels) or 'no channel'}, in the workspace {match.workspace!r}"
    return f"{person.id}  {printable}, {where}" + (f" ({match.guess})" if match.guess else "")
