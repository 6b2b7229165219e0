"""A scripted model: what it is asked, and the steps it answers with, whichever API carries them."""

import inspect
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias


@dataclass(kw_only=True)
class Request:
    """One request to a model, in the same shape for every provider."""

    api: Literal["responses", "chat", "gemini"]
    model: str
    stream: bool
    body: dict[str, Any] = field(repr=False)
    """The JSON as it was sent."""
    instructions: str = ""
    """Every system text, joined by blank lines."""
    messages: list[tuple[str, str]] = field(default_factory=list)
    """`(role, text)`, where the role is "user" or "assistant"."""
    tool_schemas: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    tool_required: bool = False
    """Whether the model must call a tool, which is how structured output is asked for in tool mode."""
    returned: list[tuple[str, Any]] = field(default_factory=list)
    """`(tool name, parsed result)` for each call since the user last wrote."""
    images: int = 0
    audio: int = 0
    output_schema: dict[str, Any] | None = field(default=None, repr=False)
    """The schema of native structured output."""

    @property
    def tools(self) -> list[str]:
        return list(self.tool_schemas)

    @property
    def results(self) -> dict[str, Any]:
        """Each tool's latest result since the user last wrote."""
        return dict(self.returned)

    @property
    def last_user_text(self) -> str:
        return next((text for role, text in reversed(self.messages) if role == "user"), "")


@dataclass
class Say:
    """Answer with this text. A plain string means the same."""

    text: str


@dataclass(init=False)
class Call:
    """Call a tool. A list of calls is made in parallel."""

    name: str
    args: dict[str, Any]

    def __init__(self, name: str, /, **args: Any) -> None:
        self.name, self.args = name, args


@dataclass(init=False)
class Output:
    """Structured output: JSON text, or a call to the output tool if the request asks for that."""

    fields: dict[str, Any]

    def __init__(self, /, **fields: Any) -> None:
        self.fields = fields


@dataclass
class Malformed:
    """Call a tool with arguments that are not JSON. Gemini reports this as a finish reason instead."""

    name: str
    arguments: str = '{"unfinished": '


@dataclass
class Empty:
    """Succeed, and say nothing."""


@dataclass
class Blocked:
    """Be stopped by the provider's content filter."""


@dataclass
class CutOff:
    """Run out of output tokens after this text."""

    text: str = ""


@dataclass
class Break:
    """Send this much text, then lose the connection."""

    text: str = ""


@dataclass
class Fail:
    """Answer with an error, in the service's own shape.

    For a model, `Fail(429)` is a passing rate limit and `Fail(429, "insufficient_quota")` a spent quota, on
    every provider. For Meta, give its numbers: `Fail(400, 10, subcode=2018278)`.
    """

    status: int
    code: str | int | None = None
    subcode: int | None = None
    message: str = "The simulator was told to fail."
    retry_after: int | None = None


@dataclass
class Hang:
    """Stall, then carry on. If the caller gives up first, nothing is accepted and no further step is used."""

    seconds: float = 3600


Action: TypeAlias = (
    str
    | Say
    | Call
    | Sequence[Say | Call]
    | Output
    | Malformed
    | Empty
    | Blocked
    | CutOff
    | Break
    | Fail
    | Hang
)
Step: TypeAlias = Action | Callable[[Request], "Step | Awaitable[Step]"]


class Script:
    """Steps that answer requests in order, and `then` for every request after them."""

    def __init__(self, *steps: Step, then: Step | None = None) -> None:
        self.steps = deque(steps)
        """The steps not used yet."""
        self.then = then
        self.unanswered: list[Request] = []
        """Requests that came when no step was left."""

    def add(self, *steps: Step) -> None:
        self.steps.extend(steps)

    async def next(self, request: Request) -> Action:
        step = self.steps.popleft() if self.steps else self.then
        if step is None:
            self.unanswered.append(request)
            return Fail(400, "script_exhausted", message="The script has no step left for this request.")
        while callable(step):
            result = step(request)
            step = await result if inspect.isawaitable(result) else result
        return step
