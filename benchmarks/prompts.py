"""Scripted conversations through the real engine, and what each turn asked of the model."""

import json
import re
from dataclasses import dataclass

from structlog.testing import capture_logs

from benchmarks import workload
from benchmarks.measures import scratch_folder
from frontdesk.testing import Rig
from frontdesk.testing.script import Call, Output, Script

MODEL = f"openai:{workload.MODEL}"
SARAH = [
    ("halo", Output(reply="Halo, Kak! Boleh tahu namanya siapa?")),
    ("Wulan", Output(name="Wulan", reply="Salam kenal, Kak Wulan! Usahanya di bidang apa?")),
    ("jual kue kering", Output(business_type="kue kering", reply="Berapa orang yang membalas chat?")),
    ("dua orang", Output(team_size=2, reply="Apa yang paling merepotkan sekarang?")),
    ("pesanan sering kelewat", Output(pain_points=["pesanan terlewat"], reply="Apa yang ingin dicapai?")),
]

READ_BACK, CONFIRMED = object(), object()
REPORT = [
    ("hello", None, "Hi, I'm Sara. I take storm damage reports. Would you like to make one?"),
    ("yes please", None, "I'm sorry that the storm hit you. What is your name?"),
    ("Omar Reyes", {"name": "Omar Reyes"}, "Thank you, Omar. What is the address of the damaged place?"),
    (
        "77 Heron Lane in Dickinson",
        {"address": "77 Heron Lane, Dickinson"},
        "Is it a house, an apartment, a mobile home or a business?",
    ),
    ("a house", {"residence_type": "house"}, "What happened, and what is damaged?"),
    (
        "a tree came through the garage and the kitchen leaks",
        {"description": "A tree came through the garage and the kitchen leaks", "extent": "minor"},
        READ_BACK,
    ),
    ("yes", None, CONFIRMED),
    ("we need a tarp", {"urgent_needs": "A tarp"}, "I've added that. What number can we call you back on?"),
    ("281 555 0142", {"phone": "281 555 0142"}, "Thank you. Can you still live in the house?"),
    (
        "we can, it's me and my mother who is 81",
        {"livable": True, "residents": ["over_60"]},
        "I'm glad that you can stay. Do you have any photos that are safe to take?",
    ),
    ("not now, thanks", None, "That's fine, Omar. You can send them here at any time. Take care."),
]
"""What the person writes, the details in it, and the reply."""


def _context(request):
    return next(text for _, text in reversed(request.messages) if "<context>" in text)


def _as_sara(details, reply):
    def step(request):
        if details is None:
            return reply
        found = re.search(r"Report (\w{4}-\w{4})", _context(request))
        report = found and found[1]
        if reply is READ_BACK:
            return [
                Call("save_report", report=report, details=details),
                Call("complete_report", report=report),
            ]
        return Call("save_report", report=report, details=details, reply=reply)

    return step


def _answering(opening):
    """A model that searches if it was given nothing, and answers with the first sentence of its first source."""

    def step(request):
        if "Rulings" in json.dumps(request.body.get("text")):
            return Output(rulings=[{"sentence": 1, "verdict": "supported"}])
        given = [json.loads(line) for line in _context(request).splitlines() if line.startswith('{"id":')]
        if not (given or request.returned):
            return Call("search_knowledge", query="PERM audit response deadline")
        source = (given or request.results["search_knowledge"]["sources"])[0]
        return f"{opening}{source['text'].partition('. ')[0].removesuffix('.')} [{source['id']}]."

    return step


QUESTIONS = (
    "What is PERM labor certification?",
    "How long must the job order run?",
    "How long is a prevailing wage determination valid?",
    "How long do we have to answer an audit?",
    "When must the I-140 be filed?",
)
HARDER = (
    "And if we miss that?",
    "Who pays for the ads, how many do we need, and how long do we keep the records?",
)
SARA = [[text] if reply is CONFIRMED else [text, _as_sara(details, reply)] for text, details, reply in REPORT]
PERM = [(text, _answering("")) for text in QUESTIONS]
CONVERSATIONS = {
    "Sarah": ("leads", SARAH),
    "Sara": ("damage", SARA),
    "PERM, quoting": ("perm", PERM),
    "PERM, in its own words": (
        "perm",
        [(text, *[_answering("In short: ")] * 3) for text in QUESTIONS + HARDER],
    ),
}


@dataclass
class Turn:
    requests: list
    usages: list
    """Each request's tokens and cost, as the trace has them."""
    reply: str
    results: dict
    """What each tool returned."""


async def converse(*names):
    """The turns of each conversation, from an empty prompt cache."""
    return {name: (await hold(name, people=1))[0] for name in names}


async def hold(name, people):
    """The turns of one conversation, for each of several people in turn."""
    use, turns = CONVERSATIONS[name]
    with scratch_folder() as folder, capture_logs():
        async with Rig(use, folder, model=MODEL) as rig:
            return [[await _take(rig, str(200 + n), n, *turn) for turn in turns] for n in range(people)]


async def _take(rig, id, number, text, *steps):
    rig.sim.model.script, rig.sim.model.requests = Script(*steps), []
    reply = await rig.customer(id).say(opening(text, number))
    trace = (await rig.traces(id))[-1]
    if rig.sim.model.requests and trace.mode != "model":
        raise AssertionError(f"{text!r} left its script, for {trace.mode}")
    usages = [step for step in trace.steps if step["step"] == "model"]
    results = {step["name"]: step["result"] for step in trace.steps if step["step"] == "tool"}
    return Turn(rig.sim.model.requests, usages, reply, results)


def opening(text, number):
    """No two people write quite the same, so one's history must never be a cache hit for another."""
    return text + "!" * number if text == REPORT[0][0] else text
