"""The smallest request that shows whether a model's name, key and account work."""

import os
from collections.abc import Mapping
from contextlib import AsyncExitStack
from typing import Any

from pydantic_ai.messages import ModelRequest, UserPromptPart

from frontdesk.core.errors import ConfigError
from frontdesk.llm.endpoint import Endpoint, Failure
from frontdesk.llm.prompts import Brief, Usage
from frontdesk.llm.providers import build_model

_FEWEST_TOKENS = 16
"""OpenAI refuses a lower limit."""
_ANSWERED = ("cut off", "empty")
_KEYS = {"openai": "OPENAI_API_KEY", "openai-chat": "OPENAI_API_KEY", "google": "GEMINI_API_KEY"}


async def probe(name: str, timeout: float, settings: Mapping[str, Any], cleanup: AsyncExitStack) -> int:
    """The tokens that it took. A list of models would cost none, but shows neither quota nor settings."""
    endpoint = Endpoint(
        name, build_model(name, cleanup), timeout, {**settings, "max_tokens": _FEWEST_TOKENS}, 1
    )
    usage = Usage(name)
    try:
        await endpoint.ask(Brief("Say OK."), [ModelRequest([UserPromptPart("Hi")])], usage, None)
    except Failure as failure:
        if str(failure) not in _ANSWERED:
            raise ConfigError(f"The request failed ({failure}). {_advice(name, failure)}") from None
    return usage.input_tokens + usage.output_tokens


def _advice(name: str, failure: Failure) -> str:
    provider = name.partition(":")[0]
    key = _KEYS.get(provider, "the provider's key")
    own_server = provider.startswith("openai") and "OPENAI_BASE_URL" in os.environ
    match str(failure):
        case "HTTP 401" | "HTTP 403":
            return f"Check {key}, and that its account may use this model."
        case "HTTP 404" if own_server:
            return (
                "Check the model's name. A local server needs openai-chat:NAME, and /v1 in OPENAI_BASE_URL."
            )
        case "HTTP 404":
            return "Check the model's name."
        case "HTTP 429" | "HTTP 402":
            return (
                "The account is over its rate limit or out of credit. Check its billing, or try again later."
            )
        case "timed out":
            return "Try again, or raise model_timeout_seconds."
        case _ if failure.refused:  # Gemini answers a bad key with 400.
            return f"Check {key}, the model's name and model_settings."
        case "ValueError" | "UnicodeEncodeError":  # The request could not be written.
            return f"Check {key} for a line break or a stray character."
        case _ if own_server:
            return "Check that OPENAI_BASE_URL is like http://HOST:PORT/v1, and that its server is running."
        case _:
            return "Check the network, and try again."
