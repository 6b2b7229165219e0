"""Whole websites: crawled, kept up to date, and added by command, configuration or console."""

import asyncio
import gzip

import pytest
from typer.testing import CliRunner

from frontdesk.cli.knowledge import app
from frontdesk.core.clock import DAY, HOUR
from frontdesk.core.errors import ConfigError
from frontdesk.knowledge import crawl, embed, public
from frontdesk.store import websites
from frontdesk.store.knowledge import Namespace
from frontdesk.store.renaming import move_knowledge
from tests.console.conftest import visit  # noqa: F401
from tests.knowledge.site import page, redirect, serving

SHOP = Namespace("default", "shop")


@pytest.fixture
async def site():
    async with serving() as site:
        yield site


@pytest.fixture
async def elsewhere():
    async with serving("127.0.0.2") as site:
        site["/"] = page("Elsewhere", "Not ours.")
        yield site


@pytest.fixture(autouse=True)
def no_model(monkeypatch):
    def load(name):
        raise OSError("no model here")

    monkeypatch.setattr(embed, "_load", load)


async def add(library, url, progress=None, **options):
    return await library.websites.add(
        websites.website(SHOP, url)._replace(private_ok=True, **options), progress
    )


async def paths(library, site):
    return {each.name.removeprefix(site.url[:-1]) for each in await library.sources()}


async def texts(library, query, namespace="shop"):
    return [hit.passage.text for hit in await library.search(namespace, query, limit=300)]


def sitemap(kind, *urls):
    entries = "".join(f"<entry><loc>{url}</loc></entry>" for url in urls)
    return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'.encode()


async def test_a_site_of_200_pages_is_crawled_changed_and_refreshed(open_rig, site):
    def part(number, price):
        below = (f"/{each}" for each in (2 * number, 2 * number + 1) if each < 200)
        return page(f"Part {number}", f"The sprocket x{number}x costs ${price}.", *below)

    site.update(
        {"/": page("Shop", "Welcome.", "/1"), **{f"/{number}": part(number, 5) for number in range(1, 200)}}
    )
    rig = await open_rig(None, instructions="Answer.", knowledge="shop", knowledge_urls=[site.url])
    await rig.desk.refresh_websites()
    library = await rig.desk.libraries.library()
    assert await paths(library, site) == {*site, "/#footer"}
    assert sorted(site.asked) == sorted([*site, "/robots.txt", "/sitemap.xml"])
    assert await texts(library, "call Monday") == ["Call 202-555-0143.\n\nOpen Monday to Friday, 9 to 5."]
    assert "x150x costs $5" in await rig.customer().say("What does the sprocket x150x cost?")

    before = {each.name: each.edition for each in await library.sources()}
    site.update({"/150": part(150, 7), "/199": 404, "/198": 410, "/10": 503, "/new": page("New", "Tandems.")})
    site["/"] = page("Shop", "Welcome.", "/1", "/new", head="<script>nonce = 2</script>")
    site.asked.clear()
    await rig.wait(DAY - HOUR)
    await rig.desk.refresh_websites()
    assert site.asked == []

    await rig.wait(HOUR)
    await rig.desk.refresh_websites()
    after = {each.name: each.edition for each in await library.sources()}
    changed = {name.removeprefix(site.url) for name, _ in before.items() ^ after.items()}
    assert changed == {"150", "198", "199", "new"}
    assert await paths(library, site) == {*site, "/#footer"} - {"/198", "/199"}
    assert "x150x costs $7" in await rig.customer().say("What does the sprocket x150x cost?")


