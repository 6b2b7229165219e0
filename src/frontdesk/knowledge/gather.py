"""Finding what to add: files, the files in folders, and pages on the web."""

import asyncio
import mimetypes
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import aiohttp
from yarl import URL

from frontdesk.core.confined import OUT_OF_MEMORY
from frontdesk.knowledge.document import MAX_FETCHED_BYTES, Unreadable, check_size
from frontdesk.knowledge.public import public_connector

AGENT = "Frontdesk"
FETCH_SECONDS = 30.0

_SUFFIXES = {
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": ".pptx",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
}
_SAYS_LITTLE = ("application/octet-stream", "text/plain")


class BadStatus(Unreadable):
    def __init__(self, status: int) -> None:
        super().__init__(f"the server answered with HTTP {status}")
        self.status = status


@dataclass(frozen=True)
class Fetched:
    url: URL
    body: bytes
    suffix: str
    moved_to: str = ""
    """Where a redirect that was not followed leads."""
    robots: str = ""
    """The X-Robots-Tag header."""


@dataclass(frozen=True)
class Found:
    name: str
    """Short, since people see it: "faq.md", "manuals/setup.pdf", or the URL."""
    location: str
    url: URL | None = None
    folder: Path | None = None
    """The folder that was asked for, if it was found in one."""
    private_ok: bool = False

    async def read(self) -> tuple[bytes, str]:
        """The content, and the suffix that tells its format. Raises `Unreadable`."""
        if self.url:
            async with open_session(private_ok=self.private_ok) as session:
                fetched = await fetch(session, self.url)
            return fetched.body, fetched.suffix
        return await asyncio.to_thread(_read, Path(self.location))


def is_url(given: object) -> bool:
    return str(given).lower().startswith(("http://", "https://"))


def locate(path: str | Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (resolving would give a link its target's name)


def gather(paths_or_urls: Iterable[str | Path]) -> list[Found]:
    return list({found.location: found for given in paths_or_urls for found in _expand(given)}.values())


def _expand(given: str | Path) -> Iterator[Found]:
    if is_url(given):
        try:
            url = URL(str(given))
            shown = str(url.with_user(None).with_fragment(None))  # a password must not end up in citations
        except ValueError:
            raise Unreadable(f"{given} is not a valid address.") from None
        yield Found(shown, shown, url)
        return
    path = Path(locate(given))
    files = [file for file in sorted(path.rglob("*")) if _wanted(file, path)] if path.is_dir() else []
    for file in files:
        yield Found(file.relative_to(path.parent).as_posix(), str(file), folder=path)
    if not files:
        yield Found(path.name, str(path))


def _wanted(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith((".", "~$", "__")) for part in file.relative_to(folder).parts)
    return file.is_file() and not hidden


def _read(path: Path) -> tuple[bytes, str]:
    try:
        check_size(path.stat().st_size, path.suffix.lower())
        if not path.is_file():
            raise Unreadable("the folder is empty" if path.is_dir() else "it is not an ordinary file")
        return path.read_bytes(), path.suffix.lower()
    except OSError as error:
        raise Unreadable(str(error.strerror).lower()) from error
    except MemoryError:
        raise Unreadable(OUT_OF_MEMORY) from None


def open_session(*, private_ok: bool) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        timeout=aiohttp.ClientTimeout(FETCH_SECONDS),
        connector=None if private_ok else public_connector(),
        headers={"User-Agent": AGENT},
        trust_env=private_ok,  # A proxy would look the name up for us, and we could not see where it led.
    )


async def fetch(session: aiohttp.ClientSession, url: URL, *, follow_redirects: bool = True) -> Fetched:
    """Raises `Unreadable`."""
    body = bytearray()
    try:
        async with session.get(url, allow_redirects=follow_redirects) as response:
            if not response.ok:
                raise BadStatus(response.status)
            async for piece in response.content.iter_any():
                body += piece
                if max(len(body), response.content_length or 0) > MAX_FETCHED_BYTES:
                    raise Unreadable(f"it is larger than {MAX_FETCHED_BYTES // 10**6} MB; add it as a file")
    except TimeoutError:
        raise Unreadable(f"the server did not finish within {FETCH_SECONDS:g} seconds") from None
    except (aiohttp.ClientError, UnicodeError) as error:
        reason = isinstance(error, OSError) and error.strerror
        raise Unreadable(f"it could not be fetched ({reason or type(error).__name__})") from error
    kind, content = response.content_type, bytes(body)
    by_path = PurePosixPath(response.url.path).suffix.lower() if kind in _SAYS_LITTLE else ""
    suffix = by_path or _SUFFIXES.get(kind) or mimetypes.guess_extension(kind) or ""
    if suffix == ".html" and response.charset:
        from frontdesk.knowledge.html import decode_html

        content = decode_html(content, response.charset).encode(errors="replace")
    moved_to = response.headers.get("Location", "") if response.status >= 300 else ""
    return Fetched(
        response.url, content, suffix, moved_to, ",".join(response.headers.getall("X-Robots-Tag", ()))
    )
