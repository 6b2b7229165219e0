"""Services that also call us."""

import asyncio
from contextlib import suppress

from aiohttp import ClientError

from frontdesk.testing.simulator.service import Service


class WebhookService(Service):
    webhook_url: str | None = None
    redeliveries = 240
    redelivery_pause = 0.25

    def sign(self, body: bytes) -> dict[str, str]:
        """The headers that prove where a body came from."""
        raise NotImplementedError

    async def deliver(self, body: bytes) -> int:
        """Post a signed body once, and return the HTTP status."""
        if not self.webhook_url:
            raise RuntimeError("Set webhook_url before posting a webhook.")
        async with self.sim.client.post(self.webhook_url, data=body, headers=self.sign(body)) as response:
            return response.status

    def deliver_later(self, body: bytes) -> asyncio.Task[None]:
        """Post a body in the background, again and again while the server is down or does not answer 200."""
        return self.sim.spawn(self._redeliver(body))

    async def _redeliver(self, body: bytes) -> None:
        for _ in range(1 + self.redeliveries):
            with suppress(ClientError, TimeoutError):
                if not self.webhook_url or await self.deliver(body) == 200:
                    return
            await asyncio.sleep(self.redelivery_pause)
