"""What the commands share."""

import sys
from collections.abc import Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

if TYPE_CHECKING:
    from frontdesk.store.database import Store

T = TypeVar("T")

ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", help="The configuration file. Default: frontdesk.toml, if there is one."),
]
AssistantName = Annotated[
    str, typer.Argument(metavar="NAME", help="An assistant in the configuration, or a built-in.")
]


def store_of(config: Path | None) -> "Store":
    from frontdesk.config import load_config
    from frontdesk.store.database import Store

    site = load_config(config)
    return Store(site.data_dir, site.database_url)


def run(main: Coroutine[Any, Any, T], *, log_level: str = "warning") -> T:
    from frontdesk.cli import logs

    logs.configure(log_level)
    if sys.platform == "win32":
        import asyncio

        return asyncio.run(main)
    import uvloop

    return uvloop.run(main)
