"""Building pydantic-ai models, with the cheaper paths that its providers offer."""

import os
import re
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cached_property
from typing import Any

import openai
from openai.resources.responses import AsyncResponses
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import BaseModel
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_core import to_json

from frontdesk.core.errors import ConfigError

_NAMES = 'begin with "openai:", "google:", "openai-chat:" for a server of your own, or a pydantic-ai provider'
_LEFT_OUT = (openai.Omit, openai.NotGiven)
_Events = openai.AsyncStream[ResponseStreamEvent]


def build_model(name: str, cleanup: AsyncExitStack) -> Model:
    provider, _, model = name.partition(":")
    if not model:
        raise ConfigError(f'{name!r} should be "guided", or {_NAMES}.')
    try:
        if provider == "openai":
            # For a name that pydantic-ai does not know yet, it would not replay reasoning in a tool loop.
            reasons = re.match(r"gpt-([5-9]|\d\d)(?!.*chat)", model)
            profile = (
                OpenAIModelProfile(openai_supports_encrypted_reasoning_content=True) if reasons else None
            )
            _build_schemas(Response)
            return _PreparedResponsesModel(model, provider=_openai(cleanup), profile=profile)
        if provider == "openai-chat":
            return OpenAIChatModel(model, provider=_openai(cleanup))
        if provider == "google":
            from google.genai.types import GenerateContentConfig, GenerateContentResponse
            from pydantic_ai.providers.google import GoogleProvider

            _build_schemas(GenerateContentConfig, GenerateContentResponse)
            try:
                return infer_model(name, lambda _: GoogleProvider(http_client=_transport(cleanup)))
            except UserError:
                raise UserError("set GEMINI_API_KEY") from None
        return infer_model(name)
    except (UserError, ImportError, ValueError) as error:
        reason = f"it should {_NAMES}" if str(error).startswith("Unknown") else error
        raise ConfigError(f"The model {name!r} cannot be used: {reason}") from None


def _build_schemas(*types: type[BaseModel]) -> None:
    """The SDKs leave this to the first call, where it would stop the event loop for up to 100 ms."""
    for each in types:
        each.model_rebuild()


def _transport(cleanup: AsyncExitStack) -> Any:
    client = openai.DefaultAioHttpClient()
    cleanup.push_async_callback(client.aclose)
    return client


def _openai(cleanup: AsyncExitStack) -> OpenAIProvider:
    # A local server needs no key, but the SDK insists on one.
    key = os.environ.get("OPENAI_API_KEY") or ("none" if os.environ.get("OPENAI_BASE_URL") else None)
    if key is None:
        raise UserError("set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server")
    return OpenAIProvider(openai_client=_Client(api_key=key, http_client=_transport(cleanup), max_retries=0))


class _Responses(AsyncResponses):
    """Posts the body as it is. The SDK would walk it item by item, twice, for a third of a call's CPU."""

    def __init__(self, client: openai.AsyncOpenAI) -> None:
        super().__init__(client)
        self._sdk = client

    async def create(
        self,
        *,
        extra_headers: Any = None,
        extra_body: Any = None,
        timeout: Any = openai.not_given,
        **fields: Any,
    ) -> Any:
        body = {name: value for name, value in fields.items() if not isinstance(value, _LEFT_OUT)}
        return await self._sdk.post(
            "/responses",
            content=to_json(body | (extra_body or {})),
            options={"headers": extra_headers or {}, "timeout": timeout, "security": {"bearer_auth": True}},
            cast_to=Response,
            stream=body.get("stream", False),
            stream_cls=_Events,
        )


class _Client(openai.AsyncOpenAI):
    @cached_property
    def responses(self) -> AsyncResponses:
        return _Responses(self)


class _PreparedResponsesModel(OpenAIResponsesModel):
    """Rewrites each set of schemas into OpenAI's dialect once, not on every call."""

    @cached_property
    def _prepared(self) -> dict[int, tuple[object, dict[str, Any]]]:
        return {}

    def customize_request_parameters(
        self, model_request_parameters: ModelRequestParameters
    ) -> ModelRequestParameters:
        tools = model_request_parameters.function_tools
        if id(tools) not in self._prepared:
            done = super().customize_request_parameters(model_request_parameters)
            schemas = {
                name: getattr(done, name) for name in ("function_tools", "output_tools", "output_object")
            }
            self._prepared[id(tools)] = tools, schemas  # Holding the list keeps its id from being reused.
        return replace(model_request_parameters, **self._prepared[id(tools)][1])
