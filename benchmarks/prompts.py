"""Model calls a turn, and how much of each prompt a provider's cache could serve, in scripted conversations."""

import json
import re
from itertools import pairwise
from os.path import commonprefix
from statistics import fmean

from structlog.testing import capture_logs

from benchmarks import workload
from benchmarks.load import think
from benchmarks.measures import print_table, scratch_folder, spread
from frontdesk.testing import Rig
from frontdesk.testing.script import Call, Output, Script

SHOP = [(text, think, think) for text in [workload.PLAIN, workload.LOOKUP] * 7]
SARAH = [
    ("halo", Output(reply="Halo, Kak! Boleh tahu namanya siapa?")),
    ("Wulan", Output(name="Wulan", reply="Salam kenal, Kak Wulan! Usahanya di bidang apa?")),
    ("jual kue kering", Output(business_type="kue kering", reply="Berapa orang yang membalas chat?")),
    ("dua orang", Output(team_size=2, reply="Apa yang paling merepotkan sekarang?")),
    ("pesanan sering kelewat", Output(pain_points=["pesanan terlewat"], reply="Apa yang ingin dicapai?")),
]
HOUSE = {"name": "Omar Reyes", "address": "77 Heron Lane, Dickinson TX", "residence_type": "house"}


def _context(request):
    return next(text for _, text in reversed(request.messages) if "<context>" in text)


def _updating(**details):
    def call(request):
        report = re.search(r"Report (\w{4}-\w{4})", _context(request))[1]
        return Call("update_damage_report_section", report=report, details=details)

    return call


SARA = [
    ("hello", "Hi, I'm Sara. Shall we start a report?"),
    ("yes please", "What is your name and address, and what kind of home is it?"),
    ("Omar Reyes, a house, 77 Heron Lane in Dickinson", Call("start_damage_report", details=HOUSE), "What happened?"),
    ("a tree came through the garage", _updating(description="A tree fell on the garage"), "Can you live there?"),
    ("we can", _updating(extent="minor"), "Do you have any photos?"),
]  # fmt: skip


def _quoting(request):
    """A faithful answer: the first sentence of the first passage."""
    passage = next(line for line in _context(request).splitlines() if line.startswith('{"id":1,'))
    return json.loads(passage)["text"].partition(". ")[0].removesuffix(".") + " [1]."


PERM = [
    (question, _quoting)
    for question in (
        "What is PERM labor certification?",
        "How long must the job order run?",
        "How long is a prevailing wage determination valid?",
        "How long do we have to answer an audit?",
        "When must the I-140 be filed?",
    )
]
CONVERSATIONS = {
    "The workload": ("benchmarks.shop:english", SHOP),
    "Sarah": ("leads", SARAH),
    "Sara": ("damage", SARA),
    "PERM assistant": ("perm", PERM),
}


async def converse():
    """For each conversation, the requests of each of its turns."""
    return {name: await _converse(*conversation) for name, conversation in CONVERSATIONS.items()}


async def _converse(use, turns):
    with scratch_folder() as folder, capture_logs():
        async with Rig(use, folder, model=f"openai:{workload.MODEL}") as rig:
            made = []
            for text, *steps in turns:
                rig.sim.model.script, rig.sim.model.requests = Script(*steps), []
                await rig.customer().say(text)
                made.append(rig.sim.model.requests)
            if modes := {trace.mode for trace in await rig.traces("200")} - {"model"}:
                raise AssertionError(f"{use} left its script, for {modes}")
            return made


def print_conversations(conversations):
    rows = []
    for name, turns in conversations.items():
        texts = [list(map(_as_cached, requests)) for requests in turns]
        shares = [
            100 * max(_shared(earlier, now[0]) for earlier in before) / len(now[0])
            for before, now in pairwise(texts)
        ]
        tokens = [len(now[0]) / 4 for now in texts]
        rows.append([name, len(turns), f"{fmean(map(len, turns)):.1f}", spread(tokens, 0), spread(shares, 0)])
    if rows:
        print_table(
            ["Conversation", "Turns", "Model calls a turn", "Prompt tokens", "Repeated prefix, %"], rows
        )


def _shared(one, other):
    return len(commonprefix([one, other]))  # noqa: RUF071


def _as_cached(request):
    """In the order that a provider's cache reads it."""
    return json.dumps([request.body.get(key) for key in ("tools", "text", "instructions", "input")])
