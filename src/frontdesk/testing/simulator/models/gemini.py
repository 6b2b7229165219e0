"""Gemini's generateContent API: its routes and answers, and what it refuses in a request."""

import base64
import hashlib
from collections.abc import Iterator
from functools import cache
from typing import Any

from aiohttp import web
from pydantic.alias_generators import to_snake
from pydantic_core import from_json

from frontdesk.testing.script import Fail, Request
from frontdesk.testing.simulator.models.model import Answer, add_text, event, parsed, pieces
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

_SKIP = "skip_thought_signature_validator"
_SKIPS = _SKIP, base64.b64encode(_SKIP.encode()).decode()
_snake = cache(to_snake)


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


def signature(tool: str) -> str:
    # Base64 of hex digits has no "+" or "/", so it survives a client's change to the URL-safe alphabet.
    return base64.b64encode(hashlib.sha256(tool.encode()).hexdigest()[:48].encode()).decode()


def _get(message: Json, name: str, default: Any = None) -> Any:
    """Google takes each field in camel case or in snake case, and its SDK sends a mixture."""
    return message.get(name, message.get(_snake(name), default))


def read(body: Json, model: str, stream: bool) -> Request:
    config = _get(body, "generationConfig", {})
    functions = [each for tool in body.get("tools", ()) for each in _get(tool, "functionDeclarations", ())]
    request = Request(
        api="gemini",
        model=model,
        stream=stream,
        body=body,
        tool_schemas={f["name"]: _get(f, "parametersJsonSchema", f.get("parameters", {})) for f in functions},
        tool_required=_get(_get(body, "toolConfig", {}), "functionCallingConfig", {}).get("mode") == "ANY",
        output_schema=_get(config, "responseJsonSchema", _get(config, "responseSchema")),
    )
    _check_config(request, config)
    for part in _get(body, "systemInstruction", {}).get("parts", ()):
        add_text(request, "system", part["text"])
    contents = body["contents"]
    if contents[-1].get("role") == "model":
        raise Rejected(400, "Requests ending with a model turn are not supported.")
    waiting: list[str] = []
    unsigned = None
    for content in contents:
        role, parts = content.get("role", "user"), content["parts"]
        if role not in ("user", "model"):
            raise Rejected(400, "Please use a valid role: user, model.")
        if not parts:
            raise Rejected(400, "contents.parts must not be empty.")
        results = [result for part in parts if (result := _get(part, "functionResponse"))]
        if sorted(result["name"] for result in results) != sorted(waiting):
            message = "The number of function response parts must equal the number of function call parts."
            raise Rejected(400, message)
        if len(results) < len(parts):
            add_text(request, role, _read_parts(request, parts))
        request.returned += [(result["name"], _read_result(result["response"])) for result in results]
        calls = [part for part in parts if _get(part, "functionCall")]
        waiting = [_get(part, "functionCall")["name"] for part in calls]
        if calls and not _signed(calls[0], waiting[0]):
            unsigned = waiting[0]
        elif role == "user" and not results:
            # Only calls made since the user last wrote need their signatures.
            unsigned = None
    if unsigned:
        raise Rejected(
            400, f"Function call `{unsigned}` is missing a thought_signature in functionCall parts."
        )
    return request


def _signed(part: Json, tool: str) -> bool:
    given = _get(part, "thoughtSignature")
    if given and given not in (signature(tool), *_SKIPS):
        raise Rejected(400, "Corrupted thought signature.")
    return bool(given)


def _read_parts(request: Request, parts: list[Json]) -> str:
    for part in parts:
        if file := _get(part, "inlineData") or _get(part, "fileData"):
            request.images += _get(file, "mimeType", "").startswith("image/")
            request.audio += _get(file, "mimeType", "").startswith("audio/")
    return "\n".join(part["text"] for part in parts if "text" in part and not part.get("thought"))


def _read_result(response: object) -> Any:
    if not isinstance(response, dict):
        raise Rejected(400, "Invalid value at 'function_response.response' (google.protobuf.Struct).")
    # Pydantic AI wraps whatever is not an object.
    return parsed(response["return_value"]) if response.keys() == {"return_value"} else response


def _check_config(request: Request, config: Json) -> None:
    level = _get(_get(config, "thinkingConfig", {}), "thinkingLevel", "")
    if level.lower() == "minimal" and request.model == "gemini-3.8-flash":
        raise Rejected(400, "Thinking level MINIMAL is not supported for this model.")
    if request.output_schema is not None:
        if _get(config, "responseMimeType") != "application/json":
            raise Rejected(400, "A response schema needs the response mime type 'application/json'.")
        _check_keywords(request.output_schema)


def _check_keywords(schema: Json) -> None:
    if unsupported := schema.keys() & {"pattern", "minLength"}:
        raise Rejected(400, f"Unsupported keyword '{min(unsupported)}' in the response schema.")
    children = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for child in (*children, *schema.get("anyOf", ()), schema.get("items")):
        if isinstance(child, dict):
            _check_keywords(child)
