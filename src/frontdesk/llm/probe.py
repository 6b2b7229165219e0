"""The smallest request that shows whether a model's name, key and account work."""

import os
import re
from collections.abc import Mapping
from contextlib import AsyncExitStack
from typing import Any

from pydantic_ai.messages import ModelRequest, UserPromptPart

from frontdesk.core.errors import ConfigError
from frontdesk.core.texts import humanize
from frontdesk.llm.endpoint import CUT_OFF, EMPTY, TIMED_OUT, Endpoint, Failure
from frontdesk.llm.prompts import Brief, Usage
from frontdesk.llm.providers import KEY_VARIABLES

_FEWEST_TOKENS = 16
"""OpenAI refuses a lower limit."""


async def probe(name: str, timeout: float, settings: Mapping[str, Any], cleanup: AsyncExitStack) -> int:
    """The tokens that it took. A list of models would cost none, but shows neither quota nor settings."""
    endpoint = Endpoint(name, timeout, {**settings, "max_tokens": _FEWEST_TOKENS}, 1, cleanup)
    usage = Usage(name)
    try:
        await endpoint.ask(Brief("Say OK."), [ModelRequest([UserPromptPart("Hi")])], usage, None)
    except Failure as failure:
        if str(failure) not in (CUT_OFF, EMPTY):  # So few tokens may not hold an answer.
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
