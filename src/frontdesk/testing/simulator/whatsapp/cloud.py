"""Meta's Cloud API."""

from aiohttp import web

from frontdesk.testing.script import Fail
from frontdesk.testing.simulator.meta import MetaService
from frontdesk.testing.simulator.service import Json, Rejected, Routes, json_response
from frontdesk.testing.simulator.whatsapp.number import Number


class WhatsApp(Number, MetaService):
    prefix = "whatsapp"
    keys = "phone_number_id", "app_secret", "verify_token", "access_token", "base_url"
    expired_addresses = 0
    """How many of the next downloads find that their address has expired."""
    app_id = "400000000000001"

    # The steps of the set-up, for a test to leave out.
    registered = True
    subscribed = True
    has_payment_method = True
    may_manage = True
    """Whether the token has `whatsapp_business_management`."""
    webhook_fields: tuple[str, ...] = ("messages", "user_id_update", "smb_message_echoes")

    def routes(self) -> Routes:
        return {
            r"POST /v\d+\.\d+/([^/]+)/messages": self._post_message,
            r"GET /v\d+\.\d+/(\d+)": self._look_up,
            rf"GET /v\d+\.\d+/{self.account_id}/subscribed_apps": self._subscribed_apps,
            rf"GET /v\d+\.\d+/{self.app_id}/subscriptions": self._webhooks,
            r"GET /attachments/(\d+)": self._download,
        }

    async def _post_message(self, request: web.BaseRequest, phone_number_id: str) -> web.Response:
        self._authorize(request)
        if not self.registered:
            return self.error(Fail(400, 133010, message="Account not registered"))
        return await self._send(request, phone_number_id)

    async def _look_up(self, request: web.BaseRequest, id: str) -> web.Response:
        self._authorize(request)
        if id == self.phone_number_id:
            asked = request.query.get("fields", "").split(",")
            return self._profile(**{name: value for name, value in self._state().items() if name in asked})
        if id not in self.media:
            return self.error(Fail(400, 100, 33, "Unsupported get request."))
        return json_response(
            {"id": id, "url": f"{self.url}/attachments/{id}", "mime_type": self.media[id][1]}
        )

    def _state(self) -> Json:
        ids = {"PHONE_NUMBER": self.phone_number_id, "WABA": self.account_id, "APP": self.app_id}
        entities: dict[str, Json] = {
            type: {"entity_type": type, "id": id, "can_send_message": "AVAILABLE"} for type, id in ids.items()
        }
        if not self.has_payment_method:
            error = {"error_code": 141006, "error_description": "There is an error with the payment method."}
            entities["WABA"] |= {"can_send_message": "BLOCKED", "errors": [error]}
        return {
            "status": "CONNECTED" if self.registered else "PENDING",
            "platform_type": "CLOUD_API" if self.registered else "NOT_APPLICABLE",
            "health_status": {"entities": list(entities.values())},
        }

    async def _subscribed_apps(self, request: web.BaseRequest) -> web.Response:
        self._authorize(request)
        if not self.may_manage:
            return self.error(Fail(403, 200, message="Requires whatsapp_business_management permission"))
        apps = ["400000000000002", *([self.app_id] if self.subscribed else [])]
        return json_response({"data": [{"whatsapp_business_api_data": {"id": id}} for id in apps]})

    async def _webhooks(self, request: web.BaseRequest) -> web.Response:
        if request.headers.get("Authorization") != f"Bearer {self.app_id}|{self.app_secret}":
            return self.error(Fail(400, 190, message="Invalid OAuth access token signature."))
        fields = [{"name": name, "version": "v26.0"} for name in self.webhook_fields]
        webhook = {"object": "whatsapp_business_account", "active": True, "fields": fields}
        return json_response({"data": [webhook]})

    async def _download(self, request: web.BaseRequest, id: str) -> web.Response:
        self._authorize(request)
        if self.expired_addresses:
            self.expired_addresses -= 1
            return web.Response(status=404)
        return web.Response(body=self.media[id][0], headers={"Content-Type": self.media[id][1]})

    def _authorize(self, request: web.BaseRequest) -> None:
        if request.headers.get("Authorization") != f"Bearer {self.access_token}":
            raise Rejected(401, "Invalid OAuth access token - Cannot parse access token", 190)
