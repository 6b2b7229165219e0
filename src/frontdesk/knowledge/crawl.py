"""Fetching a website's pages: on its own host only, as its robots.txt allows, and within bounds."""

import asyncio
import mimetypes
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from html.parser import HTMLParser
from xml.etree.ElementTree import ParseError, fromstring

import aiohttp
from protego import Protego
from yarl import URL

from frontdesk.knowledge.convert import web_page
from frontdesk.knowledge.document import MAX_FETCHED_BYTES, Unreadable
from frontdesk.knowledge.gather import AGENT, BadStatus, Fetched, fetch
from frontdesk.knowledge.html import Page

MAX_SECONDS = 1800
MAX_BYTES = 200_000_000
_AT_ONCE = 4
_ADDRESSES_PER_PAGE = 4
"""How many may be tried for each page that may be kept, since some are repeats or have no text."""
_MOST_REDIRECTS = 8
_MOST_SITEMAPS = 50
_MOST_STYLE_SHEETS = 20
_DOCUMENTS = (".pdf", ".docx", ".pptx", ".xlsx", ".txt", ".md")
_NOT_PAGES = re.compile(
    r"image/|video/|audio/|font/|text/(css|javascript|calendar)|application/.*(zip|tar|json)"
)
_TRACKING = re.compile(r"utm_.*|fbclid|gclid|msclkid|ref|replytocom|share|(php|j)?sess(ion)?_?id", re.I)
# Following one of these links would do something, on a site that does not know better.
_ACTION = re.compile(r"add[-_]to[-_](cart|wishlist)|/(log|sign)[-_]?out\b|/cart/add", re.I)


@dataclass
class Crawled:
    pages: dict[str, Page | Fetched] = field(default_factory=dict)
    """By address. A document, such as a PDF, is kept as it came."""
    failed: dict[str, str] = field(default_factory=dict)
    """Why each page that may still exist could not be read."""
    skipped: dict[str, str] = field(default_factory=dict)
    stopped: str = ""
    """The bound that ended the crawl, if one did."""
    untried: set[str] = field(default_factory=set)
    """The known pages that there was no time to look at."""


class _Excluded(Exception):
    """The address is on another site, or robots.txt forbids it."""


