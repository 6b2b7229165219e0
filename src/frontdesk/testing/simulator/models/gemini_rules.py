"""Reading a Gemini request, and what Gemini refuses in one."""

import base64
import hashlib
from functools import cache
from typing import Any

from pydantic.alias_generators import to_snake

from frontdesk.testing.script import Request
from frontdesk.testing.simulator.models.model import add_text, parsed
from frontdesk.testing.simulator.service import Json, Rejected

_SKIP = "skip_thought_signature_validator"
_SKIPS = _SKIP, base64.b64encode(_SKIP.encode()).decode()
_snake = cache(to_snake)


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
