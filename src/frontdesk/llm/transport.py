"""How the providers' SDKs reach the network."""

from contextlib import AsyncExitStack
from typing import Any
from urllib.request import getproxies

import aiohttp
import httpx2
import openai

from frontdesk.llm.shortcuts import check_unfolded
from frontdesk.llm.turnstile import Turnstile

_TIMEOUT = httpx2.Timeout(None, connect=5)
"""The endpoint limits the whole call."""


class Transport(openai.DefaultAioHttpClient):
    """Hands the usual request straight to aiohttp. The layers that it skips cost more than aiohttp does."""

    def __init__(self, cleanup: AsyncExitStack) -> None:
        ssl = httpx2.create_ssl_context()
        super().__init__(timeout=_TIMEOUT, verify=ssl)
        self._has_proxies = bool(getproxies())
        self._turnstile = Turnstile()
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=ssl),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
        )
        cleanup.push_async_callback(self.aclose)
        cleanup.push_async_callback(self._session.close)

    def build_request(
        self,
        method: str,
        url: httpx2.URL | str,
        *,
        content: Any = None,
        headers: Any = None,
        timeout: Any = None,
        **rest: Any,
    ) -> httpx2.Request:
        limits = httpx2.Timeout(timeout) if timeout else _TIMEOUT
        if any(rest.values()) or not content:
            return super().build_request(
                method, url, content=content, headers=headers, timeout=limits, **rest
            )
        check_unfolded(content)
        body, extensions = httpx2.ByteStream(content), {"timeout": limits.as_dict()}
        request = httpx2.Request(method, url, headers=headers, stream=body, extensions=extensions)
        request.headers["Accept-Encoding"] = "gzip"
        request.read()
        return request

    async def send(self, request: httpx2.Request, *, stream: bool = False, **rest: Any) -> httpx2.Response:
        if stream or self._has_proxies:
            return await super().send(request, stream=stream, **rest)
        limits = request.extensions["timeout"]
        try:
            reply = await self._session.request(
                request.method,
                str(request.url),
                data=request.content,
                headers=request.headers.multi_items(),
                timeout=aiohttp.ClientTimeout(sock_connect=limits["connect"], sock_read=limits["read"]),
            )
            content = await reply.read()
        except aiohttp.ClientError as error:
            kind = httpx2.TimeoutException if isinstance(error, TimeoutError) else httpx2.NetworkError
            raise kind(type(error).__name__) from error
        await self._turnstile.pass_through()
        return httpx2.Response(reply.status, headers=reply.raw_headers, content=content, request=request)
