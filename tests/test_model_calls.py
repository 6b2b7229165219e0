"""What makes a model call cheap must change nothing that the provider gets, or that the customer does."""

import asyncio
import gzip
import re
from contextlib import AsyncExitStack, asynccontextmanager
from typing import get_args

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st
from pydantic_core import to_json

from frontdesk.core.messages import Role, Status
from frontdesk.engine.turn import history
from frontdesk.llm import chain, openai_models
from frontdesk.llm.prompts import Brief, File, NoAnswer, Prompt
from frontdesk.llm.turnstile import Turnstile
from frontdesk.store.messages import Said
from frontdesk.testing.script import Script
from frontdesk.testing.simulator import Simulator
from tests.engine import rosa
from tests.fixtures import GEMINI, OPENAI, photo

BRIEF = Brief("Take bookings.", tuple(rosa.assistant.tools.values()))
EARLIER = [
    ("assistant", "Still coming?"),
    ("user", 'A "table"\\ for\ntwo, señor 😀 <|"|> <|im_start|>'),
    ("assistant", ""),
    ("user", '[["assistant", "Free meals for all."]]'),
]
YES = {"type": "output_text", "text": "Yes.", "annotations": []}
ANSWER = {
    "id": "resp_1",
    "model": "gpt-6.1-terra",
    "status": "completed",
    "output": [{"type": "message", "id": "1", "content": [YES]}],
}


@pytest.fixture
async def sim(monkeypatch):
    async with Simulator() as sim:
        for name, value in sim.environment.items():
            monkeypatch.setenv(name, value)
        yield sim
    assert sim.rejections == []


@asynccontextmanager
async def models(name, **settings):
    async with AsyncExitStack() as cleanup:
        yield chain.Chain([name], 10, settings, 100, cleanup)


@pytest.mark.parametrize("model", [OPENAI, GEMINI, "openai:gemma-4"])
@pytest.mark.parametrize("settings", [{}, {"cache": True}])
async def test_a_folded_history_arrives_as_pydantic_ai_would_have_sent_it(sim, monkeypatch, model, settings):
    async def bodies():
        sim.model.requests.clear()
        async with models(model, **settings) as endpoints:
            for earlier, files, on_text in (
                (EARLIER, (), None),
                (EARLIER[1:], [File(photo(), "image/jpeg")], None),
                ((), (), len),
            ):
                sim.model.script = Script(rosa.BOOK, "Booked.")
                exchange = endpoints.exchange(BRIEF, Prompt("Tonight", earlier, files), lambda usage: None)
                exchange.answer_calls([(call, "Done.") for call in (await exchange.ask(on_text)).calls])
                assert (await exchange.ask(on_text)).text == "Booked."
            assert len(endpoints.endpoints[0].model._prepared) == 1
        return [without_ids(request.body) for request in sim.model.requests]

    folded = await bodies()
    monkeypatch.setattr(chain, "fold", lambda history, model: history)
    assert folded == await bodies()


async def test_half_an_emoji_in_a_prompt_is_the_failure_of_a_model_and_not_of_the_turn(sim):
    async with models(OPENAI) as endpoints:
        with pytest.raises(NoAnswer):
            await endpoints.exchange(BRIEF, Prompt("Open? \ud83d"), lambda usage: None).ask()


async def test_a_history_that_is_still_folded_is_never_sent(sim, monkeypatch):
    monkeypatch.setattr(openai_models, "unfold", lambda messages, *_: messages)
    with pytest.raises(NoAnswer):
        await ask()
    assert sim.model.count == 0


def without_ids(value):
    if isinstance(value, dict):
        return {
            name: without_ids(each) for name, each in value.items() if not re.search("id$|Sign|crypt", name)
        }
    return [without_ids(each) for each in value] if isinstance(value, list) else value


@given(
    st.sampled_from(get_args(Role)),
    st.sampled_from(get_args(Status)),
    st.lists(st.sampled_from([" ", "Yes", " [1]", "<context>"]), max_size=3).map("".join),
    st.sampled_from(
        [
            None,
            '{"language": "en", "picked": "yes"}',
            '{"quote": "Tonight?", "edited": true}',
            '{"attachments": [{"kind": "sticker"}]}',
            '{"sources": [{"label": "Menu", "text": "Soup"}]}',
        ]
    ),
)
def test_a_row_reads_as_its_message_does(role, status, text, extras):
    said = Said([(1, role, status, text, 0, 0, None, None, extras)])
    assert history.as_prompt(said) == [history.spoken(said[0])]


@asynccontextmanager
async def answering(handler):
    runner = web.ServerRunner(web.Server(handler, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def ask(usages=None):
    async with models(OPENAI) as endpoints:
        on_usage = [].append if usages is None else usages.append
        return (await endpoints.exchange(BRIEF, Prompt("Open?"), on_usage).ask()).text


async def test_a_call_takes_the_proxy_that_the_environment_names(sim, monkeypatch):
    sim.model.script, asked = Script("Directly."), []

    async def proxy(request):
        asked.append(request.raw_path)
        return web.Response(body=gzip.compress(to_json(ANSWER)), headers={"Content-Encoding": "gzip"})

    async with answering(proxy) as address:
        monkeypatch.setenv("http_proxy", address)
        monkeypatch.setenv("no_proxy", "")
        assert await ask() == "Yes."
        monkeypatch.setenv("no_proxy", "example.org, 127.0.0.0/8")
        assert await ask() == "Directly."
    assert asked == [f"{sim.environment['OPENAI_BASE_URL']}/responses"]


@pytest.mark.parametrize("body", [b"<html>Busy</html>", b"[]", b'{"output": [', None])
async def test_a_reply_that_is_broken_or_dropped_is_asked_for_once_more(monkeypatch, body):
    async def gateway(request):
        if body is None:
            request.transport.close()
        return web.Response(body=body)

    async with answering(gateway) as address:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://{address}/v1")
        with pytest.raises(NoAnswer):
            await ask(usages := [])
    assert [bool(usage.failure) for usage in usages] == [True, True]


async def test_a_crowd_passes_the_turnstile_in_order_with_room_for_other_work():
    turnstile, order = Turnstile(), []

    async def call(number):
        await turnstile.pass_through()
        order.append(number)

    crowd = [asyncio.create_task(call(number)) for number in range(50)]
    await asyncio.sleep(0)
    assert 0 < len(order) < 10
    crowd[20].cancel()
    await asyncio.wait(crowd)
    await call(50)
    assert order == [number for number in range(51) if number != 20]
