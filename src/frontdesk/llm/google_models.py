"""Google's models."""

import json
from typing import Any

import httpx2
from google.genai.types import GenerateContentConfig, GenerateContentResponse
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider

from frontdesk.llm.prompts import History
from frontdesk.llm.shortcuts import QuickModel, unfold
from frontdesk.llm.transport import Transport


def gemini_model(name: str, transport: "GeminiTransport") -> Model:
    for schema in (GenerateContentConfig, GenerateContentResponse):
        schema.model_rebuild()  # The first call would stop the event loop for this.
    try:
        return _GeminiModel(name, provider=GoogleProvider(http_client=transport))
    except UserError:
        raise UserError("set GEMINI_API_KEY") from None


class _GeminiModel(QuickModel, GoogleModel):
    pass


class GeminiTransport(Transport):
    def build_request(self, *args: Any, content: Any = None, **rest: Any) -> httpx2.Request:
        if content and "contents" in (body := json.loads(content)):
            contents = unfold(body["contents"], lambda each: each["parts"][0].get("text"), _as_contents)
            content = json.dumps(body | {"contents": contents}).encode()
        return super().build_request(*args, content=content, **rest)


def _as_contents(history: History) -> list[dict[str, object]]:
    return [
        {"role": "user" if role == "user" else "model", "parts": [{"text": text}]} for role, text in history
    ]
