"""`frontdesk doctor`."""

import textwrap
from pathlib import Path

import typer

from frontdesk.cli.common import ConfigFile, run

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}
_MARGIN = 9


def doctor(config: ConfigFile = None) -> None:
    """Check the configuration, database, models, channels and embedder, and print the webhook URLs.

    It changes nothing and writes to nobody. Each model is sent one request of a few tokens.
    """
    problems = run(_examine(config), log_level="error")
    print(f"\nProblems to fix: {problems}." if problems else "\nNo problem found.")
    raise typer.Exit(1 if problems else 0)


async def _examine(path: Path | None) -> int:
    from frontdesk.admin.doctor import Doctor
    from frontdesk.config import load_config

    problems = 0
    async for finding in Doctor(load_config(path)).examine():
        text = textwrap.indent(f"{finding.topic}: {finding.text}", " " * _MARGIN).lstrip()
        typer.echo(typer.style(finding.level.ljust(_MARGIN), fg=_COLOURS[finding.level]) + text)
        problems += finding.level == "problem"
    return problems
