"""Errors that people and models are meant to read."""

import shlex
import sys
from importlib.metadata import distribution
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from pydantic import ValidationError


class FrontdeskError(Exception):
    """A problem whose message names the cause. Commands print it with no traceback."""


class ConfigError(FrontdeskError):
    """The set-up is wrong."""


class ToolError(FrontdeskError):
    """A tool refuses. Its writes are undone, and the model (or in guided mode the person) is told why."""


def explain(error: "ValidationError", *, within: tuple[str, ...] = ()) -> str:
    """A line per problem. Leaves out the input, which may be a secret or a customer's words."""
    reasons = {"extra_forbidden": "unknown key", "missing": "required, but missing"}
    lines = []
    for problem in error.errors():
        place = ".".join(map(str, (*within, *problem["loc"])))
        reason = reasons.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        lines.append(f"{place}: {reason}" if place else reason)
    return "\n".join(lines)


def install_command(extra: Literal["documents", "postgres"]) -> str:
    """Names the extra's own packages: on a public index, `frontdesk[extra]` would be somebody else's project."""
    installed = distribution("frontdesk")
    listed = (line.partition(";") for line in installed.requires or ())
    packages = [package.strip() for package, _, marker in listed if extra in marker]
    if (installed.read_text("INSTALLER") or "").strip() == "uv":  # Its environments have no pip.
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *packages])
    return shlex.join([sys.executable, "-m", "pip", "install", *packages])
