"""How `schema-0009.zip` was made. It runs only on the code of that schema, and the file is never to be made again:

mkdir /tmp/old && git archive ef33417 | tar -x -C /tmp/old
cp -r tests/upgrade /tmp/old/tests
cd /tmp/old && PYTHONPATH=$PWD/src:$PWD python -m tests.upgrade.make_backup schema-0009.zip
"""

import asyncio
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web

from frontdesk.testing import Rig
from frontdesk.testing.process import write_config
from frontdesk.testing.script import Call, Say, Script
from frontdesk.testing.simulator import Drop, Fail
from frontdesk.testing.simulator.whatsapp import WhatsApp
from tests.care.filled import command
from tests.damage.steps import fill_in
from tests.engine.rosa import on_booking
from tests.fixtures import photo
from tests.leads.common import HOT, talk
from tests.upgrade.installation import BEGAN, DENISE, NADIA, PASSWORD, PHIL, SITE, TONO, channels, embedder

files_are_down, serve_file = asyncio.Event(), WhatsApp._download


async def serve_file_unless_down(*arguments):
    return web.Response(status=503) if files_are_down.is_set() else await serve_file(*arguments)


async def by_command(folder):
    write_config(folder, SITE)
    (folder / "hours.md").write_text("# Hours\n\nThe kitchen closes at ten.\n")
    (folder / "cases.csv").write_text("Employer,Position,Beneficiary\nAcme Robotics,Engineer,R. Iyer\n")
    for email, role in (("rosa@example.org", "admin"), ("kim@example.org", "member")):
        await command("account", "add", email, "--role", role, answer=f"{PASSWORD}\n", folder=folder)
    await command("knowledge", "add", "rosa", "hours.md", folder=folder)
    await command("perm", "import", "cases.csv", "--owner", "kim@example.org", folder=folder)


async def with_forms(rig):
    for _ in range(
        1000
    ):  # A new simulator numbers its messages from the start, and they must not seem repeats.
        rig.sim.telegram.text("500", "")
    done, halfway = rig.customer("501", on="telegram"), rig.customer("502", on="telegram")
    for customer, name in ((done, "Olga"), (halfway, "Hal")):
        await customer.say("hello")
        await customer.tap("Order a cake")
        assert "Size?" in await customer.say(name)
    await done.tap("Large")
    await done.say("7")
    assert await done.tap("Yes") == "We will bake it."

    denise = rig.customer(DENISE, on="whatsapp")
    await fill_in(denise)
    await denise.show(photo())
    await denise.say("finish")
    assert "/r/" in await denise.tap("Yes")
    phil = rig.customer(PHIL, on="whatsapp")
    await phil.say("menu")
    await phil.tap("Start a report")
    assert "address" in await phil.say("Phil Okafor")

    nadia = rig.customer(NADIA, on="kapso")
    await talk(nadia, *HOT)
    assert "sudah diberi tahu" in await nadia.say("halo?")


async def with_rosa(rig):
    model, page = rig.sim.model, rig.sim.messenger
    for name, deposit in (("Tim", "12.50"), ("Connie", "9"), ("Otto", "100")):
        model.script = Script(Call("book", name=name, day="2030-05-02", deposit=deposit), Say("Booked."))
        assert await rig.customer(name.lower()).say("A table, please") == "Booked."
    await rig.customer("otto").say("STOP")
    model.script = Script(on_booking("cancel"), then=Say("Noted."))
    assert await rig.customer("connie").say("Cancel it") == "Cancel Connie's table?"

    await rig.customer("tara").say("Hello")
    await rig.wait(60)
    await rig.customer("tara").send(page.staff_reply("tara", "Rosa here, how can I help?"))
    for _ in range(4):
        await rig.customer("robot").say("I am out of the office")
    assert (await rig.conversation("robot")).handoff_reason == "too many messages"


async def left_unfinished(rig):
    sim = rig.sim
    sim.alerts.faults.add(Fail(500), times=None)
    await rig.customer("alma").say("talk to a person")

    sim.kapso.faults.add(Fail(401), times=None)
    assert await rig.customer(TONO, on="kapso").say("halo") == ""

    files_are_down.set()
    await rig.customer(PHIL, on="whatsapp").show(photo("red"))
    await rig.wait(10)

    sim.model.script = Script(Say("This was queued."), Say("This was in doubt."))
    sim.messenger.faults.add(Fail(400, 613, retry_after=120), to="quinn")
    sim.messenger.faults.add(Drop(), to="dora")
    for name in ("quinn", "dora"):
        assert await rig.customer(name).say("Hello") == ""


async def main(archive):
    WhatsApp._download = serve_file_unless_down
    with TemporaryDirectory() as name:
        folder = Path(name)
        async with Rig("unused", folder / "data", start=BEGAN, site=SITE, channels=channels) as rig:
            os.environ.update(embedder(rig.sim))
            await by_command(folder)
            for part in (with_forms, with_rosa, left_unfinished):
                await part(rig)
        print(await command("backup", archive, folder=folder))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]).absolute()))
