"""Embedders that a provider runs: `openai:MODEL`, `google:MODEL` and `cohere:MODEL`."""

import asyncio
import os
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

import aiohttp
import numpy as np
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from frontdesk.core.errors import ConfigError
from frontdesk.knowledge.embed import Embedder, EmbedderUnavailable, LocalEmbedder, Vectors
from frontdesk.llm.providers import KEY_VARIABLES, build_provider

if TYPE_CHECKING:
    from pydantic_ai.embeddings import EmbeddingModel

QUERY_SECONDS = 3.0
"""Short, because a customer is waiting, and search can go by words alone."""
_PASSAGES_SECONDS = 60.0
FIRST_RETRY_SECONDS = 0.3
_MOST_CHARACTERS = 4000
"""Only a huge title makes a text longer, and the provider would refuse its whole batch."""
_GEMINI_DIMENSIONS = 768


class HostedEmbedder(Embedder):
    batch_size = 96

    def __init__(self, name: str, key_variable: str) -> None:
        super().__init__(name)
        self._key = os.environ.get(key_variable)
        if not self._key:
            raise ConfigError(f"The embedder {name} needs {key_variable} to be set.")
        self._cleanup = AsyncExitStack()

    @abstractmethod
    async def _request(self, texts: list[str], query: bool, seconds: float) -> Sequence[Sequence[float]]: ...

    async def _embed(self, texts: Sequence[str], query: bool) -> Vectors:
        clipped = [text[-_MOST_CHARACTERS:] for text in texts]
        seconds, attempts = (QUERY_SECONDS, 1) if query else (_PASSAGES_SECONDS, 4)
        retrying = AsyncRetrying(
            retry=retry_if_exception(_is_retryable),
            stop=stop_after_attempt(attempts),
            wait=wait_exponential_jitter(FIRST_RETRY_SECONDS, jitter=FIRST_RETRY_SECONDS),
            reraise=True,
        )
        try:
            vectors = np.array(await retrying(self._request, clipped, query, seconds), np.float32)
        except Exception as error:  # On a malformed body, the SDKs raise errors of any type.
            reason = f"HTTP {status}" if (status := _status(error)) else type(error).__name__
            raise EmbedderUnavailable(f"{self.name} gave no usable answer ({reason})") from None
        if vectors.ndim != 2 or len(vectors) != len(texts):
            raise EmbedderUnavailable(f"{self.name} gave {len(vectors)} vectors for {len(texts)} texts")
        return vectors

    async def close(self) -> None:
        await self._cleanup.aclose()


def _status(error: BaseException) -> int | None:
    if isinstance(error, aiohttp.ClientResponseError):
        return error.status
    return getattr(error, "status_code", None)


def _is_retryable(error: BaseException) -> bool:
    status = _status(error)
    # A cancellation is not an `Exception`.
    return isinstance(error, Exception) and (status is None or status == 429 or status >= 500)


class _PydanticAIEmbedder(HostedEmbedder):
    _model: "EmbeddingModel | None" = None

    def _load(self) -> "EmbeddingModel":
        from pydantic_ai.embeddings import infer_embedding_model

        return infer_embedding_model(
            self.name, provider_factory=lambda provider: build_provider(provider, self._cleanup)
        )

    async def _request(self, texts: list[str], query: bool, seconds: float) -> Sequence[Sequence[float]]:
        self._model = self._model or await asyncio.to_thread(self._load)
        async with asyncio.timeout(seconds):
            result = await self._model.embed(
                texts,
                input_type="query" if query else "document",
                settings={"dimensions": _GEMINI_DIMENSIONS} if self.name.startswith("google:") else None,
            )
        return result.embeddings


class _CohereEmbedder(HostedEmbedder):
    """pydantic-ai reaches Cohere only through Cohere's SDK, which is too much to install for one request."""

    _session: aiohttp.ClientSession | None = None

    async def _request(self, texts: list[str], query: bool, seconds: float) -> Sequence[Sequence[float]]:
        root = (os.environ.get("CO_API_URL") or "https://api.cohere.com").rstrip("/")
        body = {
            "model": self.name.partition(":")[2],
            "input_type": "search_query" if query else "search_document",
            "texts": texts,
            "truncate": "END",
            "embedding_types": ["float"],
        }
        if self._session is None:
            session = aiohttp.ClientSession(headers={"Authorization": f"Bearer {self._key}"}, trust_env=True)
            self._session = await self._cleanup.enter_async_context(session)
        async with (
            asyncio.timeout(seconds),
            self._session.post(f"{root}/v2/embed", json=body, raise_for_status=True) as response,
        ):
            return list((await response.json())["embeddings"]["float"])


def embedder_named(name: str | None) -> Embedder:
    if not name:
        return LocalEmbedder()
    provider, colon, _ = name.partition(":")
    if colon and provider == "cohere":
        return _CohereEmbedder(name, "CO_API_KEY")
    return _PydanticAIEmbedder(name, KEY_VARIABLES[provider]) if colon else LocalEmbedder(name)
