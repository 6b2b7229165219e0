"""Services that also call us."""

import asyncio
import hmac
from contextlib import suppress

from aiohttp import ClientError

from frontdesk.testing.script import Fail
from frontdesk.testing.simulator.service import Json, Service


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


class MetaService(WebhookService):
    """What Meta's products share: credentials, signatures and the Graph API's errors."""

    app_secret = "simulated-app-secret"
    verify_token = "simulated-verify-token"
    access_token = "simulated-access-token"

    @property
    def base_url(self) -> str:
        return f"{self.url}/v26.0"

    def sign(self, body: bytes) -> dict[str, str]:
        digest = hmac.new(self.app_secret.encode(), body, "sha256").hexdigest()
        return {"Content-Type": "application/json", "X-Hub-Signature-256": f"sha256={digest}"}

    def error_body(self, fail: Fail) -> Json:
        return graph_error(fail)


def graph_error(fail: Fail) -> Json:
    code = fail.code or (2 if fail.status >= 500 else 4 if fail.status == 429 else 100)
    error = {"message": f"(#{code}) {fail.message}", "type": "OAuthException", "code": code}
    if fail.subcode:
        error["error_subcode"] = fail.subcode
    return {"error": error | {"fbtrace_id": "Asimulated"}}
