"""The language of the reply to a first message.

The chooser's rules and word lists were worked on with the odd lines of each file in view. The even lines are held out.
"""

import asyncio
import tempfile
from pathlib import Path
from statistics import mean

from structlog.testing import capture_logs

from evals import read_lines
from frontdesk.config import AssistantConfig, ChannelConfig, Config
from frontdesk.core.events import Sender
from frontdesk.core.messages import Content
from frontdesk.engine.desk import Desk
from frontdesk.engine.inbound.local_chat import LocalChat

TARGET = 0.97
ASSISTANTS = {"leads": ("id", "en"), "damage": ("en", "es")}
NO_SWITCH = [
    ("leads", "id", "halo kak, mau tanya", "fashion online"),
    ("damage", "en", "Hello, I need to report damage", "Maria Lopez"),
    ("damage", "en", "Hello, I need to report damage", "1420 San Jacinto St"),
]


def main(quick):
    with tempfile.TemporaryDirectory() as folder, capture_logs():
        return asyncio.run(_evaluate(Path(folder), quick))


async def _evaluate(folder, quick):
    config = Config(
        data_dir=folder,
        database_url=None,
        assistants={name: AssistantConfig(use=name, model="guided", knowledge="") for name in ASSISTANTS},
        channels={name: ChannelConfig(type="web", assistant=name) for name in ASSISTANTS},
    )
    print("By the chooser alone." if quick else "Through real turns, in guided mode.")
    async with Desk(config) as desk:
        shares = {name: await _first_messages(desk, name, quick) for name in ASSISTANTS}
        for name in ASSISTANTS:
            _switches(desk, name)
        steady = True
        for name, language, *texts in NO_SWITCH:
            replied_in = await _reply_language(desk, name, texts[-1], texts)
            print(f"{texts[-1]!r} in a chat in {language}: answered in {replied_in}")
            steady &= replied_in == language
    return steady and shares["leads"] >= TARGET


async def _first_messages(desk, name, quick):
    results = []
    for language in ASSISTANTS[name]:
        for number, line in enumerate(read_lines(f"language/{language}.jsonl"), 1):
            if quick:
                chosen = desk.deployments[name].languages.choose(line["text"], None)
            else:
                chosen = await _reply_language(desk, name, f"{language}{number}", [line["text"]])
            length = "1-3 words" if len(line["text"].split()) <= 3 else "4+ words"
            results.append(
                ({"all", language, length, "seen" if number % 2 else "held out"}, chosen == language)
            )
    shares = {}
    for group in ("all", "held out", "seen", *ASSISTANTS[name], "1-3 words", "4+ words"):
        shares[group] = mean(correct for groups, correct in results if group in groups)
    print(
        f"{name}, {len(results)} lines: "
        + ", ".join(f"{group} {share:.1%}" for group, share in shares.items())
    )
    return shares["all"]


def _switches(desk, name):
    """How often a sentence moves a chat that was in the other language, and how often one that was not."""
    chooser, languages = desk.deployments[name].languages, ASSISTANTS[name]
    moved, strayed = [], []
    for language, other in (languages, languages[::-1]):
        for text in (line["text"] for line in read_lines(f"language/{language}.jsonl")):
            strayed.append(chooser.choose(text, language) != language)
            moved += [chooser.choose(text, other) == language] if len(text.split()) > 3 else []
    print(
        f"{name}, later messages: {mean(moved):.1%} of sentences switch, {sum(strayed)} lines switch wrongly"
    )


async def _reply_language(desk, name, person, texts):
    chat = LocalChat(desk.services, desk.lines[name], Sender((f"eval:{name}:{person}",), person))
    conversation = await chat.conversation_id()
    for text in texts:
        await chat.send(Content(text=text))
        await chat.answered(conversation)
    last = (await chat.since(conversation, 0))[-1]
    return last.language if last.role == "assistant" else None
