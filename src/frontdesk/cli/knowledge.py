"""`frontdesk knowledge`: manage and search what assistants know."""

import json
import sys
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, cast

import typer

from frontdesk.cli.check import check, unanswered
from frontdesk.cli.common import ConfigFile, run
from frontdesk.core.errors import FrontdeskError

if TYPE_CHECKING:
    from frontdesk.knowledge.ingest import Added, Progress
    from frontdesk.knowledge.library import Library
    from frontdesk.knowledge.passage import Hit

app = typer.Typer(help="Manage and search the sources that assistants answer from.", no_args_is_help=True)

Namespace = Annotated[
    str, typer.Argument(help="A set of sources, which an assistant names as its knowledge.")
]
Workspace = Annotated[str, typer.Option(help="The workspace that the namespace belongs to.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@app.command()
def add(
    namespace: Namespace,
    sources: Annotated[
        list[str], typer.Argument(metavar="PATH|URL...", help="Files, folders, pages or sitemaps.")
    ],
    as_of: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The date on which they were current.")
    ] = None,
    meta: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Metadata, such as language=es.")
    ] = None,
    mirror: Annotated[
        bool, typer.Option("--mirror", help="Also remove what a folder no longer has.")
    ] = False,
    crawl: Annotated[
        bool, typer.Option("--crawl", help="Add each URL's whole site, and keep it up to date.")
    ] = False,
    max_pages: Annotated[
        int | None, typer.Option(min=1, help="The most pages to take from a site. Omitted: 500.")
    ] = None,
    workspace: Workspace = "default",
    config: ConfigFile = None,
) -> None:
    """Add or update documents, spreadsheets, slides, web pages and whole websites."""
    from frontdesk.knowledge.gather import is_url
    from frontdesk.store import knowledge, websites

    metadata = {key: values[-1] for key, values in _pairs(meta).items()}
    whole = [each for each in sources if is_url(each) and (crawl or websites.is_sitemap(each))]
    if (crawl or max_pages) and not whole:
        raise FrontdeskError("To add a website, give its address with --crawl: https://example.org --crawl")
    details = {"metadata": metadata, "as_of": as_of and as_of.date().isoformat()}
    sites = [
        websites.website(knowledge.Namespace(workspace, namespace), each, crawl=crawl)._replace(
            private_ok=True, max_pages=max_pages or websites.MAX_PAGES, details=details
        )
        for each in whole
    ]

    async def work() -> list["Added"]:
        async with _library(config) as library:
            with _progress() as progress:
                results = await library.add(
                    namespace,
                    [each for each in sources if each not in whole],
                    as_of=as_of.date() if as_of else None,
                    metadata=metadata,
                    mirror=mirror,
                    private_ok=True,
                    progress=progress,
                    workspace=workspace,
                )
                for site in sites:
                    results += await library.websites.add(site, progress)
            _report(results)
            if problem := library.problem:
                _warn(f"Some passages can be found only by their words for now, because {problem}.")
            return results

    if any(result.status == "failed" for result in run(work())):
        raise typer.Exit(1)


