"""OpenAI's Responses API."""

from collections.abc import Iterator

from frontdesk.testing.script import Request
from frontdesk.testing.simulator.models.model import Answer, add_text, event, pieces
from frontdesk.testing.simulator.models.openai_rules import OpenCalls, check_sampling, read_schema, reasons
from frontdesk.testing.simulator.service import Json, Rejected

_REASONING_TOKENS = 16
_INCOMPLETE = {"blocked": "content_filter", "cut_off": "max_output_tokens"}


def read(body: Json) -> Request:
    check_sampling(body, (body.get("reasoning") or {}).get("effort"))
    functions = [tool for tool in body.get("tools") or () if tool["type"] == "function"]
    output = (body.get("text") or {}).get("format") or {}
    request = Request(
        api="responses",
        model=body["model"],
        stream=bool(body.get("stream")),
        body=body,
        instructions=body.get("instructions") or "",
        tool_schemas={tool["name"]: read_schema(tool, "parameters") for tool in functions},
        tool_required=body.get("tool_choice") not in (None, "auto", "none"),
        output_schema=read_schema(output, "schema") if output.get("type") == "json_schema" else None,
    )
    items = [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]
    if not items:
        raise Rejected(400, "Missing required parameter: 'input'.", "missing_required_parameter")
    calls, reasoning = OpenCalls(request), set()
    for item in items:
        match item.get("type", "message"):
            case "message":
                add_text(request, item["role"], _read_content(request, item["content"]))
            case "reasoning":
                _check_reasoning(item, stored=body.get("store") is not False)
                reasoning.add(item["id"])
            case "function_call":
                _check_call(item["call_id"], reasoning)
                calls.open(item["call_id"], item["name"])
            case "function_call_output":
                calls.answer(item["call_id"], _read_content(request, item["output"]))
            case other:
                raise Rejected(400, f"Invalid value: '{other}' is not a type of input item.", "invalid_value")
    calls.check_answered()
    return request


def _read_content(request: Request, content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    for part in content:
        if part["type"] not in ("input_text", "input_image", "input_file", "output_text", "refusal"):
            raise Rejected(400, f"Invalid value: '{part['type']}' is not a type of content.", "invalid_value")
        if part.get("file_data", "").startswith("data:audio/"):
            raise Rejected(400, "Invalid file data: audio is not a supported MIME type.", "invalid_value")
        request.images += part["type"] == "input_image"
    return "\n".join(part["text"] for part in content if "text" in part)


def _encrypted(reasoning_id: str) -> str:
    return f"gAAAAA{reasoning_id[::-1]}"


def _check_reasoning(item: Json, stored: bool) -> None:
    content = item.get("encrypted_content")
    if not content and not stored:
        message = (
            f"Item with id '{item['id']}' not found. Items are not persisted when `store` is set to false."
        )
        raise Rejected(404, message, "item_not_found")
    if content and content != _encrypted(item["id"]):
        message = f"The encrypted content for item {item['id']} could not be verified."
        raise Rejected(400, message, "invalid_encrypted_content")


def _check_call(call_id: str, reasoning: set[str]) -> None:
    # A call's id names the reasoning item that came with it, so nothing has to be remembered.
    needed = call_id.removeprefix("call_").rpartition("_")[0]
    if needed.startswith("rs_") and needed not in reasoning:
        message = (
            f"Item '{call_id}' of type 'function_call' was provided without its required 'reasoning' item."
        )
        raise Rejected(400, message)


def whole(request: Request, answer: Answer) -> Json:
    reason = _INCOMPLETE.get(answer.end)
    status = "incomplete" if reason else "completed"
    output: list[Json] = []
    origin, thinking = answer.id, 0
    if reasons(request.model):
        origin, thinking = f"rs_{answer.id}", _REASONING_TOKENS
        output.append(
            {"type": "reasoning", "id": origin, "summary": [], "encrypted_content": _encrypted(origin)}
        )
    if answer.text:
        message = {"type": "message", "id": f"msg_{answer.id}", "role": "assistant", "status": status}
        content = [{"type": "output_text", "text": answer.text, "annotations": [], "logprobs": []}]
        output.append(
            message | {"phase": "commentary" if answer.calls else "final_answer", "content": content}
        )
    for index, (name, arguments) in enumerate(answer.calls):
        ids = {"id": f"fc_{answer.id}_{index}", "call_id": f"call_{origin}_{index}"}
        output.append(
            {"type": "function_call", **ids, "name": name, "arguments": arguments, "status": status}
        )
    return {
        "id": f"resp_{answer.id}",
        "object": "response",
        "created_at": answer.created,
        "model": request.model,
        "status": status,
        "error": None,
        "incomplete_details": {"reason": reason} if reason else None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": request.body.get("tool_choice", "auto"),
        "tools": [],
        "usage": {
            "input_tokens": answer.input_tokens,
            "input_tokens_details": {
                "cached_tokens": answer.cache_read_tokens,
                "cache_write_tokens": answer.cache_write_tokens,
            },
            "output_tokens": answer.output_tokens + thinking,
            "output_tokens_details": {"reasoning_tokens": thinking},
            "total_tokens": answer.input_tokens + answer.output_tokens + thinking,
        },
    }


def stream(request: Request, answer: Answer) -> Iterator[bytes]:
    for number, (kind, data) in enumerate(_events(whole(request, answer))):
        if answer.end == "break" and kind in ("output_text.done", "completed"):
            return
        yield event({"type": f"response.{kind}", "sequence_number": number, **data}, f"response.{kind}")


def _events(response: Json) -> Iterator[tuple[str, Json]]:
    begun: Json = response | {
        "status": "in_progress",
        "output": [],
        "usage": None,
        "incomplete_details": None,
    }
    yield "created", {"response": begun}
    yield "in_progress", {"response": begun}
    for index, item in enumerate(response["output"]):
        place = {"item_id": item["id"], "output_index": index}
        blank = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
        yield "output_item.added", {"output_index": index, "item": item | blank}
        if item["type"] == "message":
            part, place = item["content"][0], place | {"content_index": 0}
            yield "content_part.added", place | {"part": part | {"text": ""}}
            for piece in pieces(part["text"]):
                yield "output_text.delta", place | {"delta": piece, "logprobs": []}
            yield "output_text.done", place | {"text": part["text"], "logprobs": []}
            yield "content_part.done", place | {"part": part}
        elif item["type"] == "function_call":
            for piece in pieces(item["arguments"]):
                yield "function_call_arguments.delta", place | {"delta": piece}
            yield (
                "function_call_arguments.done",
                place | {"name": item["name"], "arguments": item["arguments"]},
            )
        yield "output_item.done", {"output_index": index, "item": item}
    yield response["status"], {"response": response}
