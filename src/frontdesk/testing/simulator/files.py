"""A provider's media host."""

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING

from aiohttp import web

from frontdesk.testing.simulator.service import Routes, Service

if TYPE_CHECKING:
    from frontdesk.testing.simulator.server import Simulator


@dataclass
class _File:
    status: int
    headers: dict[str, str]
    content: bytes = b""
    delay: float = 0


class Files(Service):
    prefix = "files"

    def __init__(self, sim: "Simulator") -> None:
        super().__init__(sim)
        self.downloads: list[str] = []
        """The path of each request for a file."""
        self._files: dict[str, _File] = {}

    def routes(self) -> Routes:
        return {"GET /(.+)": self._download}

    def host(
        self,
        content: bytes,
        content_type: str = "image/jpeg",
        *,
        delay: float = 0,
        status: int = 200,
        name: str = "",
    ) -> str:
        """The URL of a new file, which answers after `delay` seconds."""
        return self._add(_File(status, {"Content-Type": content_type}, content, delay), name)

    def redirect(self, url: str) -> str:
        """A URL that redirects to another."""
        return self._add(_File(302, {"Location": url}))

    def _add(self, file: _File, ending: str = "") -> str:
        name = f"{len(self._files) + 1}{ending}"
        self._files[name] = file
        return f"{self.url}/{name}"

    async def _download(self, request: web.BaseRequest, name: str) -> web.Response:
        if self.sim.record:
            self.downloads.append(request.path)
        file = self._files.get(name) or _File(404, {})
        await asyncio.sleep(file.delay)
        return web.Response(status=file.status, headers=file.headers, body=file.content)