async def test_it_keeps_to_the_site_and_to_what_robots_may_read(library, site, elsewhere):
    links = [
        "/a#top",
        "/a?utm_source=x",
        "/index.html",
        "/private/x",
        "/mine",
        "/out",
        "/in",
        "/quiet",
        "/end",
    ]
    links += [elsewhere.url, "/logo.png", "/?add-to-cart=1", "mailto:a@example.org", "http://[", "/terms.txt"]
    site["/"] = site["/index.html"] = page("Shop", "Welcome.", *links)
    rules = "User-agent: *\nDisallow: /\n\nUser-agent: frontdesk\nDisallow: /private\nDisallow: /*ne$"
    rules += f"\nSitemap: {site.url}map"
    site["/robots.txt"] = (rules, "text/plain")
    site["/map"] = (sitemap("urlset", f"{site.url}unlinked", elsewhere.url), "text/xml")
    site.update(
        {path: page(path, f"About {path}.") for path in ("/a", "/private/x", "/mine", "/unlinked", "/b")}
    )
    site.update(
        {
            "/out": redirect(elsewhere.url),
            "/in": redirect("/private/x"),
            "/terms.txt": ("Be kind.", "text/plain"),
        }
    )
    site["/quiet"] = page("Quiet", "Hush.", head='<meta name="robots" content="noindex">')
    site["/end"] = page("End", "Stop here.", "/b", head='<meta name="robots" content="nofollow">')
    await add(library, site.url)
    assert await paths(library, site) == {"/", "/a", "/end", "/unlinked", "/terms.txt", "/#footer"}
    assert elsewhere.asked == []
    assert not {"/private/x", "/mine", "/logo.png", "/?add-to-cart=1", "/b"} & set(site.asked)


async def test_a_sitemap_gives_its_pages_and_no_others(library, site):
    site["/sitemap.xml"] = (sitemap("sitemapindex", f"{site.url}pages.xml.gz"), "application/xml")
    site.update({path: page(path, f"About {path}.", "/c") for path in ("/a", "/b", "/c", "/d")})
    for listed in (["a", "b", "d"], ["a"]):
        site["/pages.xml.gz"] = (
            gzip.compress(sitemap("urlset", *(site.url + each for each in listed))),
            "x/y",
        )
        await add(library, f"{site.url}sitemap.xml")
        assert await paths(library, site) == {"/#footer", *(f"/{each}" for each in listed)}


async def test_an_endless_site_is_cut_off_and_says_so(library, site):
    site["/"] = page("Shop", "Welcome.", "/day?n=1", "/about")
    site["/about"] = page("About", "Since 1990.")
    site["/day"] = lambda asked: page(
        "Day", f"Day {asked.query['n']}.", f"/day?n={int(asked.query['n']) + 1}"
    )
    shares = []
    results = await add(library, site.url, lambda _, share: shares.append(share), max_pages=4)
    assert await paths(library, site) == {"/", "/about", "/day?n=1", "/day?n=2", "/#footer"}
    assert results[-1].note == "it stopped at the limit of 4 pages"
    assert len(set(shares)) > 3 and all(0 <= share <= 1 for share in shares)


async def test_a_crawl_that_runs_out_of_time_removes_nothing(library, site, monkeypatch):
    site.update({"/": page("Shop", "Welcome.", "/a"), "/a": page("A", "About.")})
    await add(library, site.url)

    async def out_of_time(self):
        raise TimeoutError

    monkeypatch.setattr(crawl.Crawl, "_drain", out_of_time)
    assert "stopped after 30 minutes" in (await add(library, site.url))[-1].note
    assert "/a" in await paths(library, site)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"/": 500}, "HTTP 500"),
        ({"/robots.txt": 503}, "robots.txt could not be read"),
        ({"/robots.txt": ("User-agent: *\nDisallow: /", "text/plain")}, "robots.txt forbids"),
        ({"/": redirect("/")}, "too many times"),
        ({"/": "<div id=app></div>"}, "scripts are not run"),
    ],
)
async def test_a_site_that_cannot_be_read_keeps_its_pages_and_is_tried_again(
    library, store, site, change, reason
):
    site["/"] = page("Shop", "Welcome.")
    await add(library, site.url)
    site.update(change)
    [result] = await add(library, site.url)
    [kept] = await store.read(websites.in_namespace, SHOP)
    assert result.status == "failed" and reason in result.note and reason in kept.problem
    assert kept.due_at <= store.clock.now() + HOUR
    assert await texts(library, "welcome") != []


async def test_an_unmarked_footer_is_kept_once_and_style_sheets_and_charsets_apply(library, site):
    footer, head = "<div><h4>Visit</h4><p>Call 202-555-0143.</p></div>", "<link rel=stylesheet href=/s.css>"
    site["/s.css"] = (".was { text-decoration: line-through }", "text/css")
    for path in ("/", "/a", "/b"):
        text = f"Цена {path} <span class=was>90</span> 65."
        html = page(path, text, "/a", "/b", head=head, footer=footer)
        site[path] = (html.encode("koi8-r"), "text/html; charset=koi8-r")
    await add(library, site.url)
    found = await texts(library, "Цена call")
    assert sorted(found) == ["Call 202-555-0143.", "Цена / 65.", "Цена /a 65.", "Цена /b 65."]
    assert site.asked.count("/s.css") == 1


