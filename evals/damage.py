"""Sara without a model: her life-safety check, and her replies to real disaster messages."""

import asyncio
import re
import tempfile
import time
import tomllib
from pathlib import Path

from evals import read_lines
from frontdesk.assistants.damage import assistant
from frontdesk.assistants.damage.report import HAZARDS, Report
from frontdesk.core.texts import Texts
from frontdesk.testing import Rig

# Floors against getting worse, not targets.
LEAST_RECALL = 0.85
MOST_FALSE_ALARMS = 0.10
TEXTS = Texts(assistant.languages, assistant.texts)


def raised(message):
    return list(TEXTS.hazards_in(message, HAZARDS))


def life_safety():
    """Only the tuning half's mistakes are shown, so that the other half stays held out."""
    messages = tomllib.loads(Path(__file__).with_name("damage_messages.toml").read_text("utf-8"))
    met = True
    for title, half in (("tuning", slice(0, None, 2)), ("held out", slice(1, None, 2))):
        dangers = [(hazard, each, raised(each)) for hazard in HAZARDS for each in messages[hazard][half]]
        harmless = messages["harmless"][half]
        missed = [each for hazard, each, found in dangers if hazard not in found]
        alarms = [each for each in harmless if raised(each)]
        print(
            f"{title:9} right hazard {len(dangers) - len(missed)}/{len(dangers)}"
            f"  any hazard {sum(bool(found) for *_, found in dangers)}/{len(dangers)}"
            f"  false alarms {len(alarms)}/{len(harmless)}"
        )
        for each in (*missed, *alarms) if title == "tuning" else ():
            print(f"    {raised(each)} {each}")
        met &= 1 - len(missed) / len(dangers) >= LEAST_RECALL
        met &= len(alarms) / len(harmless) <= MOST_FALSE_ALARMS
    return met


def slowest_check():
    """Texts that start many phrases and finish none, or deny them all, cost the most."""
    units = ("no gas smell ", "water is ", "generator running inside of ", "not hurt ", "a ", "\ufdfa")
    for length in (4096, 65_536, 1_000_000):
        costs = []
        for unit in units:
            started = time.process_time()
            raised((unit * length)[:length])
            costs.append(time.process_time() - started)
        print(f"slowest check of {length:,} characters: {max(costs) * 1000:.0f} ms of CPU")


async def real_messages(every):
    """Each is a newcomer's first message."""
    rows, faults, alarms = read_lines("disaster/messages.jsonl")[::every], [], 0
    with tempfile.TemporaryDirectory() as folder:
        async with Rig("damage", Path(folder)) as rig:
            for row in rows:
                customer, before = rig.customer(str(row["id"])), len(await rig.records(Report))
                reply = await customer.say(row["text"])
                opened = (await rig.records(Report))[before:]
                alarms += "I can't send help" in reply
                leads_on = reply and (customer.received[-1].choices or reply.endswith("?"))
                checks = {
                    "no way to go on": not leads_on,
                    "no pointer to 911": not re.search(r"\b911\b", reply),
                    "an address was invented": any(report.address for report in opened),
                    "an offer opened a report": "offer" in row["labels"] and opened,
                }
                faults += [f"    {row['id']}: {fault}" for fault, found in checks.items() if found]
            reports = len(await rig.records(Report))
    print(
        f"{len(rows)} real messages: {alarms} got safety advice, {reports} opened a report, {len(faults)} faults"
    )
    print(*faults, sep="\n", end="\n" if faults else "")
    return not faults


def main(quick):
    met = life_safety()
    if not quick:
        slowest_check()
    return asyncio.run(real_messages(every=10 if quick else 1)) and met
