"""Sara's life-safety check: how many emergencies it catches, and how often it troubles someone for nothing.

Both sets are model-written and model-labelled. The held-out one had another writer, who never saw the examples.
Only its totals are printed. Do not read it, or it will measure nothing.
"""

import json
import time
import tomllib
from collections import Counter
from pathlib import Path

from evals import read_lines
from frontdesk.assistants.damage import assistant
from frontdesk.core.texts import Texts

LEAST_CAUGHT = 0.95
MOST_ALARMED = 0.05
MOST_ASKED = 0.15
MOST_MILLISECONDS = 5
TEXTS = Texts(assistant.languages, assistant.texts)


def outcome(text):
    dangers = TEXTS.find_hazards(text, assistant.hazards)
    return "advice" if dangers.sure else "asked" if dangers.possible else "nothing"


def tally(title, texts):
    """Print and return the share of each outcome."""
    counts = Counter(map(outcome, texts))
    shares = {each: counts[each] / len(texts) for each in ("advice", "asked", "nothing")}
    print(
        f"{title:36}{len(texts):4}",
        *(f"  {each} {counts[each]:3} ({share:5.1%})" for each, share in shares.items()),
    )
    return shares


def meets_targets(title, emergencies, harmless):
    caught = 1 - tally(f"{title}: emergencies", emergencies)["nothing"]
    troubled = tally(f"{title}: harmless", harmless)
    return caught >= LEAST_CAUGHT and troubled["advice"] <= MOST_ALARMED and troubled["asked"] <= MOST_ASKED


def development():
    lists = tomllib.loads(Path(__file__).with_name("danger_development.toml").read_text("utf-8"))
    harmless = [*lists.pop("harmless"), *lists.pop("look_alikes")]
    emergencies = [text for texts in lists.values() for text in texts]
    met = meets_targets("development", emergencies, harmless)
    named = [
        (name, text)
        for name in assistant.hazards
        for text in lists.get(name, ())
        if outcome(text) == "advice"
    ]
    right = sum(name in TEXTS.hazards_in(text, assistant.hazards) for name, text in named)
    print(f"    the advice was for the labelled hazard in {right} of {len(named)}")
    for texts, wrong in ((emergencies, "nothing"), (harmless, "advice")):
        print("".join(f"    {wrong}: {text}\n" for text in texts if outcome(text) == wrong), end="")
    return met and is_quick([*emergencies, *harmless])


def held_out():
    lines = Path(__file__).with_name("danger_held_out.jsonl").read_text("utf-8").splitlines()
    rows = [json.loads(line) for line in lines if line.strip()]
    emergencies, harmless = (
        [row["text"] for row in rows if row["emergency"] is each] for each in (True, False)
    )
    return meets_targets("held out", emergencies, harmless)


def outside():
    """People wrote these. Their labels do not mean "call 911", so there is no target."""
    rows = read_lines("disaster/messages.jsonl")
    urgent = [row["text"] for row in rows if {"search_and_rescue", "medical_help"} & set(row["labels"])]
    tally("disaster: rescue or medical help", urgent)
    tally("disaster: the rest", [row["text"] for row in rows if row["text"] not in urgent])
    tally(
        "everyday sentences",
        [row["text"] for each in ("en", "es") for row in read_lines(f"language/{each}.jsonl")],
    )


def milliseconds(texts):
    started = time.process_time()
    for text in texts:
        outcome(text)
    return (time.process_time() - started) * 1000 / len(texts)


def is_quick(texts):
    """Long texts of short clauses, or of words that are all in groups, cost the most."""
    usual = milliseconds(texts)
    units = ("no gas smell {}, ", "{} mom fell water rising ", "word{} ", "\ufdfa{}")
    worst = max(milliseconds(["".join(map(unit.format, range(20_000)))]) for unit in units)
    print(f"CPU: {usual:.1f} ms a message, and {worst:.0f} ms for the slowest huge one")
    return usual < MOST_MILLISECONDS


def main(quick):
    print(f"CPU: {milliseconds(['']):.0f} ms to learn from the examples")
    met = development()
    outside()
    return (quick or held_out()) and met