@app.command("list")
def list_sources(
    namespace: Annotated[str | None, typer.Argument(help="Omitted: every namespace.")] = None,
    as_json: Json = False,
    workspace: Workspace = "default",
    config: ConfigFile = None,
) -> None:
    """List the sources."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    async def work() -> list[tuple[str, str, int, str]]:
        async with _library(config) as library:
            return [
                (
                    each.namespace,
                    each.name,
                    each.passages,
                    f"{datetime.fromtimestamp(each.added_at, UTC):%Y-%m-%d}",
                )
                for each in await library.sources(namespace, workspace=workspace)
            ]

    columns, rows = ("namespace", "source", "passages", "added"), run(work())
    if as_json:
        print(json.dumps([dict(zip(columns, row, strict=True)) for row in rows]))
    elif not rows:
        print(f"No sources yet. Add some with: frontdesk knowledge add {namespace or 'NAMESPACE'} PATH")
    else:
        table = Table(box=None, pad_edge=False)
        for column in columns:
            table.add_column(column.capitalize(), overflow="fold")
        for row in rows:
            table.add_row(*(Text(str(cell)) for cell in row))
        Console(width=None if sys.stdout.isatty() else 10_000).print(table)


@app.command()
def remove(
    namespace: Namespace,
    sources: Annotated[list[str], typer.Argument(help="Names as listed, paths, folders, URLs or websites.")],
    workspace: Workspace = "default",
    config: ConfigFile = None,
) -> None:
    """Remove sources. A running server stops citing them at once."""

    async def work() -> dict[str, list["Added"]]:
        async with _library(config) as library:
            return {
                name: await library.remove(namespace, name, workspace=workspace)
                for name in dict.fromkeys(sources)
            }

    removed = run(work())
    _report([result for results in removed.values() for result in results])
    if missing := [name for name, results in removed.items() if not results]:
        raise FrontdeskError(
            f"Not in {namespace}: {', '.join(missing)}. See: frontdesk knowledge list {namespace}"
        )


@app.command()
def search(
    namespace: Namespace,
    query: Annotated[str | None, typer.Argument(help="Omitted: a query on each line of input.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many passages for each query.")] = 10,
    as_json: Json = False,
    neighbours: Annotated[
        int, typer.Option(min=0, max=10, help="Passages to add on each side of a hit.")
    ] = 0,
    where: Annotated[
        list[str] | None,
        typer.Option("--filter", metavar="KEY=VALUE", help="A source or metadata to keep to."),
    ] = None,
    workspace: Workspace = "default",
    config: ConfigFile = None,
) -> None:
    """Find the passages closest to a query."""
    filters = _pairs(where)

    async def work() -> None:
        async with _library(config) as library:
            if guide := _guide(namespace, workspace, config):
                await library.add(namespace, [guide], mirror=True, workspace=workspace)
            if not await library.sources(namespace, workspace=workspace):
                _warn(f"{namespace} has no sources. Add some with: frontdesk knowledge add {namespace} PATH")
            with _progress() as progress:
                await library.catch_up(namespace, progress=progress, workspace=workspace)
            warned = False
            for line in sys.stdin if query is None else [query]:
                hits = await library.search(
                    namespace, line, limit=limit, neighbours=neighbours, filters=filters, workspace=workspace
                )
                if library.problem and not warned:
                    _warn(f"Searching by words only, because {library.problem}.")
                    warned = True
                print(json.dumps([_plain(hit) for hit in hits]) if as_json else _readable(hits), flush=True)

    run(work())


app.command()(check)
app.command()(unanswered)


def _guide(namespace: str, workspace: str, file: Path | None) -> Path | None:
    """The folder that a configured or installed assistant keeps in the namespace. A search is a use too."""
    from importlib.metadata import entry_points

    from frontdesk.config import load_config
    from frontdesk.engine.setup.deployment import Deployment

    site = load_config(file)
    for name in (name for name, each in site.assistants.items() if each.workspace == workspace):
        if (own := Deployment(name, site).knowledge) and own.namespace == namespace and own.guide:
            return own.guide
    for point in entry_points(group="frontdesk.assistants", name=namespace):
        if (knowledge := point.load().knowledge) and knowledge.namespace == namespace:
            return cast(Path | None, knowledge.guide)
    return None


@asynccontextmanager
async def _library(file: Path | None) -> AsyncIterator["Library"]:
    from frontdesk.config import load_config
    from frontdesk.engine.services.libraries import new_library
    from frontdesk.store.database import Store

    config = load_config(file)
    async with (
        Store(config.data_dir, config.database_url) as store,
        new_library(store, config) as library,
    ):
        yield library


@contextmanager
def _progress() -> Iterator["Progress"]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as ProgressBar

    with ProgressBar(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda name, done: bar.update(task, description=escape(name), completed=done)


def _pairs(given: list[str] | None) -> dict[str, list[str]]:
    pairs: dict[str, list[str]] = {}
    for pair in given or ():
        key, _, value = pair.partition("=")
        if not key or not value:
            raise FrontdeskError(f"{pair!r} should be written KEY=VALUE, such as language=es.")
        pairs.setdefault(key.lower(), []).append(value)
    return pairs


def _report(results: list["Added"]) -> None:
    for result in results:
        if result.status in ("failed", "skipped"):
            _warn(f"{result.status:9} {result.source}: {result.note}")
            continue
        embedded = f", {result.embedded:,} embedded" if result.status in ("added", "updated") else ""
        count = f"{result.passages:,} passage{'s' * (result.passages != 1)}"
        print(f"{result.status:9} {result.source} ({count}{embedded}){result.note and f': {result.note}'}")
    if len(results) > 1:
        counts = Counter(result.status for result in results)
        print(", ".join(f"{count} {status}" for status, count in counts.items()).capitalize() + ".")


def _plain(hit: "Hit") -> dict[str, object]:
    passage = hit.passage
    return {
        "id": passage.own_id or passage.id,
        "source": passage.source,
        "label": passage.label,
        "text": _text(hit),
        "score": round(hit.score, 4),
    }


def _text(hit: "Hit") -> str:
    return "\n\n".join(passage.text for passage in (*hit.before, hit.passage, *hit.after))


def _readable(hits: list["Hit"]) -> str:
    lines = [] if any(hit.relevant for hit in hits) else ["Nothing relevant was found.\n"]
    for number, hit in enumerate(hits, 1):
        passage = hit.passage
        about = [passage.source, f"as of {passage.as_of}" if passage.as_of else "", f"score {hit.score:.2f}"]
        lines.append(
            f"{number}. {passage.label}  [{', '.join(filter(None, about))}]\n{indent(_text(hit), '   ')}\n"
        )
    return "\n".join(lines)


def _warn(message: str) -> None:
    print(message, file=sys.stderr)
