"""`frontdesk export`."""

import sys
from typing import Annotated, Literal

import typer

from frontdesk.cli.common import AssistantName, ConfigFile, run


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
