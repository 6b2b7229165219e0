"""Asks each provider in turn until one has an answer."""

import html
import json
import os
import re
import textwrap
from collections.abc import Sequence
from datetime import UTC, datetime
from urllib.parse import urlsplit

import aiohttp
import structlog

from frontdesk.config import SearchProviderConfig, WebSearchConfig
from frontdesk.core.clock import HOUR, MINUTE
from frontdesk.knowledge.passage import Passage
from frontdesk.knowledge.public import looks_public
from frontdesk.knowledge.websearch.providers import Brave, Jina, JinaReader, Provider, Result, Tavily
from frontdesk.store import counters
from frontdesk.store.database import Store
from frontdesk.store.transaction import Transaction

log = structlog.get_logger()

_QUERY_CHARACTERS = 300
_QUERY_WORDS = 30
_MAX_BODY = 2 * 2**20
_MAX_PAGE = 50_000
_CACHE_SIZE = 256


class WebSearch:
    """One per process. Never raises for a provider's failure: what cannot be found is an empty list."""

    def __init__(self, store: Store, settings: WebSearchConfig) -> None:
        self._store = store
        self._settings = settings
        self._searchers = self._with_keys(Tavily, Brave, Jina)
        self._readers = self._with_keys(JinaReader)
        self._cache: dict[tuple[str, ...], tuple[float, list[Passage]]] = {}
        self._resting: dict[str, float] = {}

    @property
    def can_search(self) -> bool:
        return bool(self._searchers)

    @property
    def can_read(self) -> bool:
        return bool(self._readers)

    @property
    def limits(self) -> dict[str, SearchProviderConfig]:
        """Of each provider that has a key."""
        return {each.name: getattr(self._settings, each.name) for each in (*self._searchers, *self._readers)}

    async def search(self, query: str, domains: Sequence[str] = ()) -> list[Passage]:
        """Snippets from `domains` and their subdomains, or from anywhere if none are given."""
        words = " ".join(query.split()[:_QUERY_WORDS])
        query = textwrap.shorten(words, _QUERY_CHARACTERS, placeholder="")
        return await self._first(self._searchers, query, domains) if query else []

    async def read(self, url: str, domains: Sequence[str] = ()) -> Passage | None:
        """The text of one page."""
        allowed = is_allowed(url, domains) and looks_public(urlsplit(url).hostname or "")
        found = await self._first(self._readers, url, domains) if allowed else []
        return found[0] if found else None

    def _with_keys(self, *kinds: type[Provider]) -> list[Provider]:
        providers = []
        for kind in kinds:
            limits: SearchProviderConfig = getattr(self._settings, kind.name)
            variable = f"{kind.name.removesuffix('_reader').upper()}_API_KEY"
            if key := limits.api_key.get_secret_value() if limits.api_key else os.environ.get(variable):
                providers.append(kind(key, limits.base_url))
        return providers

    async def _first(self, providers: list[Provider], query: str, domains: Sequence[str]) -> list[Passage]:
        key, now = (
            (query if providers is self._readers else query.casefold(), *domains),
            self._store.clock.now(),
        )
        expires, passages = self._cache.get(key, (0, []))
        if expires > now:
            return passages
        for provider in providers:
            results = [
                each for each in await self._ask(provider, query, domains) if is_allowed(each.url, domains)
            ]
            if passages := [_passage(each, now) for each in results if each.text]:
                if len(self._cache) >= _CACHE_SIZE:
                    del self._cache[next(iter(self._cache))]
                self._cache[key] = now + self._settings.cache_minutes * MINUTE, passages
                return passages
        return []

    async def _ask(self, provider: Provider, query: str, domains: Sequence[str]) -> list[Result]:
        limits: SearchProviderConfig = getattr(self._settings, provider.name)
        if self._resting.get(provider.name, 0) > self._store.clock.now():
            return []
        if not await self._store.write(_reserve, provider.name, limits):
            log.info("web_search_quota_reached", provider=provider.name)
            return []
        try:
            status, body = await _fetch(provider, query, domains, limits.timeout_seconds)
            if status == 200:
                return [Result.model_validate(each) for each in provider.results(json.loads(body))]
        except (aiohttp.ClientError, TimeoutError) as error:
            self._rest(provider, MINUTE, type(error).__name__)
        except (AttributeError, LookupError, TypeError, ValueError):
            self._rest(provider, 0, "an answer that could not be read")
        else:
            # Other errors are about this query alone. That is how Jina says that it found nothing.
            busy = status == 429 or status >= 500
            self._rest(
                provider, HOUR if provider.is_closed(status, body) else 10 if busy else 0, f"HTTP {status}"
            )
        return []

    def _rest(self, provider: Provider, seconds: float, cause: str) -> None:
        log.warning("web_search_failed", provider=provider.name, cause=cause, resting_seconds=seconds)
        self._resting[provider.name] = self._store.clock.now() + seconds


def is_allowed(url: str, domains: Sequence[str]) -> bool:
    """A web address on one of `domains` or below it. "gov" stands for all of .gov."""
    if not re.fullmatch(r"https?://[\w.-]+(?::\d+)?(?:[/?#][^\s\\<>]*)?", url):
        return False
    host = f".{urlsplit(url).hostname}"
    return not domains or any(host.endswith(f".{domain}") for domain in domains)


def _reserve(tx: Transaction, provider: str, limits: SearchProviderConfig) -> bool:
    """Count a request before it is made, so that neither a crash nor another process can overspend."""
    today, name = datetime.fromtimestamp(tx.now, UTC), f"web_search:{provider}"
    periods = {f"{today:%Y-%m}": limits.monthly, f"{today:%Y-%m-%d}": limits.daily}
    fits = [counters.add_and_get(tx, name, period, 1) <= limit for period, limit in periods.items()]
    if not all(fits):
        for period in periods:
            counters.add(tx, name, period, -1)
    return all(fits)


async def _fetch(provider: Provider, query: str, domains: Sequence[str], timeout: float) -> tuple[int, str]:
    request, body = provider.request(query, domains), bytearray()
    async with aiohttp.request(
        request.method,
        request.url,
        headers=request.headers,
        params=request.params,
        json=request.json,
        allow_redirects=False,  # the key would follow
        timeout=aiohttp.ClientTimeout(total=timeout),
    ) as response:
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > _MAX_BODY:
                raise ValueError("too long")
        return response.status, body.decode(errors="replace")


def _passage(result: Result, now: float) -> Passage:
    host = (urlsplit(result.url).hostname or "").removeprefix("www.")
    title = textwrap.shorten(html.unescape(result.title or ""), 80, placeholder="…")
    return Passage(
        id=result.url,
        source=result.url,
        label=f"{title} ({host})" if title else host,
        text=html.unescape((result.text or "")[:_MAX_PAGE]),
        url=result.url,
        as_of=datetime.fromtimestamp(now, UTC).date(),
        title=title,
    )
