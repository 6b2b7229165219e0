"""`frontdesk knowledge check` and `unanswered`: what sources support, and what they lack."""

import json
import sys
from datetime import UTC, datetime
from typing import Annotated

import typer

from frontdesk.cli.common import ConfigFile, run, store_of


def check(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    config: ConfigFile = None,
) -> None:
    """Say whether each source supports its claim. Reads a line of {"claim": ..., "source": ...} for each."""
    from pydantic import BaseModel, Field, ValidationError

    from frontdesk.core.errors import FrontdeskError, explain
    from frontdesk.knowledge import citations

    class Pair(BaseModel):
        claim: str = Field(max_length=2_000)
        source: str = Field(max_length=200_000)

    if sys.stdin.isatty():
        print('Type {"claim": "...", "source": "..."} on each line.', file=sys.stderr)
    for number, line in enumerate(sys.stdin.buffer, 1):
        if not (text := line.decode("utf-8-sig", "replace").strip()):
            continue
        try:
            pair = Pair.model_validate_json(text)
        except ValidationError as error:
            raise FrontdeskError(f"Line {number}: {explain(error)}") from None
        support = citations.check(pair.claim, pair.source)
        result = json.dumps({"score": round(support.score, 4), "verdict": support.verdict})
        print(
            result if as_json else f"{support.verdict:12}{support.score:.2f}  {support.reason}".rstrip(),
            flush=True,
        )


def unanswered(
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest.")] = 50,
    workspace: str = "default",
    config: ConfigFile = None,
) -> None:
    """List the questions that the sources did not answer, newest first."""
    from frontdesk.store.unanswered import Unanswered, latest

    async def read() -> list[Unanswered]:
        async with store_of(config) as store:
            return await store.read(latest, workspace, limit)

    found = run(read())
    for each in found:
        text = "".join(letter if letter.isprintable() else " " for letter in each.text)
        print(f"{datetime.fromtimestamp(each.asked_at, UTC):%Y-%m-%d %H:%M}  {each.assistant}  {text}")
    if not found:
        print("No unanswered questions.")
