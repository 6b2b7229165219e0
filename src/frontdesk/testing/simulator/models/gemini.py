"""Gemini's generateContent API: its routes, errors and answers."""

from collections.abc import Iterator

from aiohttp import web
from pydantic_core import from_json

from frontdesk.testing.script import Fail, Request
from frontdesk.testing.simulator.models.gemini_rules import read, signature
from frontdesk.testing.simulator.models.model import Answer, event, pieces
from frontdesk.testing.simulator.service import Json, Rejected, Routes, Service, parsing

_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}
_FINISH_REASONS = {"blocked": "SAFETY", "cut_off": "MAX_TOKENS", "malformed": "MALFORMED_FUNCTION_CALL"}
_RPC = "type.googleapis.com/google.rpc"


class Gemini(Service):
    prefix = "gemini"

    def routes(self) -> Routes:
        return {"POST /v1(?:beta)?/models/([^:]+):(generate|streamGenerate)Content": self._generate}

    def error_body(self, fail: Fail) -> Json:
        details: list[Json] = []
        if fail.status == 429:
            period = "Minute" if fail.code in (None, "rate_limit_exceeded") else "Day"
            violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel"}
            details.append({"@type": f"{_RPC}.QuotaFailure", "violations": [violation]})
            # Google suggests a wait of seconds even when the day's quota is spent.
            details.append({"@type": f"{_RPC}.RetryInfo", "retryDelay": f"{fail.retry_after or 1}s"})
        elif fail.code:
            details.append({"@type": f"{_RPC}.ErrorInfo", "reason": fail.code, "domain": "googleapis.com"})
        status = _STATUSES.get(fail.status, "UNKNOWN")
        return {"error": {"code": fail.status, "message": fail.message, "status": status, "details": details}}

    def admit(self, http: web.BaseRequest, model: str) -> None:
        if http.headers.get("x-goog-api-key", http.query.get("key")) != self.sim.model.api_key:
            raise Rejected(400, "API key not valid. Please pass a valid API key.", "API_KEY_INVALID")
        if model in self.sim.model.retired:
            raise Rejected(404, f"models/{model} is not found, or is not supported for this method.")

    async def _generate(self, http: web.BaseRequest, model: str, method: str) -> web.StreamResponse:
        self.admit(http, model)
        with parsing():
            request = read(from_json(await http.read()), model, stream=method == "streamGenerate")
        return await self.sim.model.respond(self, http, request, _whole, _stream)


def _whole(request: Request, answer: Answer) -> Json:
    return _last(request, answer, [{"text": answer.text}] if answer.text else [])


def _stream(request: Request, answer: Answer) -> Iterator[bytes]:
    texts = [{"text": piece} for piece in pieces(answer.text)]
    held = 0 if answer.end == "break" or not texts else 1
    for text in texts[: len(texts) - held]:
        yield event(_envelope(request, answer, {"content": {"role": "model", "parts": [text]}}))
    if answer.end != "break":
        yield event(_last(request, answer, texts[-1:]))


def _last(request: Request, answer: Answer, texts: list[Json]) -> Json:
    calls: list[Json] = [
        {"functionCall": {"id": f"{answer.id}{index}", "name": name, "args": from_json(arguments)}}
        for index, (name, arguments) in enumerate(answer.calls)
        if answer.end != "malformed"
    ]
    if calls:
        calls[0]["thoughtSignature"] = signature(calls[0]["functionCall"]["name"])
    content = {"role": "model", "parts": texts + calls} if texts or calls else {"role": "model"}
    return _envelope(
        request, answer, {"content": content, "finishReason": _FINISH_REASONS.get(answer.end, "STOP")}
    )


def _envelope(request: Request, answer: Answer, candidate: Json) -> Json:
    return {
        "candidates": [candidate | {"index": 0}],
        "modelVersion": request.model,
        "responseId": answer.id,
        "usageMetadata": {
            "promptTokenCount": answer.input_tokens,
            "candidatesTokenCount": answer.output_tokens,
            "totalTokenCount": answer.input_tokens + answer.output_tokens,
        },
    }
