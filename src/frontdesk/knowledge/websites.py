"""Keeping websites in a namespace: each page is a source, and what every page repeats is one more."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager
from datetime import date
from typing import TYPE_CHECKING

from yarl import URL

from frontdesk.core.clock import DAY, HOUR
from frontdesk.knowledge.document import Block, Unreadable
from frontdesk.knowledge.gather import Fetched, open_session
from frontdesk.knowledge.ingest import Added, Ingest, Progress
from frontdesk.knowledge.prepare import Details
from frontdesk.store import websites as stored
from frontdesk.store.database import Store
from frontdesk.store.knowledge import Namespace
from frontdesk.store.websites import Website

if TYPE_CHECKING:
    from frontdesk.knowledge.html import Page

Changing = Callable[[Namespace, Progress | None], AbstractAsyncContextManager[Ingest]]

_RETRY_AFTER = HOUR
"""Also how long a process that was killed in the middle of a crawl keeps the others from it."""
_ON_EVERY_PAGE = 0.8


class Websites:
    def __init__(self, store: Store, changing: Changing) -> None:
        self._store = store
        self._changing = changing

    async def add(self, site: Website, progress: Progress | None = None) -> list[Added]:
        """Read it now, and every day from now on. A new one that cannot be read is not kept."""
        known = await self._store.read(stored.get, site)
        due_at = self._store.clock.now() + _RETRY_AFTER
        site = site._replace(configured_by=known and known.configured_by, due_at=due_at)
        results = await self._read(await self._store.write(stored.put, site), progress)
        if not known and all(each.status in ("failed", "skipped") for each in results):
            await self._store.write(stored.remove, site)
        return results

    async def add_later(self, site: Website) -> None:
        """Leave it to a server's next look for what is due. Raises `Unreadable` if its first page is."""
        from frontdesk.knowledge.crawl import Crawl

        async with open_session(private_ok=site.private_ok) as session:
            await Crawl(session, follow_links=False, max_pages=1).open(URL(site.url))
        await self._store.write(lambda tx: stored.put(tx, (stored.get(tx, site) or site)._replace(due_at=0)))

    async def refresh(self, site: Website) -> list[Added]:
        """For one that is due. Does nothing if another process has begun on it."""
        if not await self._store.write(stored.claim, site, self._store.clock.now() + _RETRY_AFTER):
            return []
        try:
            return await self._read(site, None)
        except asyncio.CancelledError:  # The server is stopping, and the next one need not wait.
            await self._note(site, 0)
            raise

    async def remove(self, scope: Namespace, url: str) -> list[Added]:
        """Empty if the address is not that of a website."""
        sites = await self._store.read(stored.in_namespace, scope)
        if (site := next((each for each in sites if each.url.rstrip("/") == url.rstrip("/")), None)) is None:
            return []
        async with self._changing(scope, None) as ingest:
            site = await self._store.read(stored.get, site) or site
            results = await self._retire(ingest, site, set(site.sources))
            await self._store.write(stored.remove, site)
        return results or [Added(site.url, "removed")]

    async def _read(self, site: Website, progress: Progress | None) -> list[Added]:
        from frontdesk.knowledge.crawl import Crawl  # Only a process that crawls pays for its imports.

        try:
            async with open_session(private_ok=site.private_ok) as session:
                crawl = Crawl(
                    session, follow_links=site.follow_links, max_pages=site.max_pages, progress=progress
                )
                found = await crawl.run(URL(site.url), site.pages)
            if not found.pages:
                reason = next(iter({**found.failed, **found.skipped}.values()), found.stopped)
                raise Unreadable(f"none of its pages could be read ({reason or 'it offers none to robots'})")
        except Unreadable as error:  # What was read before stays in use.
            await self._note(site, _RETRY_AFTER, problem=str(error))
            return [Added(site.url, "failed", note=str(error))]
        sources = dict(_sources(site, found.pages))
        async with self._changing(site.scope, progress) as ingest:
            if (current := await self._store.read(stored.get, site)) is None:
                return []  # It was removed while it was being read.
            # Its pages are noted first, so that a crash leaves none that belongs to no website.
            await self._note(site, _RETRY_AFTER, sources=sorted({*current.sources, *sources}))
            results = [await ingest.put(name, name, *sources[name]) for name in ingest.counting(sources)]
            gone = set(current.sources) - sources.keys() - found.failed.keys() - found.untried
            results += await self._retire(ingest, site, gone)
            results += [Added(name, "failed", note=why) for name, why in found.failed.items()]
            failures = [each for each in results if each.status == "failed"]
            problems = [found.stopped, *(f"{each.source}: {each.note}" for each in failures[:1])]
            more = f" ({len(failures) - 1} more failed)" if failures[1:] else ""
            kept = sorted(({*current.sources, *sources} - gone) & ingest.known.keys())
            problem = "; ".join(filter(None, problems)) + more
            await self._note(site, DAY, sources=kept, problem=problem, read_at=self._store.clock.now())
        results += [
            Added(name, "skipped", note=why) for name, why in found.skipped.items() if name not in gone
        ]
        return [*results, Added(site.url, "skipped", note=found.stopped)] if found.stopped else results

    async def _note(self, site: Website, due_in: float, **values: object) -> None:
        await self._store.write(lambda tx: stored.change(tx, site, due_at=tx.now + due_in, **values))

    async def _retire(self, ingest: Ingest, site: Website, names: set[str]) -> list[Added]:
        """Except the pages that another website in the namespace has too."""
        sites = await self._store.read(stored.in_namespace, site.scope)
        shared = {name for other in sites if other.url != site.url for name in other.sources}
        return [await ingest.retire(name) for name in sorted(names - shared) if name in ingest.known]


