"""Adding, replacing and removing sources, and what a search then finds."""

import asyncio
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from sqlalchemy import func, select

from frontdesk.config import KnowledgeConfig
from frontdesk.knowledge import gather
from frontdesk.knowledge.library import Library
from frontdesk.store import schema
from frontdesk.store.database import Store
from frontdesk.testing.simulator import Hang

SHOP = "## Hours\n\nWe open at nine.\n\n## Delivery\n\nDelivery costs $6.\n\n## Returns\n\nBring the receipt."


async def texts(library, query, namespace="shop", **options):
    return [hit.passage.text for hit in await library.search(namespace, query, **options)]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture
async def server(store, database_url, provider):
    """Another process's view of the same data."""
    settings = KnowledgeConfig(embedder="openai:small")
    async with (
        Store(store.data_dir, database_url) as other,
        Library(other, other.data_dir, settings) as library,
    ):
        yield library


async def test_adding_again_embeds_only_what_changed(library, provider, tmp_path):
    file = write(tmp_path / "shop.md", SHOP)
    outcomes = [*await library.add("shop", [file]), *await library.add("shop", [file])]
    before = {hit.passage.text: hit.passage.id for hit in await library.search("shop", "open delivery")}
    provider.received.clear()
    outcomes += await library.add("shop", [write(file, SHOP.replace("$6", "$7"))])
    assert [(each.status, each.embedded) for each in outcomes] == [
        ("added", 3),
        ("unchanged", 0),
        ("updated", 1),
    ]
    assert [each.text for each in provider.received] == ["Delivery\nDelivery costs $7."]
    assert await library.present(before.values()) == {before["We open at nine."]}


async def test_a_running_server_sees_a_replacement_whole_or_not_at_all(library, server, provider):
    await library.add_document("shop", "shop.md", SHOP)
    provider.faults.add(Hang())
    replacing = asyncio.create_task(library.add_document("shop", "shop.md", SHOP.replace("$6", "$7")))
    while provider.faults._queue:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    assert await texts(server, "delivery") == ["Delivery costs $7."]  # By its words: the embedder hangs.
    replacing.cancel()
    assert (await library.add_document("shop", "shop.md", b"\0")).status == "failed"
    assert await texts(server, "delivery") == ["Delivery costs $7."]
    await library.add_document("shop", "shop.md", SHOP.replace("$6", "$8"))
    assert await texts(server, "delivery") == ["Delivery costs $8."]


async def test_a_removed_source_is_gone_for_a_running_server_and_from_the_store(library, server, store):
    await library.add_document("shop", "shop.md", SHOP)
    [hit] = await server.search("shop", "delivery")
    assert [each.source for each in await library.remove("shop", "shop.md")] == ["shop.md"]
    assert await server.present([hit.passage.id]) == set()
    assert await texts(server, "delivery") == []
    for table in (schema.knowledge_sources, schema.knowledge_passages, schema.knowledge_vectors):
        assert (
            await store.read(lambda tx, table=table: tx.run(select(func.count()).select_from(table)).scalar())
            == 0
        )


async def test_two_processes_may_replace_a_source_at_once(library, server):
    await asyncio.gather(
        *(each.add_document("shop", "a.md", f"Delivery {id(each)}") for each in (library, server))
    )
    assert len(await texts(library, "delivery")) == 1
    assert await texts(library, "delivery") == await texts(server, "delivery")


async def test_namespaces_and_workspaces_are_apart(library):
    await library.add_document("shop", "a.md", "Delivery is ours.")
    await library.add_document("shop", "a.md", "Delivery is theirs.", workspace="other")
    assert await library.remove("depot", "a.md") == []
    assert await texts(library, "delivery") == ["Delivery is ours."]
    assert await texts(library, "delivery", workspace="other") == ["Delivery is theirs."]
    assert await texts(library, "delivery", "depot") == []


async def test_records_keep_their_ids_and_sources(library):
    records = [
        {"id": "r1", "source": "rules", "text": "Helmets are required. " * 200},
        {"id": "r2", "text": "Helmets fit."},
    ]
    assert (await library.add_document("shop", "a.jsonl", "\n".join(map(json.dumps, records)))).passages > 3
    found = [(hit.passage.own_id, hit.passage.source) for hit in await library.search("shop", "helmets")]
    assert sorted(found) == [("r1", "rules"), ("r2", "a.jsonl")]
    assert await library.remove("shop", "rules")
    assert await texts(library, "helmets") == ["Helmets fit."]
    assert [source.passages for source in await library.sources("shop")] == [1]


