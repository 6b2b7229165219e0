"""Hosted embedders against the simulator, and the real default model."""

import asyncio
from pathlib import Path

import numpy as np
import pytest

from frontdesk.config import KnowledgeConfig
from frontdesk.core.errors import ConfigError
from frontdesk.knowledge import embed, hosted
from frontdesk.knowledge.library import Library
from frontdesk.testing.simulator import Drop, Fail, Hang

SHOP = Path(__file__).with_name("shop")
PARTS = (
    "".join(f"## Part {number}\n\nSpare number {number}.\n\n" for number in range(110)) + "## Bike\n\nA bike."
)


@pytest.fixture(autouse=True)
def retries_do_not_wait(monkeypatch):
    monkeypatch.setattr(hosted, "FIRST_RETRY_SECONDS", 0)


def using(store, embedder):
    return Library(store, store.data_dir, KnowledgeConfig(embedder=embedder))


async def first(library, query, **options):
    hits = await library.search("shop", query, **options)
    return hits[0].passage.text if hits else None


@pytest.mark.parametrize(
    "name",
    [
        "openai:text-embedding-3-small",
        "google:gemini-embedding-001",
        "google:gemini-embedding-2",
        "cohere:embed-v4.0",
    ],
)
async def test_a_hosted_embedder_finds_by_meaning(sqlite_store, provider, name):
    provider.synonyms["bicycle"] = "bike"
    provider.faults.add(Fail(429))
    async with using(sqlite_store, name) as library:
        assert (await library.add_document("shop", "parts", PARTS)).embedded == 111
        assert await first(library, "bicycle") == "A bike."
    assert provider.sim.rejections == []
    assert [each.query for each in provider.received[-2:]] == (
        [None] * 2 if "openai" in name else [False, True]
    )


@pytest.mark.parametrize("fault", [Fail(429), Fail(500), Fail(401), Drop(), Hang()], ids=repr)
@pytest.mark.parametrize("name", ["openai:small", "google:gemini-embedding-2", "cohere:embed-v4.0"])
async def test_an_outage_falls_back_to_words_and_is_not_waited_for_twice(
    sqlite_store, provider, monkeypatch, fault, name
):
    monkeypatch.setattr(hosted, "QUERY_SECONDS", 0.1)
    async with using(sqlite_store, name) as library:
        await library.add_document("shop", "a", "A bike.")
        provider.faults.add(fault)
        assert [await first(library, "bikes"), await first(library, "bikes")] == ["A bike."] * 2
        assert name in library.problem
    assert len(provider.received) == 1


async def test_what_was_added_in_an_outage_is_embedded_later(sqlite_store, provider):
    provider.synonyms["bicycle"] = "bike"
    provider.faults.add(Fail(503), times=None)
    async with using(sqlite_store, "openai:small") as library:
        assert (await library.add_document("shop", "parts", PARTS)).embedded == 0
        assert [await first(library, "bike"), await first(library, "bicycle")] == ["A bike.", None]
    provider.faults.clear()
    async with using(sqlite_store, "openai:small") as library, asyncio.timeout(20):
        while await first(library, "bicycle") != "A bike.":  # noqa: ASYNC110
            await asyncio.sleep(0.02)


async def test_vectors_of_different_models_never_mix(sqlite_store, provider):
    provider.synonyms["bicycle"] = "bike"
    async with using(sqlite_store, "openai:one") as one, using(sqlite_store, "openai:two") as two:
        await one.add_document("shop", "a", "## A\n\nA bike.\n\n## B\n\nA bell.")
        assert await first(two, "bicycle") is None
        assert await two.catch_up("shop") == 0
        assert await first(one, "bicycle") == await first(two, "bicycle") == "A bike."


async def test_a_wrong_setting_is_named(sqlite_store):
    with pytest.raises(ConfigError, match="OPENAI_API_KEY"):
        using(sqlite_store, "openai:small")
    with pytest.raises(ValueError, match="cohere:MODEL"):
        KnowledgeConfig(embedder="acme:x")


