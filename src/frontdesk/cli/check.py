"""`frontdesk knowledge check`: the local citation check, on claims of your own."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel, Field, ValidationError

from frontdesk.core.errors import FrontdeskError, explain


class _Pair(BaseModel):
    claim: str = Field(max_length=2_000)
    source: str = Field(max_length=200_000)


def check(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    config: Annotated[Path | None, typer.Option("--config", help="Not needed by this command.")] = None,
) -> None:
    """Say whether each source supports its claim. Reads a line of {"claim": ..., "source": ...} for each."""
    from frontdesk.knowledge import citations

    if sys.stdin.isatty():
        print('Type {"claim": "...", "source": "..."} on each line.', file=sys.stderr)
    for number, line in enumerate(sys.stdin.buffer, 1):
        if not (text := line.decode("utf-8-sig", "replace").strip()):
            continue
        try:
            pair = _Pair.model_validate_json(text)
        except ValidationError as error:
            raise FrontdeskError(f"Line {number}: {explain(error)}") from None
        support = citations.check(pair.claim, pair.source)
        result = json.dumps({"score": round(support.score, 4), "verdict": support.verdict})
        print(
            result if as_json else f"{support.verdict:12}{support.score:.2f}  {support.reason}".rstrip(),
            flush=True,
        )
