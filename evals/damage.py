"""Sara without a model: her replies to real disaster messages."""

import asyncio
import re
import tempfile
from pathlib import Path

from evals import read_lines
from frontdesk.assistants.damage.report import Report
from frontdesk.testing import Rig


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
    return asyncio.run(real_messages(every=10 if quick else 1))
