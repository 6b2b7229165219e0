"""One request to one model, and the judgement of whether its answer can be used."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, cast

from pydantic import ValidationError
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from frontdesk.llm.prices import cost_of
from frontdesk.llm.prompts import Answer, Brief, File, ToolCall, Usage
from frontdesk.llm.schemas import OUTPUT_TOOL, request_parameters
from frontdesk.llm.turnstile import Turnstile

_SETTINGS = {"max_tokens": 4096, "openai_store": False}
_TIMEOUTS_BEFORE_REST = 3
_REST_SECONDS = 30
_PASSING = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
    exceptions.ModelConnectionError,
    exceptions.UnexpectedModelBehavior,
)


class Failure(Exception):
    """Says what kind of thing went wrong, and no more: a provider's message can quote the prompt or the key."""

    def __init__(
        self, reason: str, *, passing: bool = False, wait: float | None = None, refused: bool = False
    ) -> None:
        super().__init__(reason)
        self.passing = passing
        """Asking again may work."""
        self.wait = wait
        self.refused = refused
        """The provider found fault with the request."""


class Endpoint:
    def __init__(
        self, name: str, model: Model, timeout: float, settings: Mapping[str, Any], at_once: int
    ) -> None:
        self.name = name
        self.model = model
        self.turnstile = Turnstile()
        """For an exchange's first request. The others follow an answer, which the transport has paced."""
        self._timeout = timeout
        self._settings = {**_SETTINGS, **settings}
        # Retries are ours to make. The setting copies the SDK's client on every call, so use it only if need be.
        if getattr(getattr(model, "client", None), "max_retries", None) != 0:
            self._settings.setdefault("max_retries", 0)
        self._parameters: dict[Brief, ModelRequestParameters] = {}
        self._slots = asyncio.Semaphore(at_once)
        self._timeouts = 0
        self._rests_until = 0.0

    @property
    def resting(self) -> bool:
        """A model that keeps timing out is left alone for a while, so that not every turn waits for it."""
        return time.monotonic() < self._rests_until

    def takes(self, file: File) -> bool:
        profile: Mapping[str, Any] = self.model.profile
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
            raise Failure("timed out") from None
        except Exception as error:  # The SDKs raise what they like on a body that makes no sense.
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
            raise Failure("too many requests waiting") from None

    async def _request(
        self, brief: Brief, messages: Sequence[ModelMessage], on_text: Callable[[str], None] | None
    ) -> ModelResponse:
        if brief not in self._parameters:
            self._parameters[brief] = request_parameters(self.model, brief)
        settings, parameters = cast(ModelSettings, self._settings), self._parameters[brief]
        if on_text is None or brief.output:
            return await model_request(
                self.model, messages, model_settings=settings, model_request_parameters=parameters
            )
        async with model_request_stream(
            self.model, messages, model_settings=settings, model_request_parameters=parameters
        ) as stream:
            async for _ in stream:
                on_text(_text(stream.get()))
            if (response := stream.get()).finish_reason is None:
                raise exceptions.UnexpectedModelBehavior("The stream ended early")
            return response


def _classify(error: Exception) -> Failure:
    status = getattr(error, "status_code", None)
    reason = f"HTTP {status}" if status else type(error).__name__.lstrip("_")
    spent = isinstance(error, exceptions.ModelQuotaExceededError | exceptions.ContentFilterError)
    # llama.cpp reports a file that its model cannot read as a fault of its own.
    unreadable = status == 500 and "input is not supported" in str(getattr(error, "body", ""))
    passing = not (spent or unreadable) and (isinstance(error, _PASSING) or status in (408, 409))
    return Failure(
        reason,
        passing=passing,
        wait=getattr(error, "retry_after", None),
        refused=unreadable or status in (400, 413, 415, 422),
    )


def _account(usage: Usage, response: ModelResponse) -> None:
    usage.input_tokens = response.usage.input_tokens
    usage.cached_tokens = response.usage.cache_read_tokens
    usage.output_tokens = response.usage.output_tokens
    usage.cost = cost_of(response)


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
        raise Failure("blocked" if response.finish_reason == "content_filter" else "cut off")
    if response.finish_reason == "error":
        raise Failure("malformed", passing=True)
    calls = [ToolCall(call.tool_call_id, call.tool_name, _arguments(call)) for call in response.tool_calls]
    if any(call.name != OUTPUT_TOOL for call in calls):
        return Answer(calls)
    text = calls[0].arguments if calls and brief.output else _text(response)
    if not text:
        raise Failure("empty", passing=True)
    if brief.output is None:
        return Answer(text=text)
    try:
        return Answer(output=brief.output.model_validate_json(text))
    except ValidationError:
        raise Failure("invalid output", passing=True) from None
