"""How the providers' SDKs reach the network."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2

from frontdesk.llm.turnstile import Turnstile

_TIMEOUT = httpx2.Timeout(None, connect=5)
"""The endpoint limits the whole call."""


class Transport(httpx2.AsyncClient):
    """Hands each request straight to aiohttp. The layers that it skips would cost more than aiohttp does."""

    def __init__(self, cleanup: AsyncExitStack) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), timeout=_TIMEOUT)
        self._turnstile = Turnstile()
        self._proxy_for = cache(_proxy_for)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=httpx2.create_ssl_context()),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Accept-Encoding": "gzip"},
            auto_decompress=False,
        )
        cleanup.push_async_callback(self._session.close)

    def build_request(
        self,
        method: str,
        url: httpx2.URL | str,
        *,
        content: Any = None,
        headers: Any = None,
        timeout: Any = None,
        **_: Any,
    ) -> httpx2.Request:
        limits = httpx2.Timeout(timeout) if timeout else _TIMEOUT
        body = httpx2.ByteStream(content or b"")
        return httpx2.Request(
            method, url, headers=headers, stream=body, extensions={"timeout": limits.as_dict()}
        )

    async def send(self, request: httpx2.Request, *, stream: bool = False, **_: Any) -> httpx2.Response:
        url, limits = str(request.url), request.extensions["timeout"]
        try:
            reply = await self._session.request(
                request.method,
                url,
                data=request.read(),
                headers=request.headers.multi_items(),
                proxy=self._proxy_for(url),
                timeout=aiohttp.ClientTimeout(sock_connect=limits["connect"], sock_read=limits["read"]),
            )
            body: dict[str, Any] = {"stream": _Stream(reply)} if stream else {"content": await reply.read()}
        except aiohttp.ClientError as error:
            raise _broken(error) from error
        await self._turnstile.pass_through()
        return httpx2.Response(reply.status, headers=reply.raw_headers, request=request, **body)


class _Stream(httpx2.AsyncByteStream):
    def __init__(self, reply: aiohttp.ClientResponse) -> None:
        self._reply = reply

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._reply.content.iter_any():
                yield chunk
        except aiohttp.ClientError as error:
            raise _broken(error) from error

    async def aclose(self) -> None:
        self._reply.release()


def _broken(error: aiohttp.ClientError) -> httpx2.TransportError:
    kind = httpx2.TimeoutException if isinstance(error, TimeoutError) else httpx2.NetworkError
    return kind(type(error).__name__)


def _proxy_for(address: str) -> str | None:
    """From the usual variables. aiohttp's own reading of them takes two threads for every request."""
    url, proxies = httpx2.URL(address), getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
