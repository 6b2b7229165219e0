"""OpenAI's Chat Completions API, which local model servers also speak."""

from collections.abc import Iterator

from frontdesk.testing.script import Request
from frontdesk.testing.simulator.models.model import Answer, add_text, event, pieces
from frontdesk.testing.simulator.models.openai_rules import OpenCalls, check_sampling, read_schema
from frontdesk.testing.simulator.service import Json, Rejected


def read(body: Json) -> Request:
    check_sampling(body, body.get("reasoning_effort"))
    functions = [tool["function"] for tool in body.get("tools") or ()]
    output = (body.get("response_format") or {}).get("json_schema")
    request = Request(
        api="chat",
        model=body["model"],
        stream=bool(body.get("stream")),
        body=body,
        tool_schemas={function["name"]: read_schema(function, "parameters") for function in functions},
        tool_required=body.get("tool_choice") not in (None, "auto", "none"),
        output_schema=read_schema(output, "schema") if output else None,
    )
    if not body["messages"]:
        raise Rejected(400, "Invalid 'messages': empty array.", "empty_array")
    calls = OpenCalls(request)
    for message in body["messages"]:
        text = _read_content(request, message.get("content") or "")
        if message["role"] == "tool":
            calls.answer(message["tool_call_id"], text)
            continue
        calls.check_answered()
        add_text(request, message["role"], text)
        for call in message.get("tool_calls") or ():
            calls.open(call["id"], call["function"]["name"])
    calls.check_answered()
    return request


def _read_content(request: Request, content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    request.images += sum(part["type"] == "image_url" for part in content)
    request.audio += sum(part["type"] == "input_audio" for part in content)
    return "\n".join(part["text"] for part in content if "text" in part)


def whole(request: Request, answer: Answer) -> Json:
    message: Json = {"role": "assistant", "content": answer.text or None, "refusal": None}
    if answer.calls:
        message["tool_calls"] = [
            {
                "id": f"call_{answer.id}{index}",
                "type": "function",
                "function": {"name": name, "arguments": args},
            }
            for index, (name, args) in enumerate(answer.calls)
        ]
    usual = "tool_calls" if answer.calls else "stop"
    reason = {"blocked": "content_filter", "cut_off": "length"}.get(answer.end, usual)
    return {
        "id": f"chatcmpl-{answer.id}",
        "object": "chat.completion",
        "created": answer.created,
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": answer.input_tokens,
            "prompt_tokens_details": {
                "cached_tokens": answer.cache_read_tokens,
                "cache_write_tokens": answer.cache_write_tokens,
            },
            "completion_tokens": answer.output_tokens,
            "total_tokens": answer.input_tokens + answer.output_tokens,
        },
    }


def stream(request: Request, answer: Answer) -> Iterator[bytes]:
    head: Json = whole(request, answer) | {"object": "chat.completion.chunk"}
    (choice,), usage = head.pop("choices"), head.pop("usage")

    def chunk(delta: Json, reason: str | None = None) -> bytes:
        return event(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]})

    yield chunk({"role": "assistant", "content": ""})
    for piece in pieces(answer.text):
        yield chunk({"content": piece})
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        yield chunk(
            {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
        )
        for piece in pieces(call["function"]["arguments"]):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    if answer.end == "break":
        return
    yield chunk({}, choice["finish_reason"])
    if (request.body.get("stream_options") or {}).get("include_usage"):
        yield event(head | {"choices": [], "usage": usage})
    yield b"data: [DONE]\n\n"
