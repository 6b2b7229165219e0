"""Requests that the providers refuse, sent raw because a good client never makes them."""

import pytest

from frontdesk.testing.script import Call, Script

RESPONSES, CHAT = "/openai/v1/responses", "/openai/v1/chat/completions"
GEMINI = "/gemini/v1beta/models/gemini-3.5-flash-lite:generateContent"
HI, GEMINI_HI = {"role": "user", "content": "Hi"}, {"role": "user", "parts": [{"text": "Hi"}]}
GOOD = {
    RESPONSES: {"model": "gpt-6.1-terra", "input": [HI], "store": False},
    CHAT: {"model": "gpt-6.1-terra", "messages": [HI]},
    GEMINI: {"contents": [GEMINI_HI]},
}
OPEN = {"type": "object", "properties": {"a": {"type": "string", "pattern": "x"}}, "required": ["a"]}
OPTIONAL = OPEN | {"required": [], "additionalProperties": False}
NESTED = OPEN | {"properties": {"a": {"type": "array", "items": OPEN}}, "additionalProperties": False}
CHAT_CALL = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": "{}"}}]}


@pytest.fixture
def post(sim):
    sim.model.script = Script(then=[Call("f"), Call("g")])

    async def post(path, key=sim.model.api_key, **changes):
        headers = {"Authorization": f"Bearer {key}", "x-goog-api-key": key}
        body = GOOD.get(path, GOOD[GEMINI]) | changes
        async with sim.client.post(sim.url + path, json=body, headers=headers) as response:
            return response.status, await response.json()

    return post


async def refused(reply, status, words):
    actual, body = await reply
    assert actual == status
    assert words in body["error"]["message"]


def strict(key, schema):
    return {"name": "f", "strict": True, key: schema}


@pytest.mark.parametrize(
    ("path", "changes", "status", "words"),
    [
        (RESPONSES, {"key": "wrong"}, 401, "API key"),
        (CHAT, {"key": "wrong"}, 401, "API key"),
        (GEMINI, {"key": "wrong"}, 400, "API key"),
        (RESPONSES, {"model": "gpt-5-mini"}, 404, "does not exist"),
        (GEMINI.replace("3.5-flash-lite", "2.5-flash"), {}, 404, "not found"),
        (RESPONSES, {"temperature": 0.2}, 400, "temperature"),
        (CHAT, {"top_p": 0.2}, 400, "top_p"),
        (RESPONSES, {"input": 7}, 400, "Invalid request body"),
        (RESPONSES, {"input": [HI | {"content": [{"type": "input_audio"}]}]}, 400, "input_audio"),
        (RESPONSES, {"tools": [{"type": "function", **strict("parameters", OPEN)}]}, 400, "additionalProp"),
        (RESPONSES, {"text": {"format": {"type": "json_schema", **strict("schema", OPTIONAL)}}}, 400, "'a'"),
        (CHAT, {"response_format": {"json_schema": strict("schema", NESTED)}}, 400, "additionalProperties"),
        (CHAT, {"tools": [{"function": {"name": "two words"}}]}, 400, "Invalid name"),
        (CHAT, {"messages": [HI, CHAT_CALL, HI]}, 400, "No tool output"),
        (CHAT, {"messages": [HI, {"role": "tool", "tool_call_id": "c"}]}, 400, "No tool call"),
        (GEMINI, {"contents": [GEMINI_HI, GEMINI_HI | {"role": "model"}]}, 400, "model turn"),
        (GEMINI, {"contents": [GEMINI_HI | {"role": "assistant"}]}, 400, "valid role"),
        (GEMINI, {"generationConfig": {"responseJsonSchema": {}}}, 400, "mime type"),
        (
            GEMINI,
            {"generationConfig": {"responseMimeType": "application/json", "responseJsonSchema": NESTED}},
            400,
            "pattern",
        ),
        (
            GEMINI.replace("3.5-flash-lite", "3.8-flash"),
            {"generationConfig": {"thinkingConfig": {"thinking_level": "MINIMAL"}}},
            400,
            "MINIMAL",
        ),
    ],
)
async def test_refusals(sim, post, path, changes, status, words):
    await refused(post(path, **changes), status, words)
    assert len(sim.rejections) == 1 and not sim.model.requests


async def test_responses_history_must_be_replayed_whole(post):
    reasoning, *calls = (await post(RESPONSES))[1]["output"]
    outputs = [{"type": "function_call_output", "call_id": call["call_id"], "output": "ok"} for call in calls]
    bare = reasoning | {"encrypted_content": None}
    assert (await post(RESPONSES, input=[HI, reasoning, *calls, *outputs]))[0] == 200
    assert (await post(RESPONSES, input=[HI, bare, *calls, *outputs], store=True))[0] == 200
    await refused(post(RESPONSES, input=[HI, bare, *calls, *outputs]), 404, "not persisted")
    await refused(post(RESPONSES, input=[HI, reasoning | {"encrypted_content": "x"}]), 400, "verified")
    await refused(post(RESPONSES, input=[HI, *calls, *outputs]), 400, "'reasoning' item")
    await refused(post(RESPONSES, input=[HI, reasoning, *calls, outputs[0]]), 400, "No tool output")


async def test_gemini_history_must_be_replayed_whole(post):
    first, second = (await post(GEMINI))[1]["candidates"][0]["content"]["parts"]
    assert "thoughtSignature" not in second

    def replay(signature=first["thoughtSignature"], names="fg", response=None, after=()):
        calls = {"role": "model", "parts": [first | {"thoughtSignature": signature}, second]}
        parts = [{"functionResponse": {"name": name, "response": response or {}}} for name in names]
        return post(GEMINI, contents=[GEMINI_HI, calls, {"role": "user", "parts": parts}, *after])

    assert (await replay())[0] == 200
    assert (await replay("skip_thought_signature_validator"))[0] == 200
    assert (await replay(None, after=[GEMINI_HI | {"role": "model"}, GEMINI_HI]))[0] == 200
    await refused(replay(None), 400, "missing a thought_signature")
    await refused(replay("Y2hhbmdlZA=="), 400, "Corrupted")
    await refused(replay(names="f"), 400, "number of function response parts")
    await refused(replay(response="text"), 400, "Struct")
