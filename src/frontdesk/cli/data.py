"""`frontdesk export`, `backup`, `restore`, `forget` and `rename`."""

import signal
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from frontdesk.cli.common import AssistantName, ConfigFile, run, store_of

if TYPE_CHECKING:
    from frontdesk.store.backup import Contents
    from frontdesk.store.carry_over import Carried
    from frontdesk.store.erasure import Candidate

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

    store, archive = store_of(config), file or Path()
    if archive.is_dir():
        archive /= time.strftime("frontdesk-%Y%m%d-%H%M%S.zip")
    with _tidying_up_if_stopped():
        _report(f"Saved to {archive}", back_up(store.engine, store.data_dir, archive))


def restore(
    file: Annotated[Path, typer.Argument(help="Made by frontdesk backup, from either kind of database.")],
    replace: Annotated[bool, typer.Option("--replace", help="Discard what the database holds now.")] = False,
    moving: Annotated[
        bool, typer.Option("--moving", help="No server has run since the backup: hold no messages back.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Load a backup into an empty database. Stop the servers first.

    Whoever has said STOP or been forgotten since stays so, if the database that is replaced knows of it. Where it
    cannot tell, nothing unprompted is sent to a person until they write.
    """
    from frontdesk.store.backup import restore

    store = store_of(config)
    with _tidying_up_if_stopped():
        contents = restore(store.engine, store.data_dir, file, replace=replace, moving=moving)
    _report(f"Restored to {store.engine.url}", contents)
    _report_carried(contents.carried)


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
    from frontdesk.store import erasure
    from frontdesk.store.audit import COMMAND_LINE
    from frontdesk.store.scratch import remove_leftovers

    async def find() -> tuple["Candidate", dict[str, int]]:
        async with store_of(config) as store:
            # An interrupted backup's files may be the only place that still holds this person.
            remove_leftovers(store.engine, store.data_dir)
            match await store.read(erasure.find_people, person):
                case []:
                    raise FrontdeskError(f"Nobody is known as {person!r}.")
                case [one] if not (yes and one.guess):
                    return one, await store.read(erasure.count, one.person.id)
                case several:
                    listed = "".join(f"\n  {_describe(each)}" for each in several)
                    raise FrontdeskError(f"Give the id of the person you mean. It could be:{listed}")

    async def remove(id: str) -> None:
        async with store_of(config) as store:
            await erasure.forget(store, id, COMMAND_LINE)
            await erasure.scrub(store)
            for folder in remove_leftovers(store.engine, store.data_dir):
                print(
                    f"{folder} holds a backup or restore that is under way, or was cut short and cannot be "
                    "removed from here. It may still hold their data.",
                    file=sys.stderr,
                )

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


def rename(
    kind: Annotated[Literal["assistant", "channel", "workspace"], typer.Argument(help="What was renamed.")],
    old: Annotated[str, typer.Argument(help="The name that its data is stored under.")],
    new: Annotated[str, typer.Argument(help="Its name in the configuration now.")],
    config: ConfigFile = None,
) -> None:
    """Move stored data to a name that you changed in the configuration. Stop the servers first."""
    from frontdesk.admin import renaming
    from frontdesk.config import load_config
    from frontdesk.engine.setup.deployment import Deployment
    from frontdesk.store.connections import no_servers

    async def move() -> None:
        site = load_config(config)
        deployments = {name: Deployment(name, site) for name in site.assistants}
        async with store_of(config) as store:
            with no_servers(store.engine):
                if kind == "channel":
                    print(await store.write(renaming.rename_channel, site, old, new))
                elif kind == "assistant":
                    print(await store.write(renaming.rename_assistant, deployments, old, new))
                else:
                    print(await store.write(renaming.rename_workspace, deployments, old, new))
            for notice in await store.read(renaming.hidden_data, site):
                print(notice)

    run(move())


@contextmanager
def _tidying_up_if_stopped() -> Iterator[None]:
    """SIGTERM would otherwise end the process with its copy of the data still on disk."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _report_carried(carried: "Carried") -> None:
    if carried.forgotten:
        print(f"People forgotten since the backup, and left out: {carried.forgotten:,}.")
    if carried.opted_out:
        print(
            f"Conversations in which STOP was said since the backup, and still holds: {carried.opted_out:,}."
        )
    if carried.held:
        print(
            f"Conversations that get no reminder or follow-up until the person writes: {carried.held:,}. "
            "Nothing here shows whether they have said STOP since the backup.\n"
            "If you have forgotten any of them since, forget them again. "
            "If no server has run since the backup, restore it again with --replace --moving."
        )
    if carried.cancelled:
        print(f"Messages that were queued in the backup, and will not be sent: {carried.cancelled:,}.")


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


def _describe(match: "Candidate") -> str:
    person = match.person
    who = ", ".join(filter(None, (person.name, person.phone, person.email))) or "no name"
    printable = "".join(filter(str.isprintable, who))  # They chose their name, and this is a terminal.
    where = f"on {', '.join(match.channels) or 'no channel'}, in the workspace {match.workspace!r}"
    return f"{person.id}  {printable}, {where}" + (f" ({match.guess})" if match.guess else "")


def export(
    name: AssistantName,
    format: Annotated[Literal["csv", "json", "geojson"], typer.Option(case_sensitive=False)] = "csv",
    config: ConfigFile = None,
) -> None:
    """Write an assistant's records to standard output."""
    from frontdesk.admin.export import Row, render, rows
    from frontdesk.engine.setup.deployment import Deployment, only_assistant
    from frontdesk.store.database import Store

    site, name = only_assistant(config, name)

    async def read() -> list[Row]:
        async with Store(site.data_dir, site.database_url) as store:
            return await store.read(rows, Deployment(name, site))

    sys.stdout.buffer.writelines(render(run(read()), format))
