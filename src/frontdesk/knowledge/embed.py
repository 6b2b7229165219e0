"""Turning text into vectors, on this machine or through a provider."""

import asyncio
import functools
import os
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
import structlog
from numpy.typing import NDArray

from frontdesk.core.errors import FrontdeskError

if TYPE_CHECKING:
    from fastembed import TextEmbedding

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

log = structlog.get_logger()
_loader = ThreadPoolExecutor(1, "model-loader")


class EmbedderUnavailable(FrontdeskError):
    """The model cannot be downloaded, or its provider does not answer."""


class Embedder(ABC):
    """Loads nothing until it is first used, and rests after a failure instead of failing slowly again."""

    batch_size = 32
    concurrency = 1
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

    async def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        """A row of unit length for each text. Raises `EmbedderUnavailable`."""
        if self.resting:
            raise EmbedderUnavailable(self.problem)
        try:
            batches = [
                await self._embed(texts[start : start + self.batch_size], query)
                for start in range(0, len(texts), self.batch_size)
            ]
        except EmbedderUnavailable as error:
            self.problem, self._rests_until = str(error), time.monotonic() + self.rest_seconds
            log.warning("embedder_unavailable", embedder=self.name, reason=self.problem)
            raise
        self.problem = None
        vectors = np.concatenate(batches, dtype=np.float32) if batches else np.empty((0, 0), np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        return vectors

    async def close(self) -> None:  # noqa: B027 (only some hold connections)
        pass

    @abstractmethod
    async def _embed(self, texts: Sequence[str], query: bool) -> Vectors: ...


class LocalEmbedder(Embedder):
    """A fastembed model, downloaded to the Hugging Face cache and loaded once per process."""

    concurrency = min(os.cpu_count() or 1, 4)
    rest_seconds = 300.0

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        super().__init__(name)
        self._model: TextEmbedding | None = None

    async def _embed(self, texts: Sequence[str], query: bool) -> Vectors:
        if self._model is None:
            try:
                self._model = await asyncio.get_running_loop().run_in_executor(_loader, _load, self.name)
            except Exception as error:  # the hub, the disk and the runtime each raise their own kinds
                reason = str(error).partition("\n")[0]
                raise EmbedderUnavailable(f"the model {self.name} could not be loaded ({reason})") from error
        embed = self._model.query_embed if query else self._model.passage_embed
        # One at a time: padding wastes CPU, and a quantized model's output depends on the rest of its batch.
        return await asyncio.to_thread(lambda: np.array(list(embed(texts, batch_size=1)), np.float32))


@functools.cache
def _load(name: str) -> "TextEmbedding":
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if all(model["model"] != DEFAULT_MODEL for model in TextEmbedding.list_supported_models()):
        source, weights = ModelSource(hf=DEFAULT_MODEL), "onnx/model_quantized.onnx"
        TextEmbedding.add_custom_model(DEFAULT_MODEL, PoolingType.MEAN, True, source, 384, weights)
    known = {model["model"]: model for model in TextEmbedding.list_supported_models()}
    if name not in known:
        raise LookupError("fastembed has no model of that name")
    # Downloaded here because fastembed, when offline, sleeps for 12 seconds before it gives up.
    repository = known[name]["sources"]["hf"]
    files = ["config.json", "tokenizer.json", "tokenizer_config.json", known[name]["model_file"]]
    files += known[name]["additional_files"]
    cached = all(isinstance(try_to_load_from_cache(repository, file), str) for file in files)
    if not sys.stderr.isatty():  # There it is the log, with a line for each event.
        disable_progress_bars()
    folder = snapshot_download(repository, allow_patterns=files, local_files_only=cached)
    return TextEmbedding(name, cache_dir=folder, specific_model_path=folder, threads=1)
