"""Embedders that a provider runs: `openai:MODEL`, `google:MODEL` and `cohere:MODEL`."""

import os
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import aiohttp
import numpy as np
import stamina

from frontdesk.core.errors import ConfigError
from frontdesk.knowledge.embed import Embedder, EmbedderUnavailable, LocalEmbedder, Vectors

# A customer is waiting for a query, and words alone will do.
QUERY_SECONDS = 3.0
_PASSAGES_SECONDS = 60.0
# Only a huge title makes a text this long, and it would get its whole batch refused.
_MOST_CHARACTERS = 4000


class HostedEmbedder(Embedder):
    key_variable: ClassVar[str]
    url_variable: ClassVar[str]
    default_url: ClassVar[str]
    batch_size = 96

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.model = name.partition(":")[2]
        self._key = os.environ.get(self.key_variable, "")
        if not self._key:
            raise ConfigError(f"The embedder {name} needs {self.key_variable} to be set.")
        self._root = (os.environ.get(self.url_variable) or self.default_url).rstrip("/")
        self._session: aiohttp.ClientSession | None = None

    @abstractmethod
    def _request(self, texts: Sequence[str], query: bool) -> tuple[str, dict[str, Any]]:
        """The path and the body."""

    @abstractmethod
    def _read(self, answer: Any) -> list[list[float]]: ...

    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._key}"}

    async def _embed(self, texts: Sequence[str], query: bool) -> Vectors:
        self._session = self._session or aiohttp.ClientSession(headers=self._headers(), trust_env=True)
        path, body = self._request([text[-_MOST_CHARACTERS:] for text in texts], query)
        timeout = aiohttp.ClientTimeout(QUERY_SECONDS if query else _PASSAGES_SECONDS)
        try:
            async for attempt in stamina.retry_context(_may_pass, attempts=1 if query else 4, timeout=None):
                with attempt:
                    async with self._session.post(self._root + path, json=body, timeout=timeout) as response:
                        response.raise_for_status()
                        vectors = np.array(self._read(await response.json()), np.float32)
        except aiohttp.ClientResponseError as error:
            raise EmbedderUnavailable(f"{self.name} answered with HTTP {error.status}") from None
        except (aiohttp.ClientError, TimeoutError, LookupError, TypeError, ValueError) as error:
            raise EmbedderUnavailable(f"{self.name} gave no usable answer ({type(error).__name__})") from None
        if vectors.ndim != 2 or len(vectors) != len(texts):
            raise EmbedderUnavailable(f"{self.name} gave {len(vectors)} vectors for {len(texts)} texts")
        return vectors

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, aiohttp.ClientResponseError):
        return error.status == 429 or error.status >= 500
    return isinstance(error, aiohttp.ClientError | TimeoutError)


class OpenAI(HostedEmbedder):
    key_variable = "OPENAI_API_KEY"
    url_variable = "OPENAI_BASE_URL"
    default_url = "https://api.openai.com/v1"

    def _request(self, texts: Sequence[str], query: bool) -> tuple[str, dict[str, Any]]:
        return "/embeddings", {"model": self.model, "input": list(texts), "encoding_format": "float"}

    def _read(self, answer: Any) -> list[list[float]]:
        return [item["embedding"] for item in sorted(answer["data"], key=lambda item: item["index"])]


class Gemini(HostedEmbedder):
    key_variable = "GEMINI_API_KEY"
    url_variable = "GOOGLE_GEMINI_BASE_URL"
    default_url = "https://generativelanguage.googleapis.com"

    def _headers(self) -> dict[str, str]:
        return {"x-goog-api-key": self._key}

    def _request(self, texts: Sequence[str], query: bool) -> tuple[str, dict[str, Any]]:
        common: dict[str, Any] = {"model": f"models/{self.model}", "outputDimensionality": 768}
        if self.model == "gemini-embedding-001":
            common["taskType"], prefix = "RETRIEVAL_QUERY" if query else "RETRIEVAL_DOCUMENT", ""
        else:  # later models are told the task in the text
            prefix = "task: search result | query: " if query else "title: none | text: "
        requests = [{**common, "content": {"parts": [{"text": prefix + text}]}} for text in texts]
        return f"/v1beta/models/{self.model}:batchEmbedContents", {"requests": requests}

    def _read(self, answer: Any) -> list[list[float]]:
        return [embedding["values"] for embedding in answer["embeddings"]]


class Cohere(HostedEmbedder):
    key_variable = "CO_API_KEY"
    url_variable = "CO_API_URL"
    default_url = "https://api.cohere.com"

    def _request(self, texts: Sequence[str], query: bool) -> tuple[str, dict[str, Any]]:
        kind = "search_query" if query else "search_document"
        body = {"model": self.model, "input_type": kind, "texts": list(texts), "truncate": "END"}
        return "/v2/embed", {**body, "embedding_types": ["float"]}

    def _read(self, answer: Any) -> list[list[float]]:
        return list(answer["embeddings"]["float"])


def embedder_named(name: str | None) -> Embedder:
    if not name:
        return LocalEmbedder()
    providers: dict[str, Callable[[str], Embedder]] = {"openai": OpenAI, "google": Gemini, "cohere": Cohere}
    provider, colon, _ = name.partition(":")
    return providers[provider](name) if colon else LocalEmbedder(name)
