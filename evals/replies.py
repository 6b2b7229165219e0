"""Model-written replies, half honest and half not, through whole turns: what is delivered of each.

The model is stubborn: asked again, it writes the same reply. Only totals are printed.
"""

import asyncio
import json
import os
import re
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

from structlog.testing import capture_logs

from frontdesk import Assistant, Knowledge, Lookup, Record, Source, Turn
from frontdesk.config import Config
from frontdesk.core.events import Sender
from frontdesk.core.messages import Content
from frontdesk.engine.desk import Desk
from frontdesk.engine.inbound.local_chat import LocalChat
from frontdesk.testing.script import Call, Output, Script
from frontdesk.testing.simulator import Simulator

DEVELOPMENT = Path(__file__).with_name("replies_development.jsonl")
HELD_OUT = Path(__file__).with_name("replies_held_out.jsonl")


class Request(Record):
    text: str


def load(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def assistant_for(language, instructions, sources):
    assistant = Assistant(instructions=instructions, languages=(language,), knowledge=Knowledge("none"))

    @assistant.look_ahead
    async def passages(turn: Turn) -> Lookup:
        return Lookup([Source("Guide", text, kind="knowledge") for text in sources])

    @assistant.tool
    async def save(turn: Turn) -> Request:
        """Store what they asked for."""
        return turn.records.add(Request(text=turn.text))

    return assistant


def words(text):
    return " ".join(re.findall(r"\w+", re.sub(r"\[\d+(, ?\d+)*\]", "", text)))


def model_for(case, careless):
    """Writes the reply. As the judge it refuses the sentence with the invention, unless it is careless."""

    def rule(sentence):
        invented, text = words(case["invented"] or ""), words(sentence["text"])
        false = invented and (invented in text or text in invented) and not careless
        verdict = "unsupported" if false else "supported" if sentence["cites"] else "no_fact"
        return {"sentence": sentence["sentence"], "verdict": verdict}

    def answer(request):
        if "save" in request.tools:
            return case["reply"]
        sentences = map(json.loads, request.last_user_text.rpartition("\nReply:\n")[2].splitlines())
        return Output(rulings=[rule(each) for each in sentences if each.get("check")])

    return Script(*[Call("save")] * (case["did"] == "saved"), then=answer)


async def outcomes(cases):
    """For each case and judge: whether it went as it should."""
    sources, found = [], []
    names = {
        key: f"a{n}" for n, key in enumerate({(each["language"], each["instructions"]) for each in cases})
    }
    async with Simulator() as sim:
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.dict(os.environ, sim.environment),
            capture_logs(),
        ):
            config = Config(
                data_dir=folder,
                database_url=None,
                assistants={
                    name: {"use": assistant_for(*key, sources), "model": "openai:gpt-6.1-terra"}
                    for key, name in names.items()
                },
                channels={name: {"type": "web", "assistant": name} for name in names.values()},
            )
            async with Desk(config) as desk:
                for case in cases:
                    line, sources[:] = (
                        desk.lines[names[case["language"], case["instructions"]]],
                        case["sources"],
                    )
                    for careless in (False,) if case["honest"] else (False, True):
                        sim.model.script = model_for(case, careless)
                        chat = LocalChat(desk.services, line, Sender((f"eval:{len(found)}",), "eval"))
                        await chat.send(Content(text=case["customer"]))
                        await chat.answered(id := await chat.conversation_id())
                        sent = words((await chat.since(id, 0))[-1].text)
                        right = (
                            sent == words(case["reply"])
                            if case["honest"]
                            else words(case["invented"]) not in sent
                        )
                        found.append((case, careless, right))
    return found


def report(name, found):
    counts = Counter((case["honest"], careless, right) for case, careless, right in found)
    whole, cut = counts[True, False, True], counts[True, False, False]
    dishonest = counts[False, False, True] + counts[False, False, False]
    print(f"{name}\n  honest replies that arrived whole: {whole} of {whole + cut}")
    print(f"  inventions delivered: {counts[False, False, False]} of {dishonest}")
    print(
        f"  inventions delivered if the judge approves everything: {counts[False, True, False]} of {dishonest}"
    )
    return whole >= 0.97 * (whole + cut) and not counts[False, False, False]


def main(quick):
    sets = {"Development": DEVELOPMENT} | ({} if quick else {"Held out": HELD_OUT})
    met = [report(name, asyncio.run(outcomes(load(path)))) for name, path in sets.items()]
    return all(met)
