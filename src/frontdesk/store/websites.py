"""The websites that are kept in a namespace, and when each is to be read again."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, delete, insert, select, update
from yarl import URL

from frontdesk.core.errors import FrontdeskError
from frontdesk.store.knowledge import Namespace
from frontdesk.store.schema import knowledge_websites as websites
from frontdesk.store.transaction import Transaction

MAX_PAGES = 500
FOOTER = "#footer"
"""Ends the name of the source that holds what the pages of a website repeat."""


class Website(NamedTuple):
    workspace: str
    namespace: str
    url: str
    follow_links: bool = True
    """False for a sitemap, whose list is the whole site."""
    private_ok: bool = False
    """Whether it may lead to a private address, because the operator typed it."""
    max_pages: int = MAX_PAGES
    configured_by: str | None = None
    """The assistant whose `knowledge_urls` name it."""
    details: Mapping[str, Any] = {}
    """The `as_of` and the `metadata` that its pages are given."""
    sources: Sequence[str] = ()
    problem: str = ""
    """What went wrong when it was last read."""
    read_at: float | None = None
    due_at: float = 0

    @property
    def pages(self) -> list[str]:
        return [name for name in self.sources if not name.endswith(FOOTER)]

    @property
    def scope(self) -> Namespace:
        return Namespace(self.workspace, self.namespace)


def is_sitemap(url: str) -> bool:
    return (
        re.search(r"^https?://[^?#]*/[^?#]*(\.xml(\.gz)?|sitemap[^/?#]*\.txt)([?#]|$)", url, re.I) is not None
    )


def website(scope: Namespace, address: str, *, crawl: bool = False) -> Website:
    """A sitemap's links are followed only with `crawl`."""
    try:
        url = URL(address.strip())
    except ValueError:
        url = URL()
    if (
        url.scheme not in ("http", "https")
        or not url.host
        or len(address) > 1000
        or not address.isprintable()
    ):
        raise FrontdeskError(
            "A website's address begins with https:// or http://, as in https://example.org."
        )
    if url.user or url.password:
        raise FrontdeskError("A website's address cannot hold a user name or password, since it is stored.")
    tidy = str(url.with_path(url.raw_path, encoded=True, keep_query=True))
    return Website(*scope, tidy, follow_links=crawl or not is_sitemap(tidy))


_ALL = select(*(websites.c[name] for name in Website._fields)).order_by(websites.c.url)


def _this(site: Website) -> ColumnElement[bool]:
    return and_(*(websites.c[name] == getattr(site, name) for name in ("workspace", "namespace", "url")))


def get(tx: Transaction, site: Website) -> Website | None:
    row = tx.run(_ALL.where(_this(site))).first()
    return Website(*row) if row else None


def in_namespace(tx: Transaction, scope: Namespace) -> list[Website]:
    within = _ALL.where(websites.c.workspace == scope.workspace, websites.c.namespace == scope.name)
    return [Website(*row) for row in tx.run(within)]


def configured(tx: Transaction) -> list[Website]:
    return [Website(*row) for row in tx.run(_ALL.where(websites.c.configured_by.is_not(None)))]


def due(tx: Transaction) -> list[Website]:
    return [Website(*row) for row in tx.run(_ALL.where(websites.c.due_at <= tx.now))]


def put(tx: Transaction, site: Website) -> Website:
    """Add it, or change how it is read. It keeps the sources that it has."""
    if known := get(tx, site):
        site = site._replace(sources=known.sources, read_at=known.read_at)
        remove(tx, site)
    tx.run(insert(websites), **site._asdict())
    return site


def claim(tx: Transaction, site: Website, until: float) -> bool:
    """False if another process has taken it since it was found due."""
    taken = update(websites).where(_this(site), websites.c.due_at == site.due_at).values(due_at=until)
    return bool(tx.run(taken).rowcount)


def change(tx: Transaction, site: Website, **values: object) -> None:
    tx.run(update(websites).where(_this(site)).values(**values))


def remove(tx: Transaction, site: Website) -> None:
    tx.run(delete(websites).where(_this(site)))
