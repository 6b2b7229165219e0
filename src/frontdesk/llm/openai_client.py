"""OpenAI's client, with our one shortcut through the model libraries. See docs/architecture.md."""

from contextlib import AsyncExitStack
from typing import Any
from urllib.request import getproxies

import aiohttp
import httpx2
import openai
from openai.resources.responses import AsyncResponses
from openai.types.responses import Response
from pydantic_core import from_json, to_json

_SDK_OPTIONS = ("timeout", "extra_body", "extra_headers")


def openai_client(key: str, cleanup: AsyncExitStack) -> openai.AsyncOpenAI:
    client = openai.AsyncOpenAI(api_key=key, http_client=openai.DefaultAioHttpClient(), max_retries=0)
    cleanup.push_async_callback(client.close)
    if not getproxies().keys() & {"http", "https", "all"}:
        client.responses = responses = _PostedResponses(client)  # type: ignore[misc]
        cleanup.push_async_callback(responses.close)
    return client


class _PostedResponses(AsyncResponses):
    """Posts the usual request with aiohttp, as pydantic-ai wrote it, and leaves any other to the SDK.

    The SDK would walk every message and tool against its declared type, and pass the request through several
    layers on its way to aiohttp. That changes nothing, and about doubles the CPU of a call.
    """

    def __init__(self, client: openai.AsyncOpenAI) -> None:
        super().__init__(client)
        self._url = str(client.base_url.join("responses"))
        self._ssl = httpx2.create_ssl_context()
        # The X-Stainless headers only describe this machine.
        self._headers = {
            name: value
            for name, value in {**client.auth_headers, **client.default_headers}.items()
            if isinstance(value, str) and not name.startswith("X-Stainless-")
        }
        self._session: aiohttp.ClientSession | None = None
        Response.model_rebuild()  # Otherwise the first answer would hold up the event loop for this.

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def create(self, **fields: Any) -> Any:
        if fields["stream"] or fields["timeout"] or fields["extra_body"]:
            return await super().create(**fields)
        body = {
            name: value
            for name, value in fields.items()
            if name not in _SDK_OPTIONS and not isinstance(value, openai.Omit)
        }
        # The endpoint limits how many requests are open, and how long each takes.
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._ssl),
            headers=self._headers,
            timeout=aiohttp.ClientTimeout(sock_connect=5),
        )
        # Failures are raised as httpx2's, which pydantic-ai sorts as it does the SDK's.
        try:
            reply = await self._session.post(self._url, data=to_json(body), headers=fields["extra_headers"])
            content = await reply.read()
        except aiohttp.ClientError as error:
            raise httpx2.NetworkError(type(error).__name__) from error
        if not reply.ok:
            # aiohttp has decompressed the body already.
            headers = [each for each in reply.raw_headers if each[0].lower() != b"content-encoding"]
            request = httpx2.Request("POST", self._url)
            httpx2.Response(
                reply.status, headers=headers, content=content, request=request
            ).raise_for_status()
        return Response.construct(**from_json(content))