async def test_an_empty_namespace_loads_no_model(sqlite_store, monkeypatch):
    loaded = []
    monkeypatch.setattr(embed, "_load", loaded.append)
    async with Library(sqlite_store, sqlite_store.data_dir) as library:
        assert await library.search("shop", "hours") == await library.add("shop", []) == []
    assert loaded == []


async def test_the_default_model_finds_a_paraphrase_and_admits_ignorance(default_library):
    await default_library.add("shop", [SHOP])
    for query, answer in [
        ("hire a bicycle", "$25"),
        ("what time do you shut", "6 pm"),
        ("bisa bayar cicil?", "Rp"),
    ]:
        hit = (await default_library.search("shop", query))[0]
        assert hit.relevant and answer in hit.passage.text
    for query in ["who won the election", "resep nasi goreng yang enak", "Is the Tour de France in Paris?"]:
        assert not any(hit.relevant for hit in await default_library.search("shop", query))
    assert not any(
        hit.relevant for hit in await default_library.search("shop", "thanks!", context=["tune-ups"])
    )


@pytest.mark.parametrize(
    ("context", "query", "answer"),
    [
        (["Tell me about tune-ups"], "how much is it?", "$65"),
        (["Do you deliver?", "Can I rent a bike?"], "how much?", "$25"),
        (["Tell me about tune-ups", "how much is it?"], "and how long does it take?", "two days"),
        (["Can I rent a bike?"], "what about gift cards?", "never expire"),
        (["Can I rent a bike?"], "what are your hours?", "6 pm"),
        (["Ada layanan antar jemput?"], "berapa biayanya?", "gratis"),
    ],
)
async def test_only_a_follow_up_searches_with_its_context(default_library, context, query, answer):
    await default_library.add("shop", [SHOP])
    assert answer in await first(default_library, query, context=context)


async def test_a_list_is_fallen_through_and_each_model_searches_its_own_vectors(store, provider):
    provider.synonyms["bicycle"] = "bike"
    async with using(store, ["cohere:embed-v4.0", "google:gemini-embedding-001"]) as library:
        assert (await library.add_document("shop", "a", "## A\n\nA bike.\n\n## B\n\nA bell.")).embedded == 4
        provider.received.clear()
        assert await first(library, "bicycle") == "A bike." and len(provider.received) == 1
        provider.faults.add(Fail(503))
        assert await first(library, "bicycle") == "A bike." and library.problem is None
        provider.faults.add(Fail(503))
        assert [await first(library, "bicycle"), await first(library, "bike")] == [None, "A bike."]
        assert "cohere:" in library.problem and "google:" in library.problem


async def test_a_source_is_found_by_its_words_while_its_vectors_follow(sqlite_store):
    class Slow(embed.Embedder):
        async def _embed(self, texts, query):
            if not query and "bell" in texts[0]:
                started.set()
                await go_on.wait()
            return np.array([[1.0, 9.0 * ("bell" in text or "ring" in text)] for text in texts])

    started, go_on = asyncio.Event(), asyncio.Event()
    async with Library(sqlite_store, sqlite_store.data_dir, embedder=Slow("slow")) as library:
        await library.add_document("shop", "a", "A bike.")
        adding = asyncio.create_task(library.add_document("shop", "b", "A bell."))
        await started.wait()
        [hit, *_] = await library.search("shop", "bell")
        assert hit.passage.text == "A bell." and hit.relevant
        await library.add_document("shop", "c", "A pump.", wait=False)
        assert await first(library, "pump") == "A pump."
        go_on.set()
        assert (await adding).embedded == 1
        assert await first(library, "ring") == "A bell."


async def test_a_namespace_keeps_the_default_model_that_it_began_with(default_library, sqlite_store):
    await default_library.add_document("old", "a", "A bike.")
    async with Library(sqlite_store, sqlite_store.data_dir, multilingual=lambda _: True) as library:
        names = [each.name for namespace in ("old", "new") for each in await library.embedders(namespace)]
    assert names == [embed.DEFAULT_MODEL, embed.MULTILINGUAL_MODEL]
