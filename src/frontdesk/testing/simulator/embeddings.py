"""The embedding APIs of OpenAI, Gemini and Cohere. A vector is a hashed bag of the text's words."""

import re
import zlib
from array import array
from base64 import b64encode
from collections.abc import Callable
from typing import NamedTuple

from aiohttp import web

from frontdesk.testing.simulator.service import Json, Rejected, Routes, Service, parsing

_GEMINI_PREFIX = re.compile(r"(task: search result \| query: )|title: .*? \| text: ")


class Embedded(NamedTuple):
    model: str
    text: str
    query: bool | None
    """None where the API does not tell queries from documents."""


class Embeddings(Service):
    prefix = "embeddings"

    def _set_up(self) -> None:
        self.received: list[Embedded] = []
        self.synonyms: dict[str, str] = {}
        """Words to embed as if they were other words."""
        self.environment = {
            **dict.fromkeys(["OPENAI_API_KEY", "GEMINI_API_KEY", "CO_API_KEY"], self.sim.model.api_key),
            **dict.fromkeys(["GOOGLE_GEMINI_BASE_URL", "CO_API_URL"], self.url),
            "OPENAI_BASE_URL": f"{self.url}/v1",
        }

    def routes(self) -> Routes:
        return {
            "POST /v1/embeddings": self._openai,
            "POST /v1beta/models/(.+):batchEmbedContents": self._gemini,
            "POST /v2/embed": self._cohere,
        }

    async def _openai(self, request: web.BaseRequest) -> web.Response:
        with parsing():
            body = await request.json()
            texts = [Embedded(body["model"], text, None) for text in body["input"]]

        def encode(vector: list[float]) -> list[float] | str:
            as_text = body.get("encoding_format") == "base64"
            return b64encode(array("f", vector)).decode() if as_text else vector

        def shape(vectors: list[list[float]]) -> Json:
            data = [
                {"object": "embedding", "index": index, "embedding": encode(vector)}
                for index, vector in enumerate(vectors)
            ]
            usage = dict.fromkeys(
                ("prompt_tokens", "total_tokens"), sum(len(each.text) for each in texts) // 4
            )
            return {"object": "list", "model": body["model"], "data": data, "usage": usage}

        return await self._answer(request, texts, 2048, body.get("dimensions", 1536), shape)

    async def _gemini(self, request: web.BaseRequest, model: str) -> web.Response:
        texts = []
        with parsing():
            for item in (await request.json())["requests"]:
                if item["model"] != f"models/{model}":
                    raise Rejected(400, "Each request must name the model of the path.")
                if "taskType" in item and model != "gemini-embedding-001":
                    raise Rejected(400, "This model takes no taskType.")
                text = " ".join(part["text"] for part in item["content"]["parts"])
                query = item["taskType"] == "RETRIEVAL_QUERY" if "taskType" in item else None
                if task := _GEMINI_PREFIX.match(text):
                    text, query = text[task.end() :], bool(task[1])
                texts.append(Embedded(model, text, query))
            size = item.get("outputDimensionality", 3072) if texts else 0
        return await self._answer(
            request, texts, 100, size, lambda vectors: {"embeddings": [{"values": each} for each in vectors]}
        )

    async def _cohere(self, request: web.BaseRequest) -> web.Response:
        with parsing():
            body = await request.json()
            query = {"search_query": True, "search_document": False}[body["input_type"]]
            texts = [Embedded(body["model"], text, query) for text in body["texts"]]
            size = 1024 if "v3" in body["model"] else body.get("output_dimension", 1536)
        return await self._answer(
            request, texts, 96, size, lambda vectors: {"embeddings": {"float": vectors}}
        )

    async def _answer(
        self,
        request: web.BaseRequest,
        texts: list[Embedded],
        most: int,
        size: int,
        shape: Callable[[list[list[float]]], Json],
    ) -> web.Response:
        header, scheme = (
            ("x-goog-api-key", "") if "/v1beta/" in request.path else ("Authorization", "Bearer ")
        )
        if request.headers.get(header) != scheme + self.sim.model.api_key:
            raise Rejected(401, "The API key is not valid.")
        if not 0 < len(texts) <= most or not all(embedded.text for embedded in texts):
            raise Rejected(400, f"A request takes 1 to {most} texts, none of them empty.")

        def accept() -> Json:
            self.received.extend(texts if self.sim.record else ())
            return shape([self._vector(embedded, size) for embedded in texts])

        return await self.attempt(request, accept)

    def _vector(self, embedded: Embedded, size: int) -> list[float]:
        """Not of unit length, and different for each model, as real ones may be."""
        vector = [0.0] * size
        for word in re.findall(r"\w+", embedded.text.lower()):
            vector[zlib.crc32(f"{self.synonyms.get(word, word)} {embedded.model}".encode()) % size] += 3
        return vector
