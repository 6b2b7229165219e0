"""OpenAI's routes, keys and errors."""

from functools import cached_property

from aiohttp import web
from pydantic_core import from_json

from frontdesk.testing.script import Fail
from frontdesk.testing.simulator.models import chat, responses
from frontdesk.testing.simulator.models.openai_cache import PromptCache
from frontdesk.testing.simulator.service import Json, Rejected, Routes, Service, json_response, parsing

_USUAL_CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}


class OpenAI(Service):
    prefix = "openai"

    @cached_property
    def _cache(self) -> PromptCache:
        return PromptCache()

    def routes(self) -> Routes:
        return {
            "POST /v1/(responses|chat/completions)": self._generate,
            "GET /v1/models/(.+)": self._describe,
        }

    def error_body(self, fail: Fail) -> Json:
        code = fail.code or _USUAL_CODES.get(fail.status)
        kind = "server_error" if fail.status >= 500 else "invalid_request_error"
        if fail.status == 429:
            kind = "requests" if code == "rate_limit_exceeded" else "insufficient_quota"
        return {"error": {"message": fail.message, "type": kind, "param": None, "code": code}}

    def _admit(self, http: web.BaseRequest, model: str) -> None:
        if http.headers.get("Authorization") != f"Bearer {self.sim.model.api_key}":
            raise Rejected(401, "Incorrect API key provided.")
        if model in self.sim.model.retired:
            raise Rejected(404, f"The model `{model}` does not exist or you do not have access to it.")

    async def _describe(self, http: web.BaseRequest, model: str) -> web.Response:
        self._admit(http, model)
        return json_response(
            {"id": model, "object": "model", "created": 0, "owned_by": "system", "shutdown_date": None}
        )

    async def _generate(self, http: web.BaseRequest, path: str) -> web.StreamResponse:
        api = responses if path == "responses" else chat
        with parsing():
            body = from_json(await http.read())
            self._admit(http, body["model"])
            request = api.read(body)
            billed = self._cache.bill(body, self.sim.now())
        return await self.sim.model.respond(self, http, request, api.whole, api.stream, billed)
