"""The wire formats of Tavily, Brave and Jina."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import AliasChoices, BaseModel, Field

RESULTS = 5


class Result(BaseModel):
    url: str
    title: str | None = None
    text: str | None = Field(None, validation_alias=AliasChoices("content", "description"))


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    headers: dict[str, str] = field(repr=False)
    params: dict[str, str] | None = None
    json: dict[str, object] | None = None


class Provider:
    name: ClassVar[str]
    default_url: ClassVar[str]

    def __init__(self, key: str, url: str | None) -> None:
        self.key = key
        self.url = (url or self.default_url).rstrip("/")

    def request(self, query: str, domains: Sequence[str]) -> Request:
        raise NotImplementedError

    def results(self, body: Any) -> list[Any]:
        raise NotImplementedError

    def is_closed(self, status: int, body: str) -> bool:
        """Whether an error says that the quota is spent or the key is wrong, so that asking again is no use."""
        return status in (401, 402)

    @property
    def bearer(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}", "Accept": "application/json"}


class Tavily(Provider):
    name = "tavily"
    default_url = "https://api.tavily.com"

    def request(self, query: str, domains: Sequence[str]) -> Request:
        body: dict[str, object] = {
            "query": query,
            "search_depth": "basic",  # "advanced" costs two credits
            "max_results": RESULTS,
            "include_domains": [domain if "." in domain else f"*.{domain}" for domain in domains],
        }
        return Request("POST", f"{self.url}/search", self.bearer, json=body)

    def results(self, body: Any) -> list[Any]:
        return list(body["results"])

    def is_closed(self, status: int, body: str) -> bool:
        return status in (401, 432, 433)


class Brave(Provider):
    name = "brave"
    default_url = "https://api.search.brave.com/res/v1"

    def request(self, query: str, domains: Sequence[str]) -> Request:
        headers = {"X-Subscription-Token": self.key, "Accept": "application/json"}
        params = {"q": _within(query, domains), "count": str(RESULTS), "text_decorations": "false"}
        return Request("GET", f"{self.url}/web/search", headers, params)

    def results(self, body: Any) -> list[Any]:
        return list((body.get("web") or {}).get("results", []))

    def is_closed(self, status: int, body: str) -> bool:
        return status in (401, 402) or "QUOTA_LIMITED" in body or "SUBSCRIPTION_TOKEN_INVALID" in body


class Jina(Provider):
    name = "jina"
    default_url = "https://s.jina.ai"

    def request(self, query: str, domains: Sequence[str]) -> Request:
        # Without this header every result is a whole page, and charged by its length.
        headers = self.bearer | {"X-Respond-With": "no-content"}
        return Request("GET", f"{self.url}/", headers, {"q": _within(query, domains)})

    def results(self, body: Any) -> list[Any]:
        return [{name: value for name, value in item.items() if value} for item in body["data"]]


class JinaReader(Provider):
    """Its query is the address of one page."""

    name = "jina_reader"
    default_url = "https://r.jina.ai"

    def request(self, query: str, domains: Sequence[str]) -> Request:
        return Request("GET", f"{self.url}/{query}", self.bearer | {"X-Retain-Images": "none"})

    def results(self, body: Any) -> list[Any]:
        return [body["data"]]


def _within(query: str, domains: Sequence[str]) -> str:
    """Brave takes 400 characters and 50 words. If the domains do not fit, only the results are filtered."""
    narrowed = f"{query} {' OR '.join(f'site:{domain}' for domain in domains)}".strip()
    return narrowed if len(narrowed) <= 400 and len(narrowed.split()) <= 50 else query
