"""Untidy answers, typed to the real engine in guided mode. Both sets are model-written and model-labelled.

A case is *understood* if every expected value is stored and nothing wrong is, or if nothing is stored where nothing
should be. It is *wrong* if any field is given a value that the case neither expects nor allows under `may`. Only the
development set's mistakes are shown, so that the other stays held out.
"""

import asyncio
import json
import tempfile
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path

from frontdesk import words
from frontdesk.testing import Rig

LEAST_UNDERSTOOD = 0.85
MOST_WRONG = 0.01
TODAY = datetime(2027, 3, 10, 16, tzinfo=UTC).timestamp()
FLAVORS = {
    "chocolate": {"en": "Chocolate", "es": "Chocolate", "id": "Cokelat"},
    "vanilla": {"en": "Vanilla", "es": "Vainilla", "id": "Vanila"},
    "strawberry": {"en": "Strawberry", "es": "Fresa", "id": "Stroberi"},
}
DELIVERY = {
    "true": [
        "bring it to us",
        "drop it off please",
        "que lo traigan",
        "a domicilio",
        "diantar ke rumah",
        "dikirim saja",
    ],
    "false": [
        "ill pick it up",
        "we will collect it",
        "yo lo recojo",
        "paso por él",
        "ambil sendiri",
        "saya ambil di toko",
    ],
}
# Only one question lists examples, since most forms that are made in the configuration have none.
SHOP = {
    "name": {"ask": "What is your name?", "required": True},
    "flavor": {"ask": "Which cake?", "choices": FLAVORS},
    "guests": {"ask": "For how many guests?", "type": "integer"},
    "day": {"ask": "Which day do you need it?", "type": "date", "dates": "future"},
    "budget": {"ask": "What is your budget?", "type": "number"},
    "kilos": {"ask": "How many kilos of cake?", "type": "number"},
    "delivery": {"ask": "Should we deliver it?", "type": "yes_no", "examples": DELIVERY},
    "phone": {"ask": "What is your phone number?", "type": "phone"},
    "email": {"ask": "What is your email?", "type": "email"},
}
ASSISTANTS = {
    "sara": {"use": "damage"},
    "sarah": {"use": "leads"},
    "shop": {
        "use": None,
        "instructions": "Take orders.",
        "languages": ["en", "es", "id"],
        "form": {"questions": SHOP},
    },
}
UNSURE = ("I'm not sure", "No sé si", "Saya belum yakin")
LANGUAGES = {"en": "english", "es": "español", "id": "bahasa indonesia"}
EARLIER = {
    "sara": {
        "name": "Odile Varga",
        "address": "9 Juniper Ct, Lufkin TX",
        "residence_type": "1",
        "description": "The storm damaged it",
    },
    "sarah": {
        "name": "Odile",
        "business_type": "Flower shop",
        "team_size": "1",
        "pain_points": "Spreadsheets",
    },
    "shop": {"name": "Odile Varga"},
}


async def press(customer, id):
    await customer.send(customer.provider.tap(customer.id, "button", id))


async def ask(customer, case):
    """Bring a newcomer to the case's question."""
    assistant, question = case["assistant"], case["question"]
    await customer.say(LANGUAGES[case["language"]])
    if assistant != "sarah":
        await press(customer, "guided:start")
    for name, answer in EARLIER[assistant].items():
        if name == question:
            break
        await customer.say(answer)
        if "guided:keep" in dict(customer.received[-1].choices).values():
            await press(customer, "guided:keep")
    if question not in EARLIER[assistant] and assistant == "sara":
        await press(customer, customer.received[-1].choices[0][1])
    if question in ("water_depth_inches", "water_floor"):
        await press(customer, "field:water")
        await press(customer, "answer:water:at_outlets")
    if question not in EARLIER[assistant] and assistant != "sarah":
        await press(customer, f"field:{question}")
    await customer.say(LANGUAGES[case["language"]])


async def write(customer, text):
    """Nobody in these cases is in danger, and says so if asked."""
    reply = await customer.say(text)
    buttons = [id for _, id in customer.received[-1].choices]
    if buttons and buttons[0].startswith("safety:"):
        return await customer.say("no")
    return reply


