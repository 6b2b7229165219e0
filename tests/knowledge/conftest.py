import pytest

from frontdesk.config import KnowledgeConfig
from frontdesk.knowledge.embed import EmbedderUnavailable, LocalEmbedder
from frontdesk.knowledge.library import Library
from frontdesk.store.database import Store
from frontdesk.testing.simulator import Simulator
from frontdesk.testing.simulator.embeddings import Embeddings


@pytest.fixture
async def provider(monkeypatch):
    async with Simulator() as sim:
        service = sim.service(Embeddings)
        for name, value in service.environment.items():
            monkeypatch.setenv(name, value)
        yield service


@pytest.fixture
async def library(store, provider):
    """With a simulated hosted embedder."""
    async with Library(store, store.data_dir, KnowledgeConfig(embedder="openai:small")) as library:
        yield library


@pytest.fixture
async def sqlite_store(tmp_path):
    async with Store(tmp_path / "data") as store:
        yield store


@pytest.fixture
async def default_library(sqlite_store):
    """With the real default model."""
    try:
        await LocalEmbedder().embed(["hello"])
    except EmbedderUnavailable as error:
        pytest.skip(f"needs the default embedding model: {error}")
    async with Library(sqlite_store, sqlite_store.data_dir) as library:
        yield library
