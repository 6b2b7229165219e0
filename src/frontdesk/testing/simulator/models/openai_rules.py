"""What both of OpenAI's APIs refuse."""

import re
from typing import Any

from frontdesk.testing.script import Request
from frontdesk.testing.simulator.models.model import parsed
from frontdesk.testing.simulator.service import Json, Rejected


def reasons(model: str) -> bool:
    return re.match(r"gpt-[5-9]|o\d", model) is not None


def check_sampling(body: Json, effort: str | None) -> None:
    for name in ("temperature", "top_p"):
        if body.get(name) is not None and reasons(body["model"]) and effort != "none":
            message = f"Unsupported parameter: '{name}' is not supported with this model."
            raise Rejected(400, message, "unsupported_parameter")


def read_schema(declaration: Json, key: str) -> Json:
    """The schema of a tool (key "parameters") or of an output format (key "schema")."""
    name, schema = declaration["name"], declaration.get(key) or {}
    if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name):
        raise Rejected(400, f"Invalid name '{name}': does not match '^[a-zA-Z0-9_-]+$'.", "invalid_value")
    if declaration.get("strict") and (problem := _not_strict(schema)):
        code = "invalid_json_schema" if key == "schema" else "invalid_function_parameters"
        raise Rejected(400, f"Invalid schema for '{name}': {problem}", code)
    return schema


def _not_strict(schema: Json) -> str | None:
    properties = schema.get("properties", {})
    if properties or schema.get("type") == "object":
        if schema.get("additionalProperties") is not False:
            return "'additionalProperties' is required to be supplied and to be false."
        if missing := properties.keys() - schema.get("required", ()):
            return f"'required' must include every key in properties. Missing '{min(missing)}'."
    children = [*properties.values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    for child in (*children, schema.get("items")):
        if isinstance(child, dict) and (problem := _not_strict(child)):
            return problem
    return None


class OpenCalls:
    """Pairs the calls in a history with their outputs."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._names: dict[str, str] = {}

    def open(self, call_id: str, name: str) -> None:
        self._names[call_id] = name

    def answer(self, call_id: str, output: Any) -> None:
        if call_id not in self._names:
            raise Rejected(400, f"No tool call found for function call output with call_id {call_id}.")
        self._request.returned.append((self._names.pop(call_id), parsed(output)))

    def check_answered(self) -> None:
        if self._names:
            raise Rejected(400, f"No tool output found for function call {next(iter(self._names))}.")
