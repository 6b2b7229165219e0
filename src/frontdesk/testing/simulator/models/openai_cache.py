"""OpenAI's prompt cache from GPT-5.6 on, where an entry is written only at a breakpoint."""

import re
from collections.abc import Iterator
from typing import Literal

from pydantic_core import to_json

from frontdesk.testing.simulator.models.model import TOKENS_PER_FILE, Input
from frontdesk.testing.simulator.service import Json, Rejected

_FEWEST_TOKENS = 1024
_MOST_WRITES = 4
_MOST_MATCHED = 80
_SECONDS = {"30m": 30 * 60, "12h": 12 * 3600}
_MARK = "prompt_cache_breakpoint"

Ending = Literal["marked", "input", "other"]
"""A block ends at an explicit breakpoint, at a place for an implicit one, or at neither."""


def has_breakpoints(model: str) -> bool:
    return re.match(r"gpt-(5\.[6-9]|[6-9])", model) is not None


class PromptCache:
    def __init__(self) -> None:
        self._expiries: dict[int, float] = {}
        """By the hash of a prefix, the least recently used first."""

    def bill(self, body: Json, now: float) -> Input | None:
        """None for a model without breakpoints, whose caching is not simulated."""
        options = body.get("prompt_cache_options") or {}
        if not has_breakpoints(body["model"]):
            if options or any(ending == "marked" for _, ending in _blocks(body)):
                raise Rejected(400, "This model has no prompt cache breakpoints.", "unsupported_parameter")
            return None
        implicit = options.get("mode") != "explicit"
        key, size, matched, written = hash(body["model"]), 0, [], []
        for text, ending in _blocks(body):
            key, size = hash((key, text)), size + len(text)
            if size // 4 >= _FEWEST_TOKENS and (ending == "marked" or (implicit and ending == "input")):
                matched.append((key, size // 4))
                written += matched[-1:] if ending == "marked" else []
        written = (written + matched[-1:] * implicit)[-_MOST_WRITES:]
        hit = [each for each in matched[-_MOST_MATCHED:] if self._expiries.get(each[0], 0) > now][-1:]
        self._keep([key for key, _ in hit + written], now, _SECONDS[options.get("ttl", "30m")])
        read = hit[0][1] if hit else 0
        return Input(size // 4, read, written[-1][1] - read if written else 0)

    def _keep(self, keys: list[int], now: float, seconds: int) -> None:
        for key in keys:
            self._expiries[key] = max(self._expiries.pop(key, 0), now + seconds)
        while self._expiries and self._expiries[oldest := next(iter(self._expiries))] <= now:
            del self._expiries[oldest]


def _blocks(body: Json) -> Iterator[tuple[str, Ending]]:
    """A request of either API, in the order that the model reads it."""
    yield to_json([body.get(key) for key in ("tools", "text", "response_format")]).decode(), "other"
    yield body.get("instructions") or "", "other"
    given = body.get("messages") or body["input"]
    items: list[Json] = [{"role": "user", "content": given}] if isinstance(given, str) else given
    for item in items:
        role = item.get("role") or item["type"]
        ending: Ending = "input" if role in ("user", "tool", "function_call_output") else "other"
        calls = [each["function"] for each in item.get("tool_calls") or ()] or [item]
        yield f"<|{role}|>" + "".join(f"{c.get('name', '')}{c.get('arguments', '')}" for c in calls), "other"
        content = item.get("content") or item.get("output") or ()
        for part in [{"text": content}] if isinstance(content, str) else content:
            yield _text(part), "marked" if _MARK in part else ending


def _text(part: Json) -> str:
    """A file costs by the piece, not by the length of its base64."""
    if "text" in part:
        return str(part["text"])
    return str(hash(to_json({**part, _MARK: None}))).ljust(TOKENS_PER_FILE * 4)