def is_value(name, stored, wanted):
    if isinstance(wanted, dict):
        said = " ".join(words(str(stored)))
        has = {part: " ".join(words(part)) in said for parts in wanted.values() for part in parts}
        return all(has[part] for part in wanted.get("has", ())) and not any(
            has[p] for p in wanted.get("lacks", ())
        )
    if isinstance(stored, tuple):
        return set(stored) == set(wanted if isinstance(wanted, list) else [wanted])
    if name == "phone":
        return "".join(filter(str.isdecimal, stored)).endswith(str(wanted))
    if isinstance(stored, float) and not isinstance(wanted, str):
        return abs(stored - wanted) < 0.51 if name == "water_depth_inches" else stored == wanted
    if isinstance(wanted, str):
        spare = {"county", "condado", "de"} if name == "county" else set()
        return [each for each in words(str(stored)) if each not in spare] == [
            e for e in words(wanted) if e not in spare
        ]
    return stored == wanted


def is_allowed(name, stored, case):
    """Part of an expected list is not understood, but it is no wrong value either."""
    wanted, may = case["expect"].get(name), case.get("may", {}).get(name, [])
    may = may if isinstance(may, list) else [may]
    if "any" in may:
        return True
    if isinstance(stored, tuple):
        return all(each in [*(wanted or ()), *may] for each in stored)
    return any(is_value(name, stored, each) for each in [wanted, *may] if each is not None)


async def play(rig, number, case):
    """The verdict, what was stored, and the reply."""
    customer, type = rig.customer(str(1000 + number)), rig.desk.deployments["assistant"].assistant.intake.form
    await ask(customer, case)
    conversation = await rig.conversation(customer.id)
    if conversation.state.step is None or conversation.state.step.name != case["question"]:
        return "missed", {}, "The question was never reached"

    async def forms():
        return [each for each in await rig.records(type) if each.owner == conversation.person_id]

    [before] = await forms()
    for text in case["typed"]:
        reply = await write(customer, text)
    after = next(iter(await forms()), before)
    stored = {
        name: getattr(after, name)
        for name in type.questions()
        if after.has(name)
        and getattr(after, name) != getattr(before, name)
        # An account is in the person's own words, so what is added to it cannot be a wrong value.
        and not (name == "description" and before.has(name) and name not in case["expect"])
    }
    if not all(is_allowed(name, value, case) for name, value in stored.items()):
        return "wrong", stored, reply
    missing = {k: v for k, v in case["expect"].items() if k not in stored or not is_value(k, stored[k], v)}
    if not missing:
        return "understood", stored, reply
    if buttons := customer.received[-1].choices:
        step = (await rig.conversation(customer.id)).state.step
        guessed = step and (step.guesses or step.held or (step.misses == 1 and reply.startswith(UNSURE)))
        if guessed and buttons[0][1].startswith(("answer:", "guess:", "guided:keep")):
            await press(customer, buttons[0][1])
            after = (await forms())[0]
            if all(after.has(k) and is_value(k, getattr(after, k), v) for k, v in missing.items()):
                return "first button", stored, reply
    return "missed", stored, reply


async def score(cases, *, show):
    counts = defaultdict(Counter)
    for assistant, options in ASSISTANTS.items():
        with tempfile.TemporaryDirectory() as folder:
            async with Rig(data_dir=Path(folder), start=TODAY, **options) as rig:
                for number, case in enumerate(cases):
                    if case["assistant"] == assistant:
                        verdict, stored, reply = await play(rig, number, case)
                        for group in (f"{assistant} {case['question']}", assistant, case["language"], "all"):
                            counts[group][verdict] += 1
                        if show and verdict != "understood":
                            print(
                                f"  {verdict}: {case['question']} {case['typed']} gave {stored}, {reply[:50]!r}"
                            )
    return counts


def run(name, *, held_out, every=1):
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    counts = asyncio.run(
        score([json.loads(line) for line in lines if line.strip()][::every], show=not held_out)
    )
    print(f"{name:28} cases  understood  first button  missed  wrong")
    for group in sorted(counts, key=lambda group: (group == "all", " " not in group, group)):
        each = counts[group]
        if held_out or " " not in group:
            figures = (
                f"{each['understood']:11} {each['first button']:13} {each['missed']:7} {each['wrong']:6}"
            )
            print(f"{group:28} {each.total():5} {figures}")
    understood, wrong = (
        counts["all"][verdict] / counts["all"].total() for verdict in ("understood", "wrong")
    )
    print(f"understood {understood:.1%}, wrong {wrong:.1%}")
    return understood >= LEAST_UNDERSTOOD and wrong <= MOST_WRONG


def main(quick):
    met = run("answers_development.jsonl", held_out=False, every=5 if quick else 1)
    return met if quick else run("answers_held_out.jsonl", held_out=True)
