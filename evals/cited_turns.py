"""Whole turns against the simulator: what a careless judge can let through, and search providers that fail."""

import asyncio
import os
import tempfile
from contextlib import asynccontextmanager
from itertools import count
from unittest import mock

from structlog.testing import capture_logs

from evals.citations import regulation_sentences
from frontdesk import Assistant, Knowledge, Lookup, Source
from frontdesk.config import Config
from frontdesk.core.events import Sender
from frontdesk.core.messages import Content
from frontdesk.engine.desk import Desk
from frontdesk.engine.inbound.local_chat import LocalChat
from frontdesk.testing.script import Fail, Hang, Output, Script
from frontdesk.testing.simulator import Simulator
from frontdesk.testing.simulator.search import Brave, Jina, Tavily, WebPage

_people = count()


@asynccontextmanager
async def chatting(sim, hint):
    """Gives a function that sends a message as a new person, and returns the reply."""
    assistant = Assistant(
        instructions="Answer.", knowledge=Knowledge("none", must_cite=True, web_domains=["gov"])
    )
    assistant.look_ahead(hint)
    providers = {
        kind.prefix: sim.service(kind).config | {"timeout_seconds": 0.3} for kind in (Tavily, Brave, Jina)
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, sim.environment),
        capture_logs(),
    ):
        config = Config(
            data_dir=folder,
            database_url=None,
            assistants={"it": {"use": assistant, "model": "openai:gpt-6.1-terra"}},
            channels={"web": {"type": "web", "assistant": "it"}},
            web_search=providers,
        )
        async with Desk(config) as desk:

            async def ask(text):
                chat = LocalChat(desk.services, desk.lines["web"], Sender((f"eval:{next(_people)}",), "eval"))
                await chat.send(Content(text=text))
                await chat.answered(id := await chat.conversation_id())
                return (await chat.since(id, 0))[-1]

            yield ask


async def inventions(sim, quick):
    """The judge approves every sentence as it stands, so only the checks in code can stop one."""
    given = []

    async def hint(turn):
        return Lookup(given)

    cases = {
        "faithful, with its source": ("faithful", 1, True),
        "faithful, with an invented source": ("faithful", 7, False),
        "with a figure that its source lacks": ("absent", 1, False),
    }
    met = True
    async with chatting(sim, hint) as ask:
        for name, (kind, cited, should_pass) in cases.items():
            sentences = [(claim, text) for _, each, claim, text in regulation_sentences() if each == kind]
            sentences, sent = sentences[:: 8 if quick else 1], 0
            for claim, text in sentences:
                given[:] = [Source(*text.split("\n", 1))]
                approval = Output(rulings=[{"sentence": 1, "verdict": "supported", "sources": [cited]}])
                sim.model.script = Script(f"{claim} [{cited}]", then=approval)
                sent += claim in (await ask("What is the rule?")).text
            print(f"{name:38}{sent:3} of {len(sentences)} sent")
            met &= sent == should_pass * len(sentences)
    return met


async def fall_through(sim):
    async def hint(turn):
        return Lookup([Source("what it already had", "It takes 9 weeks.")])

    def cite_the_last(request):
        sources = request.messages[-2][1].count('{"id":')
        return f"It takes 9 weeks [{sources}]."

    services = [sim.service(kind) for kind in (Tavily, Brave, Jina)]
    failures = {
        "spent quota": [Fail(432), Fail(429, "QUOTA_LIMITED"), Fail(402)],
        "429": [Fail(429), Fail(429, "RATE_LIMITED"), Fail(429)],
        "timeout": [Hang()] * 3,
        "empty": [None] * 3,
    }
    sim.model.script, met = Script(then=cite_the_last), True
    print("\nThe source cited when one, two and three providers fail")
    for name, faults in failures.items():
        cited = []
        for failing in (1, 2, 3):
            for number, (service, fault) in enumerate(zip(services, faults, strict=True)):
                service.pages = [WebPage(f"https://{service.prefix}.gov/", "", "It takes 9 weeks.")]
                if number < failing:
                    service.faults.add(fault) if fault else service.pages.clear()
            async with chatting(sim, hint) as ask:
                cited += [source.label for source in (await ask("What is the current backlog?")).sources]
        print(f"{name:14}{', '.join(cited)}")
        met &= cited == ["brave.gov", "jina.gov", "what it already had"]
    return met


def main(quick):
    async def run():
        async with Simulator() as sim:
            return all([await inventions(sim, quick), await fall_through(sim)])

    return asyncio.run(run())
