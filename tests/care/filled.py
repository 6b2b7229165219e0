"""An installation with something of two people's in every kind of table."""

import asyncio
import os
import subprocess
import sys

from sqlalchemy import select

from frontdesk.store import audit, jobs, records, schema, unanswered
from frontdesk.testing.script import Call, Say, Script
from tests.engine import rosa
from tests.fixtures import OPENAI, photo

ANA, BEN = "15550100001", "15550100002"


async def fill(open_rig, database_url, channel="whatsapp", **options):
    """Everything that Ana says has `zanzibar` in it."""
    rig = await open_rig(rosa.assistant, model=OPENAI, database_url=database_url, channel=channel, **options)
    for number, word in ((ANA, "zanzibar"), (BEN, "marmalade")):
        customer = rig.customer(number)
        book = Call("book", name=word, day="2030-05-01")
        rig.sim.model.script = Script(book, Say(f"Booked, {word}."), then=rosa.echo)
        await customer.say(f"A table for {word}")
        await customer.send(customer.provider.photo(number, photo(), f"{word} is on fire"))
        rig.sim.model.script = Script(then=rosa.echo)
        booking, conversation = (await rig.records(rosa.Booking))[-1], await rig.conversation(number)
        [trace, *_] = await rig.traces(number)
        await rig.desk.store.write(_the_rest, conversation.id, booking.id, trace.id, word)
    return rig


def _the_rest(tx, conversation_id, record_id, turn_id, word):
    records.add_link(tx, record_id, conversation_id, tx.now + 3600)
    unanswered.add(tx, conversation_id, turn_id)
    jobs.add(tx, conversation_id, "reminder", {"title": word, "body": word, "target": 0}, at=tx.now + 10**9)
    audit.add(
        tx, "default", "boss@example.org", "took over", word, f"/console/conversations/{conversation_id}"
    )


def everything(tx):
    return {
        table.name: sorted(map(tuple, tx.run(select(table))), key=repr)
        for table in schema.metadata.sorted_tables
    }


def files_in(data_dir):
    return {file.name: file.read_bytes() for file in data_dir.glob("media/*/*")}


async def command(*arguments, folder, database_url=None, answer="", status=0):
    """Runs `frontdesk` on the data in `folder`/data. Returns all that it printed."""
    where = {"FRONTDESK_DATA_DIR": str(folder / "data"), "FRONTDESK_DATABASE_URL": database_url or ""}
    folder.mkdir(exist_ok=True)
    done = await asyncio.to_thread(
        subprocess.run,
        [sys.executable, "-m", "frontdesk", *map(str, arguments)],
        input=answer,
        capture_output=True,
        text=True,
        cwd=folder,
        env=os.environ | where,
    )
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr
