"""One request to one model, and the judgement of whether its answer can be used."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack, nullcontext, suppress
from typing import Any, cast
from weakref import WeakKeyDictionary

from pydantic import ValidationError
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from frontdesk.llm.prompts import Answer, Brief, File, ToolCall, Usage
from frontdesk.llm.providers import build_model
from frontdesk.llm.schemas import OUTPUT_TOOL, request_parameters

_SETTINGS = {"max_tokens": 4096, "openai_store": False}
_CACHE = {"cache": {"messages": False}}
"""A breakpoint after the instructions. None at the end, since a write costs extra and the context changes."""
_TIMEOUTS_BEFORE_REST = 3
_REST_SECONDS = 30
_ERRORS: dict[type[Exception], tuple[str, bool]] = {
    exceptions.ModelAuthenticationError: ("the key was refused", False),
    exceptions.ModelQuotaExceededError: ("the quota is spent", False),
    exceptions.ModelRateLimitError: ("the rate limit was reached", True),
    exceptions.ModelNotFoundError: ("the model was not found", False),
    exceptions.ModelContextWindowExceededError: ("the prompt is too long", False),
    exceptions.ModelRequestRejectedError: ("the request was rejected", False),
    exceptions.ModelUnavailableError: ("the provider is unavailable", True),
    exceptions.ModelServerError: ("the provider had an error", True),
    exceptions.ModelConnectionError: ("the connection failed", True),
    exceptions.ContentFilterError: ("the answer was blocked", False),
    exceptions.UnexpectedModelBehavior: ("the answer was malformed", True),
}
"""For each kind of error, the reason that staff read, and whether asking again may work. The first match counts."""

TIMED_OUT, CUT_OFF, EMPTY = "the request timed out", "the answer was cut off", "the answer was empty"


class Failure(Exception):
    """Says what kind of thing went wrong, and no more: a provider's message can quote the prompt or the key."""

    def __init__(
        self,
        reason: str,
        *,
        status: int | None = None,
        retryable: bool = False,
        wait: float | None = None,
        rejected: bool = False,
    ) -> None:
        super().__init__(f"{reason} (HTTP {status})" if status else reason)
        self.status = status
        self.retryable = retryable
        self.wait = wait
        """The seconds that the provider asked us to wait."""
        self.rejected = rejected
        """The provider found fault with what the request holds."""


class Endpoint:
    def __init__(
        self, name: str, timeout: float, settings: Mapping[str, Any], at_once: int, cleanup: AsyncExitStack
    ) -> None:
        self.name = name
        self._model, self._adapt_schemas = build_model(name, cleanup)
        self._timeout = timeout
        can_cache = bool(self._model.profile.get("supports_cache"))
        self._settings = {**_SETTINGS, **(_CACHE if can_cache else {}), **settings}
        self.marks_cache = can_cache and bool(self._settings["cache"])
        """Whether the model caches a prompt only up to the points that we mark."""
        # Retries are ours to make. The setting copies the SDK's client on every call, so use it only if need be.
        if getattr(getattr(self._model, "client", None), "max_retries", None) != 0:
            self._settings.setdefault("max_retries", 0)
        self._parameters = WeakKeyDictionary[Brief, ModelRequestParameters]()
        self._slots = asyncio.Semaphore(at_once)
        self._timeouts = 0
        self._rests_until = 0.0

    @property
    def resting(self) -> bool:
        """A model that keeps timing out is left alone for a while, so that not every turn waits for it."""
        return time.monotonic() < self._rests_until

    def takes(self, file: File) -> bool:
        profile: Mapping[str, Any] = self._model.profile
        kind, flag = ("image", "image") if file.content_type.startswith("image/") else ("audio", "audio_file")
        types = profile.get(f"supported_{kind}_media_types")
        return bool(profile.get(f"supports_{flag}_input", True)) and (
            types is None or file.content_type in types
        )

    async def ask(
        self,
        brief: Brief,
        messages: Sequence[ModelMessage],
        usage: Usage,
        on_text: Callable[[str], None] | None,
    ) -> tuple[ModelResponse, Answer]:
        """Raises `Failure` unless the answer is whole and valid. Fills in `usage` either way."""
        await self._wait_for_slot()
        started = time.monotonic()
        try:
            async with asyncio.timeout(self._timeout):
                response = await self._request(brief, messages, on_text)
        except TimeoutError:
            self._timeouts += 1
            if self._timeouts >= _TIMEOUTS_BEFORE_REST:
                self._rests_until = time.monotonic() + _REST_SECONDS
            raise Failure(TIMED_OUT) from None
        except Exception as error:  # On a malformed body, the SDKs raise errors of any type.
            raise _classify(error) from None
        finally:
            self._slots.release()
            usage.seconds = time.monotonic() - started
        self._timeouts = 0
        _account(usage, response)
        return response, _judge(brief, response)

    async def _wait_for_slot(self) -> None:
        """First come, first served. A conversation asks one thing at a time, so nobody can crowd out the rest."""
        try:
            async with asyncio.timeout(self._timeout) if self._slots.locked() else nullcontext():
                await self._slots.acquire()
        except TimeoutError:
            raise Failure("too many requests were waiting") from None

    async def _request(
        self, brief: Brief, messages: Sequence[ModelMessage], on_text: Callable[[str], None] | None
    ) -> ModelResponse:
        if brief not in self._parameters:
            self._parameters[brief] = self._adapt_schemas(request_parameters(self._model, brief))
        settings, parameters = cast(ModelSettings, self._settings), self._parameters[brief]
        if on_text is None or brief.output:
            return await model_request(
                self._model, messages, model_settings=settings, model_request_parameters=parameters
            )
        async with model_request_stream(
            self._model, messages, model_settings=settings, model_request_parameters=parameters
        ) as stream:
            async for _ in stream:
                on_text(_text(stream.get()))
            if (response := stream.get()).finish_reason is None:
                raise exceptions.ModelConnectionError(self.name, "The stream closed with no finish reason")
            return response


def _classify(error: Exception) -> Failure:
    status = getattr(error, "status_code", None)
    other = (
        ("the request failed", False)
        if status
        else (f"there was no readable answer ({type(error).__name__})", True)
    )
    reason, retryable = next((known for kind, known in _ERRORS.items() if isinstance(error, kind)), other)
    # llama.cpp answers 500 to a file that its model cannot read.
    if status == 500 and "input is not supported" in str(getattr(error, "body", "")):
        return Failure("the model cannot read the file", status=status, rejected=True)
    return Failure(
        reason,
        status=status,
        retryable=retryable or status in (408, 409),
        wait=getattr(error, "retry_after", None),
        rejected=status in (400, 413, 415, 422),
    )


def _account(usage: Usage, response: ModelResponse) -> None:
    usage.input_tokens = response.usage.input_tokens
    usage.cached_tokens = response.usage.cache_read_tokens
    usage.output_tokens = response.usage.output_tokens
    with suppress(LookupError, ValueError):  # The model has no listed price, or reported no usage.
        usage.cost = float(response.cost().total_price)


def _text(response: ModelResponse) -> str:
    texts = (part for part in response.parts if isinstance(part, TextPart))
    return "".join(
        part.content for part in texts if (part.provider_details or {}).get("phase") != "commentary"
    ).strip()


def _arguments(call: ToolCallPart) -> str:
    # As the model wrote them, so that broken JSON is reported as that and never read as no arguments.
    return call.args if isinstance(call.args, str) and call.args.strip() else call.args_as_json_str()


def _judge(brief: Brief, response: ModelResponse) -> Answer:
    # Blocked, cut-off and empty answers all arrive as successes.
    if response.finish_reason in ("content_filter", "length"):
        raise Failure("the answer was blocked" if response.finish_reason == "content_filter" else CUT_OFF)
    if response.finish_reason == "error":
        raise Failure("the answer was malformed", retryable=True)
    calls = [ToolCall(call.tool_call_id, call.tool_name, _arguments(call)) for call in response.tool_calls]
    if any(call.name != OUTPUT_TOOL for call in calls):
        # OpenAI marks all text beside a call as commentary, even the answer to a question.
        return Answer(calls, "" if brief.output else (response.text or "").strip())
    text = calls[0].arguments if calls and brief.output else _text(response)
    if not text:
        raise Failure(EMPTY, retryable=True)
    if brief.output is None:
        return Answer(text=text)
    try:
        return Answer(output=brief.output.model_validate_json(text))
    except ValidationError:
        raise Failure("the answer did not fit its schema", retryable=True) from None
