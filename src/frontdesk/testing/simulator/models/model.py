"""The model behind every API: it turns a script's step into an answer, and sends it."""

import asyncio
import re
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from aiohttp import web
from pydantic_core import from_json, to_json

from frontdesk.testing import script
from frontdesk.testing.script import Call, Fail, Hang, Output, Request, Say, Script
from frontdesk.testing.simulator.service import Json, Service, drop, json_response

if TYPE_CHECKING:
    from frontdesk.testing.simulator.server import Simulator

RETIRED = (
    *("gpt-5", "gpt-5-mini", "gpt-5-nano", "gpt-4o", "gpt-4o-mini", "gpt-4.1", "gpt-4.1-mini"),
    *("gemini-1.5-flash", "gemini-1.5-pro", "gemini-2.0-flash", "gemini-2.5-flash"),
)
TOKENS_PER_FILE = 300


class Input(NamedTuple):
    """A request's tokens, and how many of them were read from the prompt cache or written to it."""

    tokens: int
    read: int = 0
    written: int = 0


@dataclass
class Answer:
    text: str = ""
    calls: list[tuple[str, str]] = field(default_factory=list)
    """`(tool name, arguments as JSON text)`."""
    end: Literal["stop", "blocked", "cut_off", "malformed", "break"] = "stop"
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    created: int = 0
    id: str = field(default_factory=lambda: secrets.token_hex(12))

    @property
    def output_tokens(self) -> int:
        return (len(self.text) + sum(len(name) + len(args) for name, args in self.calls) + 3) // 4


class Model:
    api_key = "simulated-api-key"

    def __init__(self, sim: "Simulator") -> None:
        self.script = Script()
        self.requests: list[Request] = []
        """Every request that kept to its API's contract."""
        self.count = 0
        """How many there were, even when nothing is recorded."""
        self.latency = 0.0
        """Seconds before each answer."""
        self.chunk_pause = 0.0
        """Seconds between the events of a stream."""
        self.retired = set(RETIRED)
        """Model names that get a 404."""
        self._sim = sim

    async def respond(
        self,
        service: Service,
        http: web.BaseRequest,
        request: Request,
        whole: Callable[[Request, Answer], Json],
        stream: Callable[[Request, Answer], Iterable[bytes]],
        billed: Input | None = None,
    ) -> web.StreamResponse:
        """Answer with the next step. `stream` must leave out its closing events if the answer breaks."""
        self.count += 1
        if self._sim.record:
            self.requests.append(request)
        action = await self.script.next(request)
        while isinstance(action, Hang):
            await asyncio.sleep(action.seconds)
            action = await self.script.next(request)
        if self.latency:
            await asyncio.sleep(self.latency)
        if isinstance(action, Fail):
            return service.error(action)
        answer = _answer(action, request)
        billed = billed or Input(_input_tokens(request, http.content_length or 0))
        answer.input_tokens, answer.cache_read_tokens, answer.cache_write_tokens = billed
        answer.created = int(self._sim.now())
        if not request.stream:
            return drop(http) if answer.end == "break" else json_response(whole(request, answer))
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(http)
        for chunk in stream(request, answer):
            await response.write(chunk)
            await asyncio.sleep(self.chunk_pause)
        if answer.end == "break":
            # Clients discard what they have not read yet when a connection fails.
            await asyncio.sleep(0.1)
            drop(http)
        return response


def _answer(action: script.Action, request: Request) -> Answer:
    match action:
        case str():
            return Answer(action)
        case Say() | Call():
            return _answer([action], request)
        case [*parts]:
            calls = [(part.name, to_json(part.args).decode()) for part in parts if isinstance(part, Call)]
            return Answer("".join(part.text for part in parts if isinstance(part, Say)), calls)
        case Output():
            text, tool = to_json(action.fields).decode(), _output_tool(action, request)
            return Answer(calls=[(tool, text)]) if tool else Answer(text)
        case script.Malformed():
            return Answer(calls=[(action.name, action.arguments)], end="malformed")
        case script.Empty():
            return Answer()
        case script.Blocked():
            return Answer(end="blocked")
        case script.CutOff():
            return Answer(action.text, end="cut_off")
        case script.Break():
            return Answer(action.text, end="break")
    raise TypeError(f"{action!r} is not a step of a script.")


def _output_tool(output: Output, request: Request) -> str | None:
    """Nothing on the wire marks the output tool: take the last tool with these fields, or else the last."""
    if request.output_schema is not None:
        return None
    for name, schema in reversed(request.tool_schemas.items()):
        if output.fields.keys() <= schema.get("properties", {}).keys():
            return name
    return request.tools[-1] if request.tool_required and request.tools else None


def _input_tokens(request: Request, size: int) -> int:
    if files := request.images + request.audio:
        # A file costs by the piece, not by the length of its base64.
        texts = request.instructions, request.messages, request.tool_schemas, request.returned
        return len(to_json(texts)) // 4 + files * TOKENS_PER_FILE
    return size // 4


def add_text(request: Request, role: str, text: str) -> None:
    """Put a message where it belongs in a request that is being read."""
    if role in ("system", "developer"):
        request.instructions += f"\n\n{text}" if request.instructions else text
    elif role == "user":
        request.messages.append((role, text))
        request.returned.clear()
    elif role not in ("assistant", "model"):
        raise ValueError(f"unknown role {role}")
    elif text:
        request.messages.append(("assistant", text))


def parsed(result: Any) -> Any:
    """A tool's result as a value, if it is JSON text."""
    try:
        return from_json(result) if isinstance(result, str) else result
    except ValueError:
        return result


def pieces(text: str) -> list[str]:
    """Text as a stream delivers it, a word at a time."""
    return re.findall(r"\s*\S+|\s+", text)


def event(data: Json, name: str | None = None) -> bytes:
    return (f"event: {name}\n".encode() if name else b"") + b"data: " + to_json(data) + b"\n\n"
