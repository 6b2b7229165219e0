"""The entry points: a fallback chain of models, one exchange with it, and a probe of one model."""

import asyncio
import os
import random
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from itertools import islice
from typing import Any

import structlog
from pydantic_ai.messages import (
    BinaryContent,
    CachePoint,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)

from frontdesk.core.errors import ConfigError
from frontdesk.core.texts import humanize
from frontdesk.llm.endpoint import CUT_OFF, EMPTY, TIMED_OUT, Endpoint, Failure
from frontdesk.llm.prompts import Answer, Brief, History, NoAnswer, Prompt, ToolCall, Usage
from frontdesk.llm.providers import KEY_VARIABLES

log = structlog.get_logger()

_LONGEST_WAIT = 3
"""Seconds before a retry. A customer is waiting, so a provider that asks for more is passed over."""
_UNSEEN = "[A file came with this message that you cannot see or hear. Do not guess at what is in it.]"

_CACHE_POINTS = 3
"""A request may have four, and the instructions take one."""

_FEWEST_TOKENS = 16
"""OpenAI refuses a lower limit."""


class Chain:
    def __init__(
        self,
        names: Sequence[str],
        timeout: float,
        settings: Mapping[str, Any],
        at_once: int,
        cleanup: AsyncExitStack,
    ) -> None:
        self.endpoints = [Endpoint(name, timeout, settings, at_once, cleanup) for name in names]

    def exchange(self, brief: Brief, prompt: Prompt, on_usage: Callable[[Usage], None]) -> "Exchange":
        able = [
            each for each in self.endpoints if not prompt.needs_files or any(map(each.takes, prompt.files))
        ]
        return Exchange([each for each in able if not each.resting], brief, prompt, on_usage)


class Exchange:
    """A prompt and the tool calls that follow it. Providers' own items are replayed unchanged within it."""

    def __init__(
        self, endpoints: list[Endpoint], brief: Brief, prompt: Prompt, on_usage: Callable[[Usage], None]
    ) -> None:
        self._endpoints = endpoints
        self._brief = brief
        self._prompt = prompt
        self._on_usage = on_usage
        self._opening: list[ModelMessage] = []
        """The prompt, as the model being asked takes it."""
        self._loop: list[ModelMessage] = []
        """The answers and tool results since then."""
        self._with_files = bool(prompt.files)

    async def ask(self, on_text: Callable[[str], None] | None = None) -> Answer:
        """The next answer, from the first model that gives a usable one. `on_text` sees its text grow."""
        while self._endpoints:
            try:
                return await self._ask_at_most_twice(self._endpoints[0], on_text)
            except Failure as failure:
                # A local server does not say beforehand that it reads only text.
                if failure.rejected and self._with_files and not self._prompt.needs_files:
                    self._with_files = False
                else:
                    self._endpoints.pop(0)
                    self._with_files = bool(self._prompt.files)
                self._opening = []
        raise NoAnswer

    def answer_calls(self, results: Sequence[tuple[ToolCall, object]]) -> None:
        self._loop.append(
            ModelRequest([ToolReturnPart(call.name, result, call.id) for call, result in results])
        )

    def refuse(self, reason: str) -> None:
        """Tell the model why its final answer is no good, before asking again."""
        last = self._loop[-1]
        calls = last.tool_calls if isinstance(last, ModelResponse) else []  # Structured output may be a call.
        results = [ToolReturnPart(call.tool_name, reason, call.tool_call_id) for call in calls]
        self._loop.append(ModelRequest(results) if results else ModelRequest([UserPromptPart(reason)]))

    async def _ask_at_most_twice(self, endpoint: Endpoint, on_text: Callable[[str], None] | None) -> Answer:
        try:
            return await self._ask(endpoint, on_text)
        except Failure as failure:
            wait = failure.wait or random.uniform(0.1, 0.4)
            if not failure.retryable or wait > _LONGEST_WAIT:
                raise
            log.info("retrying", model=endpoint.name, error=str(failure), wait=round(wait, 2))
        await asyncio.sleep(wait)
        return await self._ask(endpoint, on_text)

    async def _ask(self, endpoint: Endpoint, on_text: Callable[[str], None] | None) -> Answer:
        usage = Usage(endpoint.name)
        self._opening = self._opening or self._open(endpoint)
        messages = self._opening + self._loop
        try:
            response, answer = await endpoint.ask(self._brief, messages, usage, on_text)
        except Failure as failure:
            usage.failure = str(failure)
            raise
        finally:
            self._on_usage(usage)
        self._loop.append(response)
        return answer

    def _open(self, endpoint: Endpoint) -> list[ModelMessage]:
        prompt = self._prompt
        files = [
            BinaryContent(file.content, media_type=file.content_type)
            for file in prompt.files
            if self._with_files and endpoint.takes(file)
        ]
        text = prompt.text if len(files) == len(prompt.files) else f"{prompt.text}\n{_UNSEEN}"
        history: list[ModelMessage] = [
            ModelRequest([UserPromptPart(said)]) if role == "user" else ModelResponse([TextPart(said)])
            for role, said in prompt.history
        ]
        if endpoint.marks_cache:
            for at in _cache_points(prompt.history):
                history[at] = ModelRequest([UserPromptPart([prompt.history[at][1], CachePoint()])])
        return [*history, ModelRequest([UserPromptPart([text, *files] if files else text)])]


def _cache_points(history: History) -> list[int]:
    """Where the last few answered messages are, since OpenAI takes no breakpoint on an answer.

    The latest is written for the next turn. The earlier ones find what the turns before wrote.
    """
    backwards = range(len(history) - 2, -1, -1)
    answered = (at for at in backwards if history[at][0] == "user" and history[at + 1][0] == "assistant")
    return list(islice(answered, _CACHE_POINTS))


async def probe(name: str, timeout: float, settings: Mapping[str, Any], cleanup: AsyncExitStack) -> int:
    """The tokens that it took. A list of models would cost none, but shows neither quota nor settings."""
    endpoint = Endpoint(name, timeout, {**settings, "max_tokens": _FEWEST_TOKENS}, 1, cleanup)
    usage = Usage(name)
    try:
        await endpoint.ask(Brief("Say OK."), [ModelRequest([UserPromptPart("Hi")])], usage, None)
    except Failure as failure:
        if str(failure) not in (CUT_OFF, EMPTY):  # With so few tokens, a cut or empty answer is fine.
            raise ConfigError(f"{humanize(str(failure))}. {_advice(name, failure)}") from None
    return usage.input_tokens + usage.output_tokens


def _advice(name: str, failure: Failure) -> str:
    provider = name.partition(":")[0]
    key = KEY_VARIABLES.get(provider, "the provider's key")
    own_server = provider.startswith("openai") and "OPENAI_BASE_URL" in os.environ
    if failure.status in (401, 403):
        return f"Check {key}, and that its account may use this model."
    if failure.status == 404:
        local = " A local server needs openai-chat:NAME, and /v1 in OPENAI_BASE_URL." if own_server else ""
        return f"Check the model's name.{local}"
    if failure.status in (402, 429):
        return "The account is over its rate limit or out of credit. Check its billing, or try again later."
    if failure.rejected:  # Gemini answers a bad key with 400.
        return f"Check {key}, the model's name and model_settings."
    if str(failure) == TIMED_OUT:
        return "Try again, or raise model_timeout_seconds."
    if not re.fullmatch(r"[ -~]*", os.environ.get(key, "")):
        return f"Check {key} for a line break or a stray character."
    if own_server:
        return "Check that OPENAI_BASE_URL is like http://HOST:PORT/v1, and that its server is running."
    return "Check the network, and try again."
