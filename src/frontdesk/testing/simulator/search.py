"""Tavily, Brave and Jina, serving pages that a test puts in them."""

from collections.abc import Callable
from typing import NamedTuple

from aiohttp import web

from frontdesk.testing.script import Fail
from frontdesk.testing.simulator.service import Json, Rejected, Routes, Service, parsing


class WebPage(NamedTuple):
    url: str
    title: str
    text: str


class SearchService(Service):
    """Answers every query with all of its `pages`, as a provider that ignores a domain filter would."""

    api_key = "simulated-search-key"

    def _set_up(self) -> None:
        self.pages: list[WebPage] = []
        self.queries: list[str] = []
        """Every valid request's query, also those that met a fault."""
        self.config = {"api_key": self.api_key, "base_url": self.url}
        """The provider's table under `[web_search]`."""

    def check_bearer(self, request: web.BaseRequest) -> None:
        if request.headers.get("Authorization") != f"Bearer {self.api_key}":
            raise Rejected(401, "Unauthorized: missing or invalid API key.")

    async def answer(self, request: web.BaseRequest, query: str, body: Callable[[], Json]) -> web.Response:
        if not query.strip():
            raise Rejected(400, "The query is missing.")
        self.queries.append(query)
        return await self.attempt(request, body)


class Tavily(SearchService):
    """A spent quota is `Fail(432)`."""

    prefix = "tavily"

    def routes(self) -> Routes:
        return {"POST /search": self._search}

    def error_body(self, fail: Fail) -> Json:
        return {"detail": {"error": fail.message}}

    async def _search(self, request: web.BaseRequest) -> web.Response:
        self.check_bearer(request)
        with parsing():
            body = await request.json()
            query, count = body["query"], body.get("max_results", 5)
            if len(query) > 400 or count > 20:
                raise Rejected(400, "The query is longer than 400 characters, or max_results is over 20.")
        results = [
            {"title": p.title, "url": p.url, "content": p.text, "score": 0.9} for p in self.pages[:count]
        ]
        return await self.answer(request, query, lambda: {"query": query, "results": results})


class Brave(SearchService):
    """A spent quota is `Fail(429, "QUOTA_LIMITED")`, and a temporary limit `Fail(429, "RATE_LIMITED")`."""

    prefix = "brave"

    def routes(self) -> Routes:
        return {"GET /web/search": self._search}

    def error_body(self, fail: Fail) -> Json:
        return {
            "type": "ErrorResponse",
            "error": {"status": fail.status, "code": fail.code, "detail": fail.message},
        }

    async def _search(self, request: web.BaseRequest) -> web.Response:
        if request.headers.get("X-Subscription-Token") != self.api_key:
            raise Rejected(422, "The subscription token is invalid.", "SUBSCRIPTION_TOKEN_INVALID")
        query = request.query.get("q", "")
        if len(query) > 400 or len(query.split()) > 50:
            raise Rejected(422, "The query is over 400 characters or 50 words.", "VALIDATION")
        wrap = "{}" if request.query.get("text_decorations") == "false" else "<strong>{}</strong>"
        results = [{"title": p.title, "url": p.url, "description": wrap.format(p.text)} for p in self.pages]
        found: Json = {"web": {"results": results}} if results else {}
        return await self.answer(request, query, lambda: {"type": "search", **found})


class Jina(SearchService):
    """Both its search and its page reader. A spent quota is `Fail(402)`."""

    prefix = "jina"

    def routes(self) -> Routes:
        return {"GET /": self._search, "GET /(https?:/.+)": self._read}

    def error_body(self, fail: Fail) -> Json:
        return {"data": None, "code": fail.status, "message": fail.message}

    def check_bearer(self, request: web.BaseRequest) -> None:
        super().check_bearer(request)
        if request.headers.get("Accept") != "application/json":
            raise Rejected(406, "Jina answers in plain text unless JSON is asked for.")

    async def _search(self, request: web.BaseRequest) -> web.Response:
        self.check_bearer(request)
        brief = request.headers.get("X-Respond-With") == "no-content"
        data = [
            {"title": p.title, "url": p.url, "description": p.text, "content": "" if brief else p.text}
            for p in self.pages
        ]
        return await self._found(request, request.query.get("q", ""), data)

    async def _read(self, request: web.BaseRequest, url: str) -> web.Response:
        self.check_bearer(request)
        data = ({"title": p.title, "url": p.url, "content": p.text} for p in self.pages if p.url == url)
        return await self._found(request, url, next(data, None))

    async def _found(self, request: web.BaseRequest, query: str, data: object) -> web.Response:
        response = await self.answer(request, query, lambda: {"code": 200, "data": data})
        return (
            response
            if data or response.status != 200
            else self.error(Fail(422, message="No results available"))
        )