def _sources(
    site: Website, found: Mapping[str, "Page | Fetched"]
) -> Iterator[tuple[str, tuple[bytes, str, Details]]]:
    """Pages go in as Markdown, so that one is read again only when its words have changed."""
    as_of = date.fromisoformat(site.details["as_of"]) if site.details.get("as_of") else None

    def details(url: str, title: str = "") -> Details:
        return Details(title=title, url=url, as_of=as_of, metadata=site.details.get("metadata", {}))

    pages = {name: page for name, page in found.items() if not isinstance(page, Fetched)}
    counts = Counter(block for page in pages.values() for block in set(page.body))
    everywhere = {block for block, count in counts.items() if count >= max(3, _ON_EVERY_PAGE * len(pages))}
    shared: dict[tuple[Block, ...], None] = {}
    for name, page in found.items():
        if isinstance(page, Fetched):
            yield name, (page.body, page.suffix, details(name))
            continue
        top, body, bottom = _without_frame(page.body, everywhere)
        shared |= dict.fromkeys(section for part in (top, bottom, page.footer) for section in _sections(part))
        yield name, (_markdown(body), ".md", details(name, page.title))
    if shared:
        home = URL(next(iter(pages))).origin().with_path("/")
        footer = _markdown(_once(list(shared)))
        yield f"{home}{stored.FOOTER}", (footer, ".md", details(str(home), home.host or ""))


def _without_frame(body: list[Block], everywhere: set[Block]) -> tuple[list[Block], list[Block], list[Block]]:
    """Many sites do not mark their header and footer, which are then what nearly every page begins and ends with."""
    own = [at for at, block in enumerate(body) if block not in everywhere]
    if not own:
        return [], body, []
    start, end = own[0], own[-1] + 1
    while start and body[start - 1].level:
        start -= 1
    # A heading of the page's own keeps the text under it, even if other pages say the same.
    while end < len(body) and body[end - 1].level:
        end += 1
    return body[:start], body[start:end], body[end:]


def _sections(blocks: list[Block]) -> Iterator[tuple[Block, ...]]:
    starts = [at for at, block in enumerate(blocks) if block.level or not at]
    return (tuple(blocks[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=False))


def _once(sections: list[tuple[Block, ...]]) -> list[Block]:
    """Footers can differ in a line, such as the page's date, and repeat the rest."""
    under: dict[str, dict[Block, None]] = {"": {}}
    for section in sections:
        under.setdefault(section[0].text if section[0].level else "", {}).update(
            dict.fromkeys(block for block in section if not block.level)
        )
    return [
        block for name, blocks in under.items() if blocks for block in (Block(name, 2), *blocks) if block.text
    ]


def _markdown(blocks: list[Block]) -> bytes:
    written = (f"{'#' * block.level} {block.text}" if block.level else block.text for block in blocks)
    return "\n\n".join(written).replace("\0", "").encode(errors="replace")
