"""From a model's name to pydantic-ai's model. The libraries are slow to load, so each is imported on first use."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any

from frontdesk.core.errors import ConfigError

if TYPE_CHECKING:
    from pydantic_ai.models import Model, ModelRequestParameters
    from pydantic_ai.providers import Provider

DEFAULT_MODELS = {
    "OPENAI_API_KEY": "openai:gpt-6.1-terra",
    "GEMINI_API_KEY": "google:gemini-3.5-flash-lite",
}
KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "openai-chat": "OPENAI_API_KEY", "google": "GEMINI_API_KEY"}
"""Of the providers that we test."""

AdaptSchemas = Callable[["ModelRequestParameters"], "ModelRequestParameters"]

_NAMES = 'begin with "openai:", "google:", "openai-chat:" for a server of your own, or a pydantic-ai provider'


def model_names(configured: Sequence[str] | None) -> list[str]:
    """The fallback chain: as configured, or else a default for each API key present. Empty is guided mode."""
    if configured is None:
        return [name for key, name in DEFAULT_MODELS.items() if os.environ.get(key)]
    return [name for name in configured if name != "guided"]


def build_model(name: str, cleanup: AsyncExitStack) -> tuple["Model", AdaptSchemas]:
    """The model, and the function that a request's parameters must go through once before it is given them."""
    from pydantic_ai.exceptions import UserError
    from pydantic_ai.models import infer_model

    if not name.partition(":")[2]:
        raise ConfigError(f'{name!r} should be "guided", or {_NAMES}.')
    try:
        stock = infer_model(name, lambda provider: build_provider(provider, cleanup))
    except (UserError, ImportError, ValueError) as error:
        reason = f"it should {_NAMES}" if str(error).startswith("Unknown") else error
        raise ConfigError(f"The model {name!r} cannot be used: {reason}") from None

    # By default, a Chat Completions stream that closes half way would count as a whole answer.
    profile: dict[str, Any] = {"openai_chat_streaming_requires_finish_reason": True}
    # For a name that pydantic-ai does not know yet, it would not replay reasoning in a tool loop.
    if re.match(r"openai:gpt-([5-9]|\d\d)(?!.*chat)", name):
        profile["openai_supports_encrypted_reasoning_content"] = True
    # A model rewrites every schema for its provider on every request, unless its profile has no transformer.
    if adapted_once := name.partition(":")[0] in KEY_VARIABLES:
        profile["json_schema_transformer"] = None
    model_type: Callable[..., Model] = type(stock)
    model = model_type(stock.model_name, provider=stock.provider, profile=profile)
    return model, stock.customize_request_parameters if adapted_once else lambda parameters: parameters


def build_provider(name: str, cleanup: AsyncExitStack) -> "Provider[Any]":
    """Raises pydantic-ai's `UserError` if its key is not set."""
    from pydantic_ai.providers import infer_provider

    if name in ("openai", "openai-chat"):
        return _openai(cleanup)
    return _google(cleanup) if name == "google" else infer_provider(name)


def _openai(cleanup: AsyncExitStack) -> "Provider[Any]":
    from pydantic_ai.exceptions import UserError
    from pydantic_ai.providers.openai import OpenAIProvider

    from frontdesk.llm.openai_client import openai_client

    # A local server needs no key, but the SDK insists on one.
    key = os.environ.get("OPENAI_API_KEY") or ("none" if os.environ.get("OPENAI_BASE_URL") else None)
    if key is None:
        raise UserError("set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server")
    return OpenAIProvider(openai_client=openai_client(key, cleanup))


def _google(cleanup: AsyncExitStack) -> "Provider[Any]":
    import httpx2
    from google.genai.types import GenerateContentConfig, GenerateContentResponse
    from pydantic_ai.exceptions import UserError
    from pydantic_ai.providers.google import GoogleProvider

    for schema in (GenerateContentConfig, GenerateContentResponse):
        schema.model_rebuild()  # Otherwise the first request would hold up the event loop for this.
    # The endpoint limits how many requests are open, and how long each takes.
    client = httpx2.AsyncClient(timeout=httpx2.Timeout(None, connect=5), limits=httpx2.Limits())
    cleanup.push_async_callback(client.aclose)
    try:
        return GoogleProvider(http_client=client)
    except UserError:
        raise UserError("set GEMINI_API_KEY") from None
