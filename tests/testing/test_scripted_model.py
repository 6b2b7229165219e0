"""The script, as the real client libraries see it through each API."""

import asyncio
import json

import pytest
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.exceptions import ModelAPIError, ModelHTTPError
from pydantic_ai.messages import BinaryContent, ModelRequest, ToolReturnPart, UserPromptPart
from pydantic_ai.models import ModelRequestParameters, infer_model
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from frontdesk.testing.script import (
    Blocked,
    Break,
    Call,
    CutOff,
    Empty,
    Fail,
    Hang,
    Malformed,
    Output,
    Say,
    Script,
)
from frontdesk.testing.simulator import Simulator

MODELS = {
    "responses": "openai:gpt-6.1-terra",
    "chat": "openai-chat:local-model",
    "gemini": "google:gemini-3.5-flash-lite",
}
NAME = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
TOOLS = [ToolDefinition(name=name, parameters_json_schema=NAME) for name in ("find", "book")]
SETTINGS = {"openai_store": False, "max_retries": 0}
either_way = pytest.mark.parametrize("stream", [False, True], ids=["whole", "stream"])


@pytest.fixture(params=MODELS)
def api(request):
    return request.param


@pytest.fixture
async def model(sim, api):
    async with infer_model(MODELS[api]) as model:
        yield model


def user(content="Hi"):
    return ModelRequest([UserPromptPart(content)], instructions="Be brief.")


def results(response, *values):
    pairs = zip(response.tool_calls, values, strict=True)
    return ModelRequest([ToolReturnPart(call.tool_name, value, call.tool_call_id) for call, value in pairs])


async def ask(model, messages=None, stream=False, events=None, **parameters):
    messages = messages or [user()]
    options = {
        "model_settings": SETTINGS,
        "model_request_parameters": ModelRequestParameters(function_tools=TOOLS, **parameters),
    }
    if not stream:
        return await model_request(model, messages, **options)
    async with model_request_stream(model, messages, **options) as response:
        async for event in response:
            if events is not None:
                events.append(event)
        return response.get()


@either_way
async def test_a_tool_loop(sim, api, model, stream):
    async def sum_up(request):
        return f"Booked table {request.results['book']['table']} for Zoë."

    sim.model.script = Script([Call("find", name="Zoë"), Call("find", name="Al")], Call("book", name="Zoë"))
    sim.model.script.add(sum_up, Say("Bye"))
    messages = [user(["A table", BinaryContent(b"x" * 90_000, media_type="image/png")])]
    first = await ask(model, messages, stream)
    assert [call.args_as_dict() for call in first.tool_calls] == [{"name": "Zoë"}, {"name": "Al"}]
    messages += [first, results(first, "new", [1, 2])]
    second = await ask(model, messages, stream)
    messages += [second, results(second, {"table": 4})]
    third = await ask(model, messages, stream)
    assert (third.text, third.finish_reason) == ("Booked table 4 for Zoë.", "stop")
    assert 300 < third.usage.input_tokens < 1000 and third.usage.output_tokens > 0
    await ask(model, [*messages, third, user("Thanks")], stream)

    opening, _, looping, closing = sim.model.requests
    assert (opening.api, opening.stream, opening.instructions) == (api, stream, "Be brief.")
    assert (opening.tools, opening.images, opening.audio) == (["find", "book"], 1, 0)
    assert looping.returned == [("find", "new"), ("find", [1, 2]), ("book", {"table": 4})]
    assert closing.messages == [("user", "A table"), ("assistant", third.text), ("user", "Thanks")]
    assert (closing.results, closing.last_user_text) == ({}, "Thanks")


@pytest.mark.parametrize("order", [("responses", "gemini", "chat"), ("gemini", "responses", "gemini")])
async def test_a_loop_can_change_provider(sim, order):
    sim.model.script = Script(then=Call("find", name="Al"))
    messages = [user()]
    for api in order:
        async with infer_model(MODELS[api]) as model:
            response = await ask(model, messages)
        messages += [response, results(response, api)]
    assert sim.model.requests[-1].returned == [("find", api) for api in order[:2]]


@either_way
async def test_output_takes_the_form_that_was_asked_for(sim, model, stream):
    sim.model.script = Script(then=Output(name="Al Ruiz"))
    definition = OutputObjectDefinition(NAME, name="reply", strict=True)
    native = await ask(model, stream=stream, output_mode="native", output_object=definition)
    assert json.loads(native.text) == {"name": "Al Ruiz"}
    assert sim.model.requests[0].output_schema["required"] == ["name"]
    tools = [ToolDefinition(name="reply", parameters_json_schema=NAME, kind="output")]
    called = await ask(model, stream=stream, output_mode="tool", output_tools=tools, allow_text_output=False)
    assert [(c.tool_name, c.args_as_dict()) for c in called.tool_calls] == [("reply", {"name": "Al Ruiz"})]


@either_way
async def test_unusable_answers(sim, api, model, stream):
    sim.model.script = Script(Empty(), Blocked(), CutOff("It is"), Malformed("find"))
    empty, blocked, cut, malformed = [await ask(model, stream=stream) for _ in range(4)]
    assert not empty.text and not empty.tool_calls
    assert not blocked.text and blocked.finish_reason == "content_filter"
    assert (cut.text, cut.finish_reason) == ("It is", "length")
    if api == "gemini":
        assert malformed.provider_details["finish_reason"] == "MALFORMED_FUNCTION_CALL"
    else:
        assert malformed.tool_calls[0].args == '{"unfinished": '


async def test_a_broken_connection(sim, model):
    sim.model.script = Script(then=Break("One two"))
    events = []
    with pytest.raises(ModelAPIError):
        await ask(model, stream=True, events=events)
    assert " two" in repr(events)
    with pytest.raises(ModelAPIError):
        await ask(model)


async def test_failures_have_the_providers_shape(sim, api, model):
    sim.model.script = Script(Fail(429), Fail(429, "insufficient_quota"), Fail(503))
    marks = ["PerMinute", "PerDay", "UNAVAILABLE"]
    if api != "gemini":
        marks = ["rate_limit_exceeded", "insufficient_quota", "server_error"]
    for status, mark in zip([429, 429, 503, 400], [*marks, "no step left"], strict=True):
        with pytest.raises(ModelHTTPError, match=mark) as raised:
            await ask(model)
        assert raised.value.status_code == status
    assert len(sim.model.script.unanswered) == 1


async def test_a_hang_that_is_given_up_leaves_the_next_step(sim, model):
    hanging = asyncio.Event()
    sim.model.script = Script(lambda _: hanging.set() or Hang(), Hang(0.01), "Late")
    asking = asyncio.create_task(ask(model))
    await hanging.wait()
    asking.cancel()
    assert (await ask(model)).text == "Late"


@pytest.mark.parametrize("api", ["chat", "gemini"])
async def test_audio_is_counted(sim, model):
    sim.model.script = Script("Heard")
    await ask(model, [user([BinaryContent(b"RIFF", media_type="audio/wav")])])
    assert sim.model.requests[0].audio == 1


async def test_an_error_in_a_step_fails_the_test_and_recording_can_be_off():
    with pytest.raises(KeyError, match="missing"):
        async with Simulator(record=False) as sim:
            sim.model.script = Script(lambda request: request.results["missing"])
            url, key = sim.environment["OPENAI_BASE_URL"], sim.environment["OPENAI_API_KEY"]
            body = {"model": "any", "input": "Hi"}
            await sim.client.post(f"{url}/responses", json=body, headers={"Authorization": f"Bearer {key}"})
    assert (sim.model.count, sim.model.requests) == (1, [])
