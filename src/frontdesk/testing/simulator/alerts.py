"""A receiver for Apprise's `json://` notifications."""

from typing import NamedTuple

from aiohttp import web

from frontdesk.testing.simulator.service import Routes, Service, parsing


class Alert(NamedTuple):
    title: str
    body: str


class Alerts(Service):
    prefix = "alerts"

    def _set_up(self) -> None:
        self.url = self.url.replace("http://", "json://")
        self.received: list[Alert] = []

    def routes(self) -> Routes:
        return {"POST /": self._receive}

    async def wait_for(self, count: int = 1, timeout: float = 10) -> list[Alert]:
        """Wait until at least `count` alerts have come, and return them all."""
        await self.until(
            lambda: len(self.received) >= count, timeout, lambda: f"wanted {count} alerts: {self.received}"
        )
        return list(self.received)

    async def _receive(self, request: web.BaseRequest) -> web.Response:
        with parsing():
            body = await request.json()
            alert = Alert(body["title"], body["message"])
        return await self.attempt(request, lambda: self.received.append(alert) if self.sim.record else None)
