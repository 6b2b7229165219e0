"""OpenAI's client, with our one shortcut through the model libraries. See docs/architecture.md."""

from functools import cached_property
from typing import Any

import openai
from openai.resources.responses import AsyncResponses
from openai.types.responses import Response, ResponseStreamEvent
from pydantic_core import to_json


class PostingClient(openai.AsyncOpenAI):
    """Sends a Responses request through the SDK's `post`.

    The SDK's `responses.create` first walks every message and tool against its declared type. That changes
    nothing in the plain JSON that pydantic-ai gives it, and takes a third of the call's CPU.
    """

    @cached_property
    def responses(self) -> AsyncResponses:
        return _Responses(self)


class _Responses(AsyncResponses):
    def __init__(self, client: openai.AsyncOpenAI) -> None:
        super().__init__(client)
        self._sdk = client
        self._url = str(client.base_url.join("responses"))
        Response.model_rebuild()  # Otherwise the first answer would hold up the event loop for this.

    async def create(self, *, extra_headers: Any, extra_body: Any, timeout: Any, **fields: Any) -> Any:  # type: ignore[override]
        body = {name: value for name, value in fields.items() if not isinstance(value, openai.Omit)}
        return await self._sdk.post(
            self._url,
            content=to_json(body | (extra_body or {})),
            options={"headers": extra_headers, "timeout": timeout, "security": {"bearer_auth": True}},
            cast_to=Response,
            stream=body["stream"],
            stream_cls=openai.AsyncStream[ResponseStreamEvent],
        )
