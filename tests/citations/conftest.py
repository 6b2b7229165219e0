from contextlib import AsyncExitStack

import pytest

from frontdesk.config import Config
from frontdesk.core.events import Sender
from frontdesk.core.messages import Content
from frontdesk.engine.desk import Desk
from frontdesk.engine.inbound.local_chat import LocalChat
from frontdesk.store import traces, unanswered
from frontdesk.testing.simulator import Simulator
from frontdesk.testing.simulator.embeddings import Embeddings
from frontdesk.testing.simulator.search import Jina, Tavily

FAQ = """# Shop guide

## Returns

You may return a bicycle within 30 days of delivery. Helmets cannot be returned.

## Delivery

Delivery costs $15 and takes 3 days.

## Servicing

A full service includes brakes and gears. The price of a full service is $80.

## Permits

A street permit is issued by the city. The permit fee is $40.
"""


class Customer:
    def __init__(self, desk, sim):
        self.desk, self.model = desk, sim.model
        self.chat = LocalChat(
            desk.services, desk.lines["web"], Sender(("test:1",), "1", name="Maria Okonkwo")
        )

    async def says(self, text, *steps):
        """The reply, once the model has used all of `steps` and asked for no more."""
        self.model.script.add(*steps)
        await self.chat.send(Content(text=text))
        await self.chat.answered(id := await self.chat.conversation_id())
        assert not self.model.script.steps and not self.model.script.unanswered
        return (await self.chat.since(id, 0))[-1]

    @property
    def context(self):
        """What the model was last given to answer from."""
        texts = [text for request in self.model.requests for _, text in request.messages]
        return next(text for text in reversed(texts) if text.startswith("<context>"))

    async def verdicts(self):
        found = await self.desk.store.read(traces.of_conversation, await self.chat.conversation_id())
        return [each["verdict"] for step in found[-1].steps for each in step.get("sentences", ())]

    async def unanswered(self):
        return [each.text for each in await self.desk.store.read(unanswered.latest, "default", 10)]


@pytest.fixture
async def sim(monkeypatch):
    async with Simulator() as sim:
        for name, value in (sim.service(Embeddings).environment | sim.environment).items():
            monkeypatch.setenv(name, value)
        yield sim
        assert sim.rejections == []


@pytest.fixture
async def visit(sim):
    """Opens a desk with one of the assistants, and gives a customer of it."""
    async with AsyncExitStack() as cleanup:

        async def visit(name="shop", *, faq=FAQ, site=(), **settings):
            use = name if name == "damage" else f"tests.citations.assistants:{name}"
            tables = {
                "assistants": {"it": {"use": use, "model": "openai:gpt-6.1-terra", **settings}},
                "channels": {"web": {"type": "web", "assistant": "it"}},
                "knowledge": {"embedder": "cohere:embed-v4.0"},
                "web_search": {"tavily": sim.service(Tavily).config, "jina_reader": sim.service(Jina).config},
            }
            desk = await cleanup.enter_async_context(Desk(Config(**tables | dict(site))))
            if faq:
                await (await desk.libraries.library()).add_document("shop", "faq.md", faq)
            return Customer(desk, sim)

        yield visit
