"""Meta's Cloud API."""

from aiohttp import web

from frontdesk.testing.simulator.meta import MetaService
from frontdesk.testing.simulator.service import Rejected, Routes, json_response
from frontdesk.testing.simulator.whatsapp.number import Number


class WhatsApp(Number, MetaService):
    prefix = "whatsapp"
    keys = "phone_number_id", "app_secret", "verify_token", "access_token", "base_url"
    expired_addresses = 0
    """How many of the next downloads find that their address has expired."""

    def routes(self) -> Routes:
        return {
            r"POST /v\d+\.\d+/([^/]+)/messages": self._post_message,
            r"GET /v\d+\.\d+/(\d+)": self._look_up,
            r"GET /attachments/(\d+)": self._download,
        }

    async def _post_message(self, request: web.BaseRequest, phone_number_id: str) -> web.Response:
        self._authorize(request)
        return await self._send(request, phone_number_id)

    async def _look_up(self, request: web.BaseRequest, id: str) -> web.Response:
        self._authorize(request)
        if id == self.phone_number_id:
            return self._profile()
        if id not in self.media:
            return json_response({"error": {"message": "Unsupported get request.", "code": 100}}, 400)
        return json_response(
            {"id": id, "url": f"{self.url}/attachments/{id}", "mime_type": self.media[id][1]}
        )

    async def _download(self, request: web.BaseRequest, id: str) -> web.Response:
        self._authorize(request)
        if self.expired_addresses:
            self.expired_addresses -= 1
            return web.Response(status=404)
        return web.Response(body=self.media[id][0], headers={"Content-Type": self.media[id][1]})

    def _authorize(self, request: web.BaseRequest) -> None:
        if request.headers.get("Authorization") != f"Bearer {self.access_token}":
            raise Rejected(401, "Invalid OAuth access token - Cannot parse access token", 190)
