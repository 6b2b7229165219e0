"""Calls to providers. Errors never carry a URL, which may hold a token."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import aiohttp
from pydantic_core import to_json
from yarl import URL

from frontdesk.channels.base import SendError
from frontdesk.channels.payloads import parse_json

MAX_FILE_BYTES = 25 * 1024 * 1024
_SEND_TIMEOUT = aiohttp.ClientTimeout(total=15, connect=5)
_DOWNLOAD_TIMEOUT = aiohttp.ClientTimeout(total=60, connect=5)
_MAX_REDIRECTS = 4


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    body: dict[str, Any]
    """Empty unless it was a JSON object."""
    retry_after: float
    headers: Mapping[str, str]

    def unexplained(self) -> SendError:
        """The error to raise when the body does not say what happened."""
        message = f"HTTP {self.status}"
        if self.status in (408, 429, 503):
            return SendError("retry", message, self.retry_after)
        if self.status in (401, 403):
            return SendError("fault", message)
        # A gateway's 5xx, or a 200 that we cannot read, says nothing about the server behind it.
        return SendError("permanent" if 400 <= self.status < 500 else "unknown", message)


@dataclass(frozen=True, slots=True)
class Download:
    content: bytes
    content_type: str


class DownloadError(Exception):
    """`retryable` means that the same download may work later."""

    def __init__(self, message: str, *, retryable: bool = False, status: int | None = None) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.status = status


class Http:
    """One channel's connections, so that a stuck provider exhausts no other's."""

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar()
        )

    async def close(self) -> None:
        if "session" in vars(self):
            await self.session.close()

    async def call(
        self, method: str, url: URL, body: object = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        """One JSON request. Raises `SendError` if no reply came."""
        try:
            async with self.session.request(
                method,
                url,
                data=None if body is None else to_json(body),
                headers={"Content-Type": "application/json", **(headers or {})},
                timeout=_SEND_TIMEOUT,
                allow_redirects=False,
            ) as response:
                content = await response.read()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise SendError("retry", f"Could not connect ({type(error).__name__})") from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SendError("unknown", f"No answer ({type(error).__name__})") from None
        parsed = None
        with suppress(ValueError):
            parsed = parse_json(content.decode())
        wait = response.headers.get("Retry-After", "")
        return Reply(
            response.status,
            parsed if isinstance(parsed, dict) else {},
            float(wait) if wait.isdecimal() else 0,
            response.headers,
        )

    async def download(
        self,
        source: str,
        trusted: Callable[[URL], bool],
        headers: Callable[[URL], Mapping[str, str]] = lambda url: {},
        *,
        renewable: bool = False,
    ) -> Download:
        """Fetch a file. Every hop must be `trusted`: the URL came in a webhook, and could point anywhere.

        An address is `renewable` if each try asks the provider for a new one. A refusal is then retried.
        """
        try:
            url = URL(source, encoded=True)
            for _ in range(_MAX_REDIRECTS + 1):
                if not trusted(url):
                    raise DownloadError("The file is not on the provider's hosts")
                async with self.session.get(
                    url, headers=headers(url), allow_redirects=False, timeout=_DOWNLOAD_TIMEOUT
                ) as response:
                    if response.status not in (301, 302, 303, 307, 308):
                        return await _read_file(response, renewable)
                    url = url.join(URL(response.headers.get("Location", ""), encoded=True))
        except aiohttp.ClientSSLError as error:  # A bad certificate is a `ValueError` too.
            raise DownloadError(type(error).__name__, retryable=True) from None
        except ValueError:
            raise DownloadError("The file's address is not a URL") from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise DownloadError(type(error).__name__, retryable=True) from None
        raise DownloadError("Too many redirects")


async def _read_file(response: aiohttp.ClientResponse, renewable: bool) -> Download:
    if response.status != 200:
        status = response.status
        retryable = renewable or status in (408, 425, 429) or status >= 500
        raise DownloadError(f"HTTP {status}", retryable=retryable, status=status)
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if max(len(content), response.content_length or 0) > MAX_FILE_BYTES:
            raise DownloadError(f"The file is over {MAX_FILE_BYTES >> 20} MB")
    return Download(bytes(content), response.content_type)


def hosted_by(url: URL, base_url: URL, domains: tuple[str, ...]) -> bool:
    """Whether a URL is at the configured API's origin, or over HTTPS under one of the provider's domains."""
    if (url.scheme, url.host, url.port) == (base_url.scheme, base_url.host, base_url.port):
        return True
    return (
        url.scheme == "https"
        and url.port == 443
        and f".{url.host}".endswith(tuple(f".{each}" for each in domains))
    )