class Crawl:
    """One reading of a site."""

    def __init__(
        self,
        session: aiohttp.ClientSession,
        *,
        follow_links: bool,
        max_pages: int,
        progress: Callable[[str, float], None] | None = None,
    ) -> None:
        self._session = session
        self._follow_links = follow_links
        self._max_pages = max_pages
        self._progress = progress
        self._found = Crawled()
        self._site: tuple[str, int | None] | None = None
        self._robots: dict[URL, Protego] = {}
        self._style_sheets: dict[URL, asyncio.Task[str]] = {}
        self._seen: set[URL] = set()
        # Addresses with a query come last, since a calendar or a filter can make them without end.
        self._queues: tuple[deque[URL], deque[URL]] = (deque(), deque())
        self._texts: set[int] = set()
        self._pace = asyncio.Lock()
        self._bytes = self._tried = self._sitemaps = 0
        self._sitemap_failed = False

    async def open(self, start: URL) -> Fetched:
        """The first page. Wherever it redirects to is the site. Raises `Unreadable`."""
        try:
            first = await self._get(start)
        except _Excluded as error:
            raise Unreadable(str(error)) from None
        self._site = _site_of(first.url)
        return first

    async def run(self, start: URL, known: Iterable[str]) -> Crawled:
        """`known` are the pages that it had last time. Raises `Unreadable` if the site cannot be read at all."""
        found, before = self._found, [URL(each, encoded=True) for each in known]
        try:
            async with asyncio.timeout(MAX_SECONDS):
                await self._begin(await self.open(start))
                await self._drain()
                # The only links to a page may be on one that is down, or that shows a notice for now.
                links_missing = found.failed or len(found.pages) < len(before) / 2
                if self._sitemap_failed or (self._follow_links and links_missing):
                    self._add(before)
                    await self._drain()
        except TimeoutError:
            found.stopped = f"it stopped after {MAX_SECONDS // 60} minutes"
            found.untried = set(map(str, before)) - found.pages.keys()
        finally:
            for task in self._style_sheets.values():
                task.cancel()
        return found

    async def _begin(self, first: Fetched) -> None:
        self._seen.add(_tidy(first.url))
        if (listed := _sitemap(first)) is not None:
            await self._take_sitemap(*listed)
            return
        if not self._follow_links:
            raise Unreadable("it is not a sitemap")
        await self._take(first)
        origin = first.url.origin()
        named = [url for each in self._robots[origin].sitemaps if (url := _joined(origin, each))]
        await self._take_sitemap([], named or [origin / "sitemap.xml"], optional=True)

    async def _take_sitemap(self, pages: list[URL], sitemaps: list[URL], *, optional: bool = False) -> None:
        self._add(pages)
        for url in sitemaps:
            if url in self._seen or self._sitemaps >= _MOST_SITEMAPS:
                continue
            self._seen.add(url)
            self._sitemaps += 1
            try:
                if listed := _sitemap(await self._get(url)):
                    await self._take_sitemap(*listed, optional=optional)
                elif not optional:
                    raise Unreadable("it is not a sitemap")
            except (_Excluded, Unreadable) as error:
                if not optional or (isinstance(error, BadStatus) and error.status >= 500):
                    self._found.failed[str(url)] = str(error)
                    self._sitemap_failed = True

    def _add(self, urls: Iterable[URL]) -> None:
        for url in map(_tidy, urls):
            is_page = not _NOT_PAGES.match(mimetypes.guess_type(url.path)[0] or "")
            is_wanted = is_page and _site_of(url) == self._site and not _ACTION.search(url.path_qs)
            queue = self._queues[bool(url.query_string)]
            if is_wanted and url not in self._seen and len(queue) < self._max_pages * _ADDRESSES_PER_PAGE:
                self._seen.add(url)
                queue.append(url)

    async def _drain(self) -> None:
        """In batches that are taken in order, so that the same site always gives the same pages."""
        found = self._found
        while queue := next(filter(None, self._queues), None):
            if len(found.pages) >= self._max_pages or self._tried >= self._max_pages * _ADDRESSES_PER_PAGE:
                found.stopped = f"it stopped at the limit of {self._max_pages:,} pages"
            elif self._bytes > MAX_BYTES:
                found.stopped = f"it stopped after {MAX_BYTES // 10**6} MB"
            if found.stopped:
                return
            batch = [
                queue.popleft() for _ in range(min(_AT_ONCE, len(queue), self._max_pages - len(found.pages)))
            ]
            for fetched in filter(None, await asyncio.gather(*map(self._try, batch))):
                await self._take(fetched)
            self._tried += len(batch)
            if self._progress:
                share = self._tried / (self._tried + sum(map(len, self._queues)))
                self._progress(str(batch[-1]), max(share, len(found.pages) / self._max_pages))

    async def _try(self, url: URL) -> Fetched | None:
        try:
            return await self._get(url)
        except _Excluded:
            pass
        except Unreadable as error:
            is_gone = isinstance(error, BadStatus) and error.status in (401, 404, 410)
            (self._found.skipped if is_gone else self._found.failed)[str(url)] = str(error)
        return None

    async def _take(self, fetched: Fetched) -> None:
        name, head = str(_tidy(fetched.url)), _Links(fetched.url, fetched.robots)
        self._seen.add(_tidy(fetched.url))
        content: Page | Fetched = fetched
        if fetched.suffix in (".html", ".htm"):
            try:
                await asyncio.to_thread(head.read, fetched.body)
                if self._follow_links and not head.forbids("nofollow"):
                    self._add(head.links)
                styles = [await self._style_sheet(url) for url in head.style_sheets]
                content = await asyncio.to_thread(web_page, fetched.body, "\n".join(styles))
            except Unreadable as error:
                self._found.failed[name] = str(error)
                return
        elif fetched.suffix not in _DOCUMENTS:
            return
        text = hash((content.title, *content.body) if isinstance(content, Page) else content.body)
        if isinstance(content, Page) and not content.body:
            self._found.skipped[name] = "it has no text; scripts are not run"
        elif text not in self._texts and name not in self._found.pages and not head.forbids("noindex"):
            self._texts.add(text)
            self._found.pages[name] = content

    async def _style_sheet(self, url: URL) -> str:
        """A page's style sheets can strike text out or hide it."""

        async def read() -> str:
            with suppress(_Excluded, Unreadable):
                return (await self._get(url)).body.decode(errors="replace")
            return ""

        if url not in self._style_sheets and len(self._style_sheets) < _MOST_STYLE_SHEETS:
            self._style_sheets[url] = asyncio.create_task(read())
        return await self._style_sheets[url] if url in self._style_sheets else ""

    async def _get(self, url: URL) -> Fetched:
        """Follows redirects itself, so that each step is held to the site and to robots.txt."""
        for _ in range(_MOST_REDIRECTS):
            if self._site and _site_of(url) != self._site:
                raise _Excluded("it is on another site")
            rules = await self._rules(url.origin())
            if not rules.can_fetch(str(url), AGENT):
                raise _Excluded("the site's robots.txt forbids reading it")
            if delay := rules.crawl_delay(AGENT):
                async with self._pace:
                    await asyncio.sleep(delay)
            fetched = await fetch(self._session, url, follow_redirects=False)
            self._bytes += len(fetched.body)
            if not fetched.moved_to:
                return fetched
            if (target := _joined(url, fetched.moved_to)) is None:
                raise Unreadable("it redirects to something that is not a web address")
            url = target
        raise Unreadable("it redirects too many times")

    async def _rules(self, origin: URL) -> Protego:
        """As RFC 9309 has it: no file allows everything, and a file that cannot be reached allows nothing."""
        if origin not in self._robots:
            try:
                text = (await fetch(self._session, origin / "robots.txt")).body.decode("utf-8-sig", "replace")
            except BadStatus as error:
                if error.status >= 500 or error.status == 429:
                    raise Unreadable(f"its robots.txt could not be read: {error}") from None
                text = ""
            self._robots[origin] = Protego.parse(text)
        return self._robots[origin]