async def test_only_one_process_refreshes_a_site(library, store, site):
    site["/"] = page("Shop", "Welcome.")
    due = await store.write(websites.put, websites.website(SHOP, site.url)._replace(private_ok=True))
    await asyncio.gather(library.websites.refresh(due), library.websites.refresh(due))
    assert site.asked.count("/") == 1


async def test_the_command_adds_a_site_and_removes_it_whole(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site.update({"/": page("Shop", "Welcome.", "/a", "/lost"), "/a": page("A", "We hire tandems.")})

    async def knowledge(*arguments):
        return await asyncio.to_thread(CliRunner().invoke, app, arguments)

    added = await knowledge("add", "shop", site.url[:-1], "--crawl", "--meta", "region=north")
    assert added.exit_code == 0 and "3 added, 1 skipped" in added.stdout and "/lost" in added.stderr
    assert (
        "We hire tandems."
        in (await knowledge("search", "shop", "tandems", "--filter", "region=north")).stdout
    )
    assert "3 removed" in (await knowledge("remove", "shop", site.url[:-1])).stdout
    assert "No sources" in (await knowledge("list")).stdout
    assert "--crawl" in str((await knowledge("add", "shop", "faq.md", "--crawl")).exception)


async def test_a_site_goes_when_the_configuration_stops_naming_it(open_rig, site):
    site["/"] = page("Shop", "We open at nine.")
    rig = await open_rig(None, instructions="Answer.", knowledge="shop", knowledge_urls=site.url)
    await rig.customer().say("When do you open?")
    assert "at nine" in await rig.customer().tap("We open at nine.")
    await rig.stop()
    rig = await open_rig(None, instructions="Answer.", knowledge="shop")
    await rig.desk.refresh_websites()
    assert await (await rig.desk.libraries.library()).sources() == []
    await rig.stop()
    with pytest.raises(ConfigError, match=r"knowledge_urls: .* begins with https://"):
        await open_rig(None, instructions="Answer.", knowledge_urls=["shop"])


async def test_an_admin_adds_only_what_is_public(open_rig, visit, site, elsewhere, monkeypatch):  # noqa: F811
    rig = await open_rig(None, instructions="Answer.", knowledge="shop")
    admin, agent = await visit(rig, "ana@example.org", "admin"), await visit(rig, "bo@example.org", "agent")
    path = f"/console/knowledge/{next(iter(rig.desk.deployments))}"
    site.update({"/": page("Shop", "Welcome."), "/out": redirect(elsewhere.url)})
    assert (await agent.post(f"{path}/websites", url=site.url)).status == 403
    assert "private address" in (await admin.post(f"{path}/websites", url=site.url)).text
    assert site.asked == []

    monkeypatch.setattr(public, "is_public", lambda host: host == "127.0.0.1")
    assert "private address" in (await admin.post(f"{path}/websites", url=f"{site.url}out")).text
    await admin.post(f"{path}/websites", url=site.url)
    await rig.desk.refresh_websites()
    assert f"{site.url} 1 page" in (await admin.get(path)).text

    site["/"] = redirect(elsewhere.url)
    await rig.wait(DAY)
    await rig.desk.refresh_websites()
    admin = await visit(rig, "ana@example.org", "admin")
    assert "private address" in (await admin.get(path)).text
    assert elsewhere.asked == []
    await admin.post(f"{path}/websites/remove", url=site.url)
    assert "No sources yet" in (await admin.get(path)).text


async def test_a_website_moves_with_its_namespace(library, store, site):
    site["/"] = page("Shop", "Welcome.")
    await add(library, site.url)
    await store.write(lambda tx: move_knowledge(tx, SHOP, Namespace("north", "bikes"), copy=False))
    assert await store.read(websites.in_namespace, SHOP) == []
    assert len(await library.remove("bikes", site.url, workspace="north")) == 2
