"""What goes to a model and what comes back, in terms of no provider."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from frontdesk.core.tools import Tool

Speaker = Literal["user", "assistant"]
Spoken = tuple[Speaker, str]
History = Sequence[Spoken]


@dataclass(frozen=True, eq=False)
class Brief:
    """The part of a prompt that is the same on every call. Keep and reuse it: its schemas are built once."""

    instructions: str
    tools: Sequence[Tool] = ()
    output: type[BaseModel] | None = None


@dataclass(frozen=True, slots=True)
class File:
    content: bytes
    content_type: str


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str
    history: History = ()
    files: Sequence[File] = ()
    """Left out for a model that cannot take them."""
    needs_files: bool = False
    """The files are all that was said, so only a model that takes them is asked."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON, not yet validated."""


@dataclass(frozen=True, slots=True)
class Answer:
    """Tool calls and any text beside them, or else the final text or validated output."""

    calls: Sequence[ToolCall] = ()
    text: str = ""
    output: Any = None


@dataclass
class Usage:
    """One request to a provider, whether or not its answer was any use."""

    model: str
    seconds: float = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """In US dollars. None if the model's price is not known."""
    failure: str | None = None
    """Why it gave no usable answer, in plain words for staff. It never quotes the provider."""


class NoAnswer(Exception):
    """No model gave a usable answer."""