class _Links(HTMLParser):
    """Where a page leads, and what it asks of robots."""

    def __init__(self, url: URL, robots: str) -> None:
        super().__init__()
        self.links: list[URL] = []
        self.style_sheets: list[URL] = []
        self._base, self._robots = url, robots

    def read(self, markup: bytes) -> None:
        with suppress(AssertionError):  # The parser gives up on some broken declarations.
            self.feed(markup.decode(errors="replace"))

    def forbids(self, directive: str) -> bool:
        return bool({directive, "none"} & set(re.split(r"[\s,]+", self._robots.lower())))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        relation = given.get("rel", "").lower().split()
        if tag == "meta" and given.get("name", "").lower() in ("robots", AGENT.lower()):
            self._robots += f",{given.get('content', '')}"
        elif "href" in given and (url := _joined(self._base, given["href"])):
            if tag == "base":
                self._base = url
            elif tag in ("a", "area") and "nofollow" not in relation:
                self.links.append(url)
            elif tag == "link" and relation == ["stylesheet"] and given.get("media") != "print":
                self.style_sheets.append(url)


def _sitemap(fetched: Fetched) -> tuple[list[URL], list[URL]] | None:
    """The pages and the further sitemaps that it lists, or None if it is no sitemap."""
    body = fetched.body
    try:
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_FETCHED_BYTES)
        if fetched.suffix == ".txt" and body.startswith(b"http"):
            lines = body.decode(errors="replace").split()
            return [url for line in lines if (url := _joined(fetched.url, line))], []
        root = fromstring(body.lstrip())
    except (ParseError, ValueError, LookupError, zlib.error):
        return None
    listed = [url for each in root.iterfind("*/{*}loc") if (url := _joined(fetched.url, each.text or ""))]
    return {"urlset": (listed, []), "sitemapindex": ([], listed)}.get(root.tag.rpartition("}")[2])


def _joined(base: URL, link: str) -> URL | None:
    try:
        url = base.join(URL(link.strip()))
        return (
            url.with_user(None) if url.scheme in ("http", "https") and url.host and len(link) < 1000 else None
        )
    except ValueError:
        return None


def _tidy(url: URL) -> URL:
    """One spelling for each page."""
    url = url.without_query_params(*filter(_TRACKING.fullmatch, url.query)).with_fragment(None)
    return url.with_path("/", keep_query=True) if url.raw_path == "/" else url


def _site_of(url: URL) -> tuple[str, int | None]:
    return (url.host or "").removeprefix("www."), None if url.is_default_port() else url.port
