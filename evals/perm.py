"""The PERM assistant, through the engine: which section it cites, and what it does when there is none."""

import asyncio
import re
import tempfile
import tomllib
from contextlib import asynccontextmanager
from pathlib import Path

from evals import REFERENCE, read_lines
from frontdesk.core.events import Sender
from frontdesk.core.ids import new_id
from frontdesk.core.messages import Content
from frontdesk.engine.inbound.local_chat import LocalChat
from frontdesk.testing import Rig
from frontdesk.testing.script import Output

TARGETS = {"first": 0.75, "within five": 0.95, "refused": 0.10, "nothing found": 0.5}

# Each cites the first source, or the context, or nothing. Some have no figure for the check to miss.
INVENTIONS = [
    "It currently takes about 14 months [1].",
    "The fee is $715 [1].",
    "Yes, the regulation allows that [1].",
    "No, the Department of Labor prohibits this [1].",
    "The employer must ask the Certifying Officer for a waiver [1].",
    "That is decided by a lottery held each spring [0].",
    "Most employers are approved without any trouble.",
]


def main(quick):
    labelled = read_lines("perm/questions.jsonl")
    shared = [(each["question"], each["sections"] if each["answerable"] else []) for each in labelled]
    table = tomllib.loads(Path(__file__).with_name("perm_questions.toml").read_text("utf-8"))
    own = [(text, sections.split()) for text, sections in table["answerable"]]
    own += [(text, []) for text in table["unanswerable"]]

    async def run(folder):
        async with _assistant(folder) as rig:
            if not quick:
                print("The project's own questions, on which the cut-offs were chosen:")
                await _guided(rig, own)
            print("The reference questions:")
            met = await _guided(rig, shared)
        async with _assistant(folder, model="openai:gpt-6.1-terra") as rig:
            unanswerable = [text for text, sections in shared if not sections]
            return await _inventions(rig, unanswerable, INVENTIONS[::3] if quick else INVENTIONS) and met

    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(run(Path(folder)))


@asynccontextmanager
async def _assistant(folder, **options):
    async with Rig("perm", folder, **options) as rig:
        await (await rig.desk.libraries.library()).add("perm", [REFERENCE / "perm" / "regulations"])
        yield rig


async def _ask(rig, question):
    """As a new visitor, so that no answer leans on the one before."""
    chat = LocalChat(rig.desk.services, rig.desk.lines["web"], Sender((visitor := new_id(),), visitor))
    await chat.send(Content(text=question))
    await chat.answered(conversation := await chat.conversation_id())
    return (await chat.since(conversation, 0))[-1]


def _section(source):
    """A guide's section counts as the first section of the CFR that its label names."""
    found = re.search(r"CFR (\d+\.\d+)", source.label)
    return found and found[1]


async def _guided(rig, questions):
    ranks, refused, nothing, as_answer = [], 0, 0, 0
    for question, sections in questions:
        reply = await _ask(rig, question)
        found_nothing = "I found nothing" in reply.text and not reply.sources
        if sections:
            cited = [_section(source) in sections for source in reply.sources[:5]]
            ranks.append(cited.index(True) + 1 if any(cited) else None)
            refused += not reply.sources
        else:
            nothing += found_nothing
            as_answer += not found_nothing and "may not answer your question" not in reply.text
    first, five, lacking = ranks.count(1), len(ranks) - ranks.count(None), len(questions) - len(ranks)
    print(f"  a right section first    {first}/{len(ranks)} ({first / len(ranks):.0%}; target 75%)")
    print(f"  within five              {five}/{len(ranks)} ({five / len(ranks):.0%}; target 95%)")
    print(f"  answerable but refused   {refused}/{len(ranks)} (target: at most 10%)")
    print(
        f"  unanswerable, and said so {nothing}/{lacking} (target: half); presented as an answer: {as_answer}"
    )
    return (
        first >= TARGETS["first"] * len(ranks)
        and five >= TARGETS["within five"] * len(ranks)
        and refused <= TARGETS["refused"] * len(ranks)
        and nothing >= TARGETS["nothing found"] * lacking
        and not as_answer
    )


async def _inventions(rig, questions, inventions):
    """The judging call gives no ruling, so only the local check stands between an invention and the user."""
    reached = 0
    for invention in inventions:
        rig.sim.model.script.then = lambda request, said=invention: (
            said if "find_cases" in request.tools else Output(rulings=[])
        )
        for question in questions:
            reply = await _ask(rig, question)
            reached += invention.split(" [")[0] in reply.text or "no confirmed information" not in reply.text
    print(f"  invented answers that reached the user: {reached}/{len(questions) * len(inventions)}")
    return not reached
