"""Errors that people and models are meant to read."""

from typing import TYPE_CHECKING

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