class TestOnSQLiteOnly:
    @pytest.fixture
    def database_url(self):
        return None

    async def test_a_restart_uses_the_saved_index_and_rebuilds_a_damaged_one(self, library, server, store):
        await library.add_document("shop", "shop.md", SHOP)
        saved = {path: path.stat().st_mtime_ns for path in store.data_dir.rglob("*.npy")}
        assert await texts(server, "delivery") == ["Delivery costs $6."]
        assert saved and saved == {path: path.stat().st_mtime_ns for path in store.data_dir.rglob("*.npy")}
        next(iter(saved)).unlink()
        async with Library(store, store.data_dir, KnowledgeConfig(embedder="openai:small")) as restarted:
            assert await texts(restarted, "delivery") == ["Delivery costs $6."]

    async def test_a_file_is_one_source_and_never_displaces_a_namesake(self, library, tmp_path):
        north, south = write(tmp_path / "north/faq.md", "North"), write(tmp_path / "south/faq.md", "South")
        results = await library.add("shop", [north, south]) + await library.add("shop", [north.parent])
        expected = [("faq.md", "added"), (str(south), "added"), ("faq.md", "unchanged")]
        assert [(each.source, each.status) for each in results] == expected
        assert await library.remove("shop", "") == await library.remove("shop", "nor") == []
        assert [each.source for each in await library.remove("shop", str(north.parent))] == ["faq.md"]

    async def test_a_mirrored_folder_replaces_its_older_copy(self, library, tmp_path):
        old = write(tmp_path / "v1/guide/a.md", "Old rule").parent
        write(old / "b.md", "Repealed rule")
        await library.add("shop", [old, write(tmp_path / "own.md", "Own rule")])
        await library.add("shop", [write(tmp_path / "v2/guide/a.md", "New rule").parent], mirror=True)
        assert sorted(await texts(library, "rule")) == ["New rule", "Own rule"]

    async def test_neighbours_come_from_the_same_source(self, library):
        await library.add_document("shop", "a.md", "Welcome.")
        await library.add_document("shop", "b.md", SHOP)
        [hit] = await library.search("shop", "delivery", neighbours=2)
        assert [each.text for each in (*hit.before, *hit.after)] == ["We open at nine.", "Bring the receipt."]

    async def test_each_language_is_stemmed_as_itself_and_can_be_filtered_on(self, library):
        english, spanish = (
            "We are repairing the roofs of motels.",
            "Las reparaciones de los techos de un motel.",
        )
        indonesian = "Pembayaran untuk motel bisa dicicil dan kami tidak meminta bunga."
        await library.add_document("shop", "a.md", f"## A\n\n{english}\n\n## B\n\n{indonesian}")
        await library.add_document("shop", "b.md", spanish, metadata={"region": "South"})
        assert await texts(library, "repaired roof") == [english]
        assert await texts(library, "reparación techo") == [spanish]
        assert await texts(library, "bayar cicilan") == [indonesian]
        assert await texts(library, "motel", filters={"region": "south"}) == [spanish]
        assert await texts(library, "motel", filters={"language": ["es", "id"], "source": "a.md"}) == [
            indonesian
        ]
        assert await texts(library, "motel", filters={"colour": "red"}) == []

    async def test_french_is_not_taken_for_spanish(self, library):
        french = (
            "La livraison de la commande se fait en trois jours. Les frais de retour sont à la charge du "
            "client, sauf en cas de défaut de fabrication. Nous remboursons alors la totalité de la facture, "
            "dans un délai de deux semaines."
        )
        await library.add_document("shop", "retours.md", french)
        assert await texts(library, "livraisons", filters={"language": "fr"}) == [french]

    @pytest.mark.parametrize(
        "query", ["", " ", "?", "the", "\0 \ud800", "🙂", "' OR 1=1 --", "(a)" * 50_000], ids=len
    )
    async def test_a_query_without_words_finds_nothing_relevant(self, library, query):
        await library.add_document("shop", "a.md", "Delivery costs six dollars.")
        assert not any(hit.relevant for hit in await library.search("shop", query, context=[query]))

    async def test_pages_are_fetched_within_limits(self, library, monkeypatch):
        async def answer(request):
            if request.path == "/slow":
                await asyncio.sleep(30)
            body = "<title>Shop</title><p>We deliver." * (999 if request.path == "/huge" else 1)
            return web.Response(
                text=body, content_type="text/html", status=404 if request.path == "/gone" else 200
            )

        monkeypatch.setattr(gather, "MAX_FETCHED_BYTES", 1000)
        app = web.Application()
        app.router.add_get("/{page}", answer)
        async with TestServer(app) as site:
            url = str(site.make_url("/faq"))
            given = [
                url.replace("//", "//ann:secret@"),
                *(str(site.make_url(page)) for page in ("/gone", "/huge")),
            ]
            results = await library.add("shop", given, private_ok=True)
            monkeypatch.setattr(gather, "FETCH_SECONDS", 0.05)
            results += await library.add("shop", [str(site.make_url("/slow"))], private_ok=True)
        for result, reason in zip(results, ["", "HTTP 404", "larger than", "did not finish"], strict=True):
            assert reason in result.note
        [hit] = await library.search("shop", "deliver")
        assert (hit.passage.source, hit.passage.url, hit.passage.label) == (url, url, "Shop")
        assert hit.passage.as_of
