"""Whether guided mode knows when a small FAQ has the answer. The FAQs and their questions are model-written.

The weights and cut-offs in `knowledge/confidence.py` were chosen on faqs/tuning. Only totals are printed, so
that faqs/held_out stays unseen. `python -m evals.sure_answers tuning` runs one half.
"""

import asyncio
import csv
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

from frontdesk import Assistant
from frontdesk.core.events import Sender
from frontdesk.core.ids import new_id
from frontdesk.core.messages import Content
from frontdesk.engine.inbound.local_chat import LocalChat
from frontdesk.store import unanswered
from frontdesk.testing import Rig

FAQS = Path(__file__).with_name("faqs")
TARGETS = {"right": 0.95, "answered": 0.70, "listed": 0.90}
OWN, OTHER = "in the FAQ's language", "in another language"


def main(quick, halves=("tuning", "held_out")):
    if quick:
        print("Left out of a quick run: it needs four models, and about two minutes.")
        return True
    met = True
    for half in halves:
        totals = defaultdict(Counter)
        for file in sorted((FAQS / half).glob("*.toml")):
            faq, asked = tomllib.loads(file.read_text("utf-8")), defaultdict(list)
            for each in faq["asked"]:
                asked[OWN if each.get("language", faq["language"]) == faq["language"] else OTHER].append(each)
            for kind, questions in asked.items():
                with tempfile.TemporaryDirectory() as folder:
                    totals[kind] += asyncio.run(_play(faq, questions, Path(folder)))
        met &= _report(f"{half}, {OWN}", totals[OWN])
        _report(f"{half}, {OTHER}", totals[OTHER])
    return met


async def _play(faq, questions, folder):
    """The assistant speaks the languages of the FAQ and of these questions, which picks its embedder."""
    with (folder / "faq.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("question", "answer"), *((row["question"], row["answer"]) for row in faq["rows"])]
        )
    languages = dict.fromkeys(
        [faq["language"], *(each.get("language", faq["language"]) for each in questions)]
    )
    counts = Counter()
    async with Rig(
        Assistant(instructions="", knowledge="faq", languages=tuple(languages)), folder / "data"
    ) as rig:
        await (await rig.desk.libraries.library()).add("faq", [folder / "faq.csv"])
        for question in questions:
            chat = LocalChat(
                rig.desk.services, rig.desk.lines["web"], Sender((visitor := new_id(),), visitor)
            )
            await chat.send(Content(text=question["text"]))
            await chat.answered(conversation := await chat.conversation_id())
            reply = (await chat.since(conversation, 0))[-1]
            latest = await rig.desk.store.read(unanswered.latest, "default", 1)
            topics = [row["question"] for row in faq["rows"] if row["id"] in question["rows"]]
            right = bool(reply.sources) and any(reply.sources[0].label == f"faq: {topic}" for topic in topics)
            offered = any(
                topic.startswith(each.label.rstrip("…")) for topic in topics for each in reply.choices
            )
            counts.update(
                sure=int(bool(reply.sources)),
                right=int(right),
                offered=int(offered and not right),
                answerable=int(bool(topics)),
                unanswerable=int(not topics),
                listed=int(not topics and any(each.conversation_id == conversation for each in latest)),
            )
    return counts


def _report(name, counts):
    shares = {
        "right": ("sure answers that are right", counts["right"], counts["sure"]),
        "answered": ("answerable, and given the sure answer", counts["right"], counts["answerable"]),
        "offered": (
            "answerable, and given it or its button",
            counts["right"] + counts["offered"],
            counts["answerable"],
        ),
        "listed": ("unanswerable, and listed for staff", counts["listed"], counts["unanswerable"]),
    }
    print(name)
    for key, (words, part, whole) in shares.items():
        target = f"; target {TARGETS[key]:.0%}" if key in TARGETS else ""
        print(f"  {words:40} {part}/{whole} ({part / max(whole, 1):.0%}{target})")
    return all(shares[key][1] >= target * shares[key][2] for key, target in TARGETS.items())


if __name__ == "__main__":
    sys.exit(not main(False, sys.argv[1:] or ("tuning", "held_out")))
