import asyncio

import pytest

from frontdesk.config import WebSearchConfig
from frontdesk.core.clock import DAY, HOUR, Clock
from frontdesk.knowledge.websearch import WebSearch, asks_for_news, public_query
from frontdesk.store.database import Store
from frontdesk.testing.simulator import Drop, Fail, Hang, Simulator
from frontdesk.testing.simulator.search import Brave, Jina, Tavily, WebPage


class Calendar(Clock):
    time = 1_800_000_000  # the middle of a month

    def now(self):
        return self.time


@pytest.fixture
async def providers():
    async with Simulator() as sim:
        services = {kind.prefix: sim.service(kind) for kind in (Tavily, Brave, Jina)}
        for name, service in services.items():
            service.pages = [WebPage(f"https://{name}.example.gov/times", "Times", "It takes 9 months.")]
        yield services
        assert sim.rejections == []


@pytest.fixture
async def store(tmp_path):
    async with Store(tmp_path, clock=Calendar()) as store:
        yield store


@pytest.fixture
def web(providers, store):
    def build(**limits):
        tables = {name: service.config | limits for name, service in providers.items()}
        return WebSearch(store, WebSearchConfig(**tables, jina_reader=tables["jina"]))

    return build


def answered_by(passages):
    return passages[0].url.split("//")[1].split(".")[0] if passages else None


SPENT = {"tavily": Fail(432), "brave": Fail(429, "QUOTA_LIMITED"), "jina": Fail(402)}


@pytest.mark.parametrize("failure", ["spent", "429", "500", "timeout", "dropped", "empty"])
@pytest.mark.parametrize(("failing", "expected"), [(0, "tavily"), (1, "brave"), (2, "jina"), (3, None)])
async def test_a_failing_provider_falls_through_to_the_next(providers, web, failure, failing, expected):
    for name, service in list(providers.items())[:failing]:
        faults = {
            "spent": SPENT[name],
            "429": Fail(429),
            "500": Fail(500),
            "timeout": Hang(),
            "dropped": Drop(),
        }
        if failure == "empty":
            service.pages.clear()
        else:
            service.faults.add(faults[failure], times=None)
    found = await web(timeout_seconds=0.4 if failure == "timeout" else 10).search("processing times")
    assert answered_by(found) == expected
    assert all(passage.text == "It takes 9 months." for passage in found)
    assert [bool(service.queries) for service in providers.values()] == [n <= failing for n in range(3)]


async def test_a_spent_provider_rests_for_longer_than_a_busy_one(providers, web, store):
    providers["tavily"].faults.add(Fail(432))
    providers["brave"].faults.add(Fail(429, "RATE_LIMITED"))
    search = web()
    assert answered_by(await search.search("first")) == "jina"
    store.clock.time += 60
    assert answered_by(await search.search("second")) == "brave"
    store.clock.time += HOUR
    assert answered_by(await search.search("third")) == "tavily"


async def test_quotas_hold_under_a_rush_and_renew_by_day_and_month(providers, tmp_path, database_url):
    limits = {name: service.config | {"daily": 3, "monthly": 5} for name, service in providers.items()}
    async with Store(tmp_path, database_url, Calendar()) as store:
        for days_later, total in [(0, 3), (1, 5), (31, 8)]:
            store.clock.time += days_later * DAY
            await asyncio.gather(
                *(WebSearch(store, WebSearchConfig(**limits)).search("times") for _ in range(12))
            )
            assert [len(service.queries) for service in providers.values()] == [total] * 3


async def test_a_repeated_query_is_free_until_the_cache_expires(providers, web, store):
    search = web()
    assert await search.search("Processing  times") == await search.search("processing times")
    assert len(providers["tavily"].queries) == 1
    store.clock.time += DAY
    await search.search("processing times")
    assert len(providers["tavily"].queries) == 2


async def test_a_long_query_is_cut_to_what_every_provider_takes(providers, web):
    providers["tavily"].pages.clear()
    assert (
        answered_by(await web().search("a processing " * 200, ["gov", *(f"d{n}.org" for n in range(40))]))
        == "brave"
    )


async def test_only_allowed_domains_come_back_or_are_read(providers, web):
    addresses = ["https://example.gov.example.com/", "https://notexample.gov/", "javascript:example.gov"]
    providers["tavily"].pages = [WebPage(url, "Lookalike", "It takes a day.") for url in addresses]
    search = web()
    assert answered_by(await search.search("times", ["example.gov"])) == "brave"
    assert providers["brave"].queries == ["times site:example.gov"]
    assert await search.read("https://jina.example.gov/times", ["example.org"]) is None
    assert providers["jina"].queries == []
    page = await search.read("https://jina.example.gov/times", ["gov"])
    assert (page.label, page.text) == ("Times (jina.example.gov)", "It takes 9 months.")


def test_only_questions_about_changing_facts_ask_for_news():
    assert asks_for_news("What are the current processing times?", 2027)
    assert asks_for_news("¿Qué refugios abren hoy?", 2027)
    assert not asks_for_news("How long must the notice be posted?", 2027)


def test_a_query_keeps_only_words_that_identify_nobody():
    said = "latest I-140 backlog for maria okonkwo at Summit Health? case A-100-2231, filed 3/4/2026, m@example.org"
    public = {"i-140", "health", "case", "filed"}
    query = public_query(
        f"{said} USCIS 2027 95000",
        is_public=lambda word: word.lower() in public,
        said=said,
        identifying="Summit Health",
    )
    assert query == "latest I-140 backlog case filed USCIS 2027"
