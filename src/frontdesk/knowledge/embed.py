"""Turning text into vectors, on this machine or through a provider."""

import asyncio
import functools
import os
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import structlog
from numpy.typing import NDArray

from frontdesk.core.errors import FrontdeskError

if TYPE_CHECKING:
    from fastembed import TextEmbedding

    from frontdesk.knowledge.transformer import Transformer

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_CROSS_ENCODER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
_MOST_TOKENS = {MULTILINGUAL_MODEL: 256, CROSS_ENCODER: 256, MULTILINGUAL_CROSS_ENCODER: 256}
"""The models that are run with NumPy, and how much of a text each reads. fastembed runs the others."""
MODEL_PATIENCE = 15.0
"""How many seconds a question waits for a model's download before it is answered without it."""

log = structlog.get_logger()
_loader = ThreadPoolExecutor(1, "model-loader")


class EmbedderUnavailable(FrontdeskError):
    """The model cannot be downloaded, or its provider does not answer."""


class Model:
    """Loads nothing until it is first used, and rests after a failure instead of failing slowly again."""

    rest_seconds = 30.0

    def __init__(self, name: str) -> None:
        self.name = name
        """Stored with each vector, so that those of different models never mix."""
        self.problem: str | None = None
        """Why the last attempt failed, if it did."""
        self._rests_until = 0.0

    @property
    def resting(self) -> bool:
        return self.problem is not None and time.monotonic() < self._rests_until

    @contextmanager
    def _trying(self) -> Iterator[None]:
        if self.resting:
            raise EmbedderUnavailable(self.problem)
        try:
            yield
        except EmbedderUnavailable as error:
            self.problem, self._rests_until = str(error), time.monotonic() + self.rest_seconds
            log.warning("embedder_unavailable", embedder=self.name, reason=self.problem)
            raise
        self.problem = None


class Embedder(Model, ABC):
    batch_size = 32
    concurrency = 1

    async def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        """A row of unit length for each text. Raises `EmbedderUnavailable`."""
        with self._trying():
            batches = [
                await self._embed(texts[start : start + self.batch_size], query)
                for start in range(0, len(texts), self.batch_size)
            ]
        vectors = np.concatenate(batches, dtype=np.float32) if batches else np.empty((0, 0), np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        return vectors

    async def close(self) -> None:
        pass

    @abstractmethod
    async def _embed(self, texts: Sequence[str], query: bool) -> Vectors: ...


class _LocalModel(Model):
    """Downloaded to the Hugging Face cache, and loaded once per process."""

    rest_seconds = 300.0
    _model: Any = None

    async def _loaded(self) -> Any:
        if self._model is None:
            try:
                self._model = await asyncio.get_running_loop().run_in_executor(_loader, _load, self.name)
            except Exception as error:  # the hub, the disk and the runtime each raise their own kinds
                reason = str(error).partition("\n")[0]
                raise EmbedderUnavailable(f"the model {self.name} could not be loaded ({reason})") from error
        return self._model


class LocalEmbedder(_LocalModel, Embedder):
    concurrency = min(os.cpu_count() or 1, 4)

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        super().__init__(name)
        if name in _MOST_TOKENS:  # NumPy spreads one batch over the cores by itself.
            self.concurrency, self.batch_size = 1, 8

    async def _embed(self, texts: Sequence[str], query: bool) -> Vectors:
        model = await self._loaded()
        if self.name in _MOST_TOKENS:
            transformer: Transformer = model
            return await asyncio.to_thread(transformer.embed, texts)
        embed = model.query_embed if query else model.passage_embed
        # One at a time: padding wastes CPU, and a quantized model's output depends on the rest of its batch.
        return await asyncio.to_thread(lambda: np.array(list(embed(texts, batch_size=1)), np.float32))


class CrossEncoder(_LocalModel):
    """Reads a question and a passage together, and scores how well the one answers the other."""

    async def score(self, question: str, passages: Sequence[str]) -> Vectors:
        """A logit for each passage. Raises `EmbedderUnavailable`."""
        with self._trying():
            model: Transformer = await self._loaded()
        return await asyncio.to_thread(model.score, [(question, passage) for passage in passages])


@functools.cache
def _load(name: str) -> "TextEmbedding | Transformer":
    if name in _MOST_TOKENS:
        from frontdesk.knowledge.transformer import FILES, Transformer

        return Transformer(_download(name, list(FILES)), _MOST_TOKENS[name])

    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if all(model["model"] != DEFAULT_MODEL for model in TextEmbedding.list_supported_models()):
        source, weights = ModelSource(hf=DEFAULT_MODEL), "onnx/model_quantized.onnx"
        TextEmbedding.add_custom_model(DEFAULT_MODEL, PoolingType.MEAN, True, source, 384, weights)
    known = {model["model"]: model for model in TextEmbedding.list_supported_models()}
    if name not in known:
        raise LookupError("fastembed has no model of that name")
    # Downloaded here because fastembed, when offline, sleeps for 12 seconds before it gives up.
    files = ["config.json", "tokenizer.json", "tokenizer_config.json", known[name]["model_file"]]
    folder = str(_download(known[name]["sources"]["hf"], files + known[name]["additional_files"]))
    return TextEmbedding(name, cache_dir=folder, specific_model_path=folder, threads=1)


def load_default_models() -> None:
    for name in (DEFAULT_MODEL, MULTILINGUAL_MODEL, CROSS_ENCODER, MULTILINGUAL_CROSS_ENCODER):
        _load(name)


def _download(repository: str, files: list[str]) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import disable_progress_bars

    cached = all(isinstance(try_to_load_from_cache(repository, file), str) for file in files)
    if not sys.stderr.isatty():  # There it is the log, with a line for each event.
        disable_progress_bars()
    return Path(snapshot_download(repository, allow_patterns=files, local_files_only=cached))
