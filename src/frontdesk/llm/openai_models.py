"""OpenAI's models, and servers that speak its APIs."""

import os
import re
from functools import cached_property
from typing import Any

import httpx2
import openai
from openai.resources.responses import AsyncResponses
from openai.types.responses import Response, ResponseStreamEvent
from pydantic_ai.exceptions import UnexpectedModelBehavior, UserError
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_core import from_json, to_json

from frontdesk.llm.prompts import History
from frontdesk.llm.shortcuts import QuickModel, unfold
from frontdesk.llm.transport import Transport

_LEFT_OUT = {openai.Omit, openai.NotGiven}
_OPTIONS: openai.RequestOptions = {
    "security": {"bearer_auth": True},
    "max_retries": 0,
    "params": {},
    "idempotency_key": "",
}
"""With each one that the SDK would otherwise make or copy a default for."""
_ECHOED = dict.fromkeys(("instructions", "text", "tool_choice", "tools"))
_Events = openai.AsyncStream[ResponseStreamEvent]


def responses_model(name: str, transport: Transport) -> Model:
    # For a name that pydantic-ai does not know yet, it would not replay reasoning in a tool loop.
    reasons = re.match(r"gpt-([5-9]|\d\d)(?!.*chat)", name)
    profile = OpenAIModelProfile(openai_supports_encrypted_reasoning_content=True) if reasons else None
    Response.model_rebuild()  # The first call would stop the event loop for this.
    return _ResponsesModel(name, provider=_provider(transport), profile=profile)


def chat_model(name: str, transport: Transport) -> Model:
    return OpenAIChatModel(name, provider=_provider(transport))


def _provider(transport: Transport) -> OpenAIProvider:
    # A local server needs no key, but the SDK insists on one.
    key = os.environ.get("OPENAI_API_KEY") or ("none" if os.environ.get("OPENAI_BASE_URL") else None)
    if key is None:
        raise UserError("set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server")
    return OpenAIProvider(openai_client=_Client(api_key=key, http_client=transport, max_retries=0))


class _ResponsesModel(QuickModel, OpenAIResponsesModel):
    pass


class _Client(openai.AsyncOpenAI):
    @cached_property
    def responses(self) -> AsyncResponses:
        return _Responses(self)

    @cached_property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """Without those that describe this machine. Each header is copied a dozen times on its way out."""
        headers = super().default_headers
        return {name: value for name, value in headers.items() if not name.startswith("X-Stainless-")}


class _Responses(AsyncResponses):
    """Posts the body as it is. The SDK would walk it item by item, twice, for a third of a call's CPU."""

    def __init__(self, client: openai.AsyncOpenAI) -> None:
        super().__init__(client)
        self._sdk = client
        self._url = str(client.base_url.join("responses"))

    async def create(
        self,
        *,
        extra_headers: Any = None,
        extra_body: Any = None,
        timeout: Any = openai.not_given,
        **fields: Any,
    ) -> Any:
        body = {name: value for name, value in fields.items() if type(value) not in _LEFT_OUT}
        body["input"] = unfold(body["input"], lambda item: item.get("content"), _as_items)
        content = to_json(body | (extra_body or {}))
        options: openai.RequestOptions = {**_OPTIONS, "headers": extra_headers or {}, "timeout": timeout}
        if body.get("stream"):
            return await self._sdk.post(
                self._url, content=content, options=options, cast_to=Response, stream=True, stream_cls=_Events
            )
        reply = await self._sdk.post(self._url, content=content, options=options, cast_to=httpx2.Response)
        return _read(reply.content)


def _read(content: bytes) -> Response:
    """The SDK looks for the type of every field. Plain values need none, nor does the echo of our own request."""
    try:
        body = from_json(content) | _ECHOED
    except (TypeError, ValueError):
        raise UnexpectedModelBehavior("The response is not a JSON object") from None
    nested = {name: body.pop(name) for name in [*body] if isinstance(body[name], (dict, list))}
    return Response.construct(**nested).model_copy(update=body)


def _as_items(history: History) -> list[dict[str, str]]:
    return [{"role": role, "content": text} for role, text in history]
