"""Checks on a request to the Graph API. Each raises `Rejected` with its code for a bad parameter."""

from frontdesk.testing.simulator.service import Json, Rejected

DAY = 24 * 3600


def require(condition: object, message: str) -> None:
    if not condition:
        raise Rejected(400, message, 100)


def one_of(body: Json, key: str, *allowed: str) -> None:
    require(body.get(key) in allowed, f"Param {key} must be one of {{{', '.join(allowed)}}}")


def at_most(limit: int, text: str, name: str) -> None:
    require(length(text) <= limit, f"Length of param {name} must be less than or equal to {limit}")


def length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
