"""A pydantic-ai model for a name in the configuration. A provider's SDK is imported only if it is used."""

from contextlib import AsyncExitStack

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model

from frontdesk.core.errors import ConfigError
from frontdesk.llm.openai_models import chat_model, responses_model
from frontdesk.llm.transport import Transport

_NAMES = 'begin with "openai:", "google:", "openai-chat:" for a server of your own, or a pydantic-ai provider'


def build_model(name: str, cleanup: AsyncExitStack) -> Model:
    provider, _, model = name.partition(":")
    if not model:
        raise ConfigError(f'{name!r} should be "guided", or {_NAMES}.')
    try:
        if provider == "openai":
            return responses_model(model, Transport(cleanup))
        if provider == "openai-chat":
            return chat_model(model, Transport(cleanup))
        if provider == "google":
            from frontdesk.llm.google_models import GeminiTransport, gemini_model

            return gemini_model(model, GeminiTransport(cleanup))
        return infer_model(name)
    except (UserError, ImportError, ValueError) as error:
        reason = f"it should {_NAMES}" if str(error).startswith("Unknown") else error
        raise ConfigError(f"The model {name!r} cannot be used: {reason}") from None
