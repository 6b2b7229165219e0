"""What pydantic-ai would work out again on every call: a request's parameters, and its history."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_core import PydanticSerializationError, from_json, to_json

from frontdesk.llm.prompts import History

_MARK = secrets.token_hex(16)
"""It never leaves the process, so nobody can write a message that unfolds."""
_Request = tuple[ModelSettings | None, ModelRequestParameters]


class QuickModel(Model[Any]):
    """A model that prepares each kind of request once, and whose client can `unfold` a history."""

    @cached_property
    def _prepared(self) -> dict[tuple[int, int], tuple[_Request, _Request]]:
        return {}

    def prepare_request(
        self, model_settings: ModelSettings | None, model_request_parameters: ModelRequestParameters
    ) -> _Request:
        key = id(model_settings), id(model_request_parameters)
        if key not in self._prepared:
            given = (
                model_settings,
                model_request_parameters,
            )  # Holding them keeps their ids from being reused.
            self._prepared[key] = given, super().prepare_request(*given)
        return self._prepared[key][1]


def fold(history: History, model: Model) -> History:
    """The history as one message, if the model's client can unfold it. The libraries then have only one to convert."""
    # For an open-weight model, pydantic-ai disarms control tokens in each message, and JSON could hide one.
    guarded = model.profile.get("may_tokenize_special_tokens_in_content")
    if isinstance(model, QuickModel) and history and not guarded:
        with suppress(PydanticSerializationError):  # Half an emoji. Each model may take it or refuse it.
            return [("user", _MARK + to_json(history).decode())]
    return history


def unfold(
    messages: Sequence[Any], text_of: Callable[[Any], object], write: Callable[[History], list[Any]]
) -> Sequence[Any]:
    """A request's messages, with a folded one replaced by what `write` makes of its history."""
    for place, message in enumerate(messages):
        if isinstance(text := text_of(message), str) and text.startswith(_MARK):
            return [*messages[:place], *write(from_json(text.removeprefix(_MARK))), *messages[place + 1 :]]
    return messages


def check_unfolded(body: bytes) -> None:
    """A later library might move the folded message to where `unfold` does not look."""
    if _MARK.encode() in body:
        raise RuntimeError("The history is still folded")
