"""What the version with schema 0009 stored opens whole, and what it left half done carries on."""

import json
import zipfile
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import aiohttp
import pytest

from frontdesk.testing.process import write_config
from frontdesk.testing.script import Call, Say, Script
from tests.care.filled import command
from tests.databases import new_postgres
from tests.fixtures import photo
from tests.upgrade.installation import BEGAN, DENISE, NADIA, PASSWORD, PHIL, SITE, TONO, channels, embedder

BACKUP = Path(__file__).with_name("schema-0009.zip")


@pytest.fixture(params=["opened in place", "restored to sqlite", "restored to postgresql"])
async def upgraded(request, tmp_path, monkeypatch):
    """The URL of the database, if it has one."""
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath), prepend=":")
    write_config(tmp_path, SITE)
    with ExitStack() as databases:
        url = databases.enter_context(new_postgres()) if "postgresql" in request.param else None
        if "restored" in request.param:
            printed = await command("restore", BACKUP, "--moving", folder=tmp_path, database_url=url)
            assert "14 conversations, 87 messages, 10 records, 1 file" in printed
        else:
            unpack(tmp_path / "data")
        yield url


def unpack(data_dir):
    """As that version's data folder was."""
    with zipfile.ZipFile(BACKUP) as archive:
        archive.extractall(data_dir)
    for file in list(data_dir.glob("media/*")):
        (folder := file.with_name(file.name[:2])).mkdir()
        file.rename(folder / file.name)


def with_photos(sim):
    """The provider still has the photo that was waiting to be downloaded. It was the second."""
    if not sim.whatsapp.media:
        for colour in ("teal", "red"):
            sim.whatsapp.file(photo(colour), "image/jpeg")
    return channels(sim)


def texts(customer):
    return [sent.text for sent in customer.received]


async def test_the_data_of_schema_0009_carries_on(upgraded, open_rig, tmp_path, monkeypatch):
    def prepared(sim):
        for name in ("tim", "otto", "quinn", "dora"):  # The providers remember who wrote.
            sim.messenger.open_window(name, at=BEGAN)
        sim.kapso.open_window(TONO, at=BEGAN)
        sim.model.script = Script(then=Say("Noted."))
        for name, value in embedder(sim).items():
            monkeypatch.setenv(name, value)
        return with_photos(sim)

    async def run(*arguments):
        return await command(*arguments, folder=tmp_path, database_url=upgraded)

    async def exported(name, *fields):
        rows = json.loads(await run("export", name, "--format", "json"))
        return {tuple(row[field] for field in fields) for row in rows}

    rig = await open_rig("unused", database_url=upgraded, start=BEGAN + 300, site=SITE, channels=prepared)
    await rig.wait(120)
    await what_was_waiting_is_done(rig)
    await conversations_go_on(rig)
    await staff_see_the_photos(rig)
    await time_passes(rig)
    assert "Size: Small" in await rig.customer("501", on="telegram").say("please make that a small one")
    await rig.stop()

    assert await exported("assistant", "name", "deposit") == {("Tim", "12.50"), ("Otto", "100")}
    assert await exported("cakes", "name", "size", "candles") == {("Olga", "Small", 7), ("Hal", "Small", 3)}
    assert await exported("damage", "name", "address", "status") == {
        ("Denise Carter", "418 Pecan Hollow Dr, Baytown TX", "completed"),
        ("Phil Okafor", "77 Cypress Bend Rd, Cleveland TX", "pending"),
    }
    assert ("Nadia", "toko kosmetik", 4, 90) in await exported(
        "leads", "name", "business_type", "team_size", "score"
    )
    assert await exported("perm", "employerName", "positionTitle") == {("Acme Robotics", "Engineer")}
    assert "The kitchen closes at ten." in await run("knowledge", "search", "rosa", "kitchen", "--json")


async def what_was_waiting_is_done(rig):
    assert texts(rig.customer("quinn")) == ["This was queued."]
    assert texts(rig.customer("dora")) == ["This was in doubt."]
    [held_by_the_fault] = texts(rig.customer(TONO, on="kapso"))
    assert "Saya Sarah" in held_by_the_fault
    assert [alert.title for alert in rig.sim.alerts.received if "alma" in alert.body] == [
        "Rosa: A person is needed (user_requested)"
    ]


async def conversations_go_on(rig):
    assert await rig.customer("connie").say("yes") == "Done."

    hal = rig.customer("502", on="telegram")
    assert "Candles?" in await hal.say("Small")
    await hal.say("3")
    assert await hal.tap("Yes") == "We will bake it."
    await rig.customer(PHIL, on="whatsapp").say("77 Cypress Bend Rd, Cleveland TX")

    assert await rig.customer(NADIA, on="kapso").say("kak?") == "", "She has had her one acknowledgement"
    assert await rig.customer("tara").say("Are you there?") == "", "Staff have taken over"
    assert await rig.customer("robot").say("Anyone?") == "", "The pause has not ended"

    rig.sim.model.script = Script(Call("find_deposit", deposit="12.50"), then=Say("Noted."))
    assert "That is Tim's." in await rig.customer("tim").say("Whose is the deposit of 12.50?")


async def staff_see_the_photos(rig):
    async with aiohttp.ClientSession(rig.url, cookie_jar=aiohttp.CookieJar(unsafe=True)) as browser:
        await browser.post("/sign-in", data={"email": "rosa@example.org", "password": PASSWORD})
        for number, colour in ((DENISE, "teal"), (PHIL, "red")):
            [file] = [each for message in await rig.transcript(number) for each in message.attachments]
            async with browser.get(f"/console/files/{file.media_id}") as response:
                assert await response.read() == photo(colour)


async def time_passes(rig):
    await rig.wait(timedelta(hours=3))
    assert texts(rig.customer("tim"))[-1] == "See you soon, Tim."
    assert texts(rig.customer("otto")) == [], "He said STOP"
    assert texts(rig.customer("connie")) == ["Done."], "Her booking is gone"
    assert await rig.customer("robot").say("Is anyone there now?") == "Noted."
    assert any(
        "Still waiting" in alert.title and "hot_lead" in alert.title for alert in rig.sim.alerts.received
    )
