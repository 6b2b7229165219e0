"""What a restore must not undo, and what an interrupted backup or restore must not leave behind."""

import asyncio
import os
import signal
import subprocess
import sys
from datetime import timedelta

import pytest

from frontdesk import Assistant, Turn
from frontdesk.testing.simulator import Fail
from tests.care.filled import ANA, BEN, command, everything, files_in, fill

reminding = Assistant(instructions="Remind people.", languages=("en",))


@reminding.before_turn
async def promise(turn: Turn) -> None:
    if turn.text.startswith("Remind me"):
        turn.set_timer(remind, timedelta(hours=1))
        turn.say("I will.")


@reminding.timer
async def remind(turn: Turn) -> None:
    turn.say("Here is your reminder.")


def texts(customer):
    return [sent.text for sent in customer.received]


async def test_stop_is_carried_over_from_the_database_that_is_replaced(open_rig, database_url, tmp_path):
    rig, where = await open_rig(reminding, database_url=database_url), {"database_url": database_url}
    ana, ben, newcomer = map(rig.customer, ("ana", "ben", "cy"))
    for customer in (ana, ben):
        await customer.say("Remind me")
    await command("backup", "b.zip", folder=tmp_path, **where)
    for customer in (ana, newcomer):
        await customer.say("STOP")
    await rig.stop()

    printed = await command("restore", "b.zip", "--replace", folder=tmp_path, **where)
    await rig.start()
    await newcomer.say("Remind me")
    await rig.wait(timedelta(hours=2))

    assert "STOP was said since the backup, and still holds: 2." in printed
    assert "until the person writes" not in printed
    assert ["Here is your reminder." in texts(each) for each in (ana, ben, newcomer)] == [False, True, False]


@pytest.mark.parametrize("moving", [False, True])
async def test_with_no_database_to_ask_nobody_is_written_to_first(open_rig, tmp_path, moving):
    rig = await open_rig(reminding)
    ana, ben, cy = map(rig.customer, ("ana", "ben", "cy"))
    for customer in (ana, ben):
        await customer.say("Remind me")
    rig.sim.messenger.faults.add(Fail(429, 613), to="cy")
    assert await cy.say("Remind me") == ""
    await rig.stop()
    await command("backup", "b.zip", folder=tmp_path)
    for file in (tmp_path / "data").glob("frontdesk.db*"):
        file.unlink()

    printed = await command("restore", "b.zip", *["--moving"] * moving, folder=tmp_path)
    if not moving:
        assert "until the person writes: 3." in printed
        assert "will not be sent: 1." in printed
        await command(
            "restore", "b.zip", "--replace", folder=tmp_path
        )  # It knows no more than the first did.
    await rig.start()
    assert await ben.say("Hello")
    await rig.wait(timedelta(hours=2))

    assert texts(ben)[-1] == "Here is your reminder."
    assert texts(ana) == ["I will.", "Here is your reminder."][: 1 + moving]
    assert texts(cy) == ["I will.", "Here is your reminder."] * moving


async def test_a_forgotten_person_does_not_come_back(open_rig, database_url, tmp_path):
    rig, where = await fill(open_rig, database_url), {"folder": tmp_path, "database_url": database_url}
    late = rig.customer(ANA).provider.text(ANA, "zanzibar again")
    await command("backup", "b.zip", **where)
    await command("forget", ANA, "--yes", **where)
    await rig.stop()

    printed = await command("restore", "b.zip", "--replace", **where)
    await rig.start()
    assert await rig.customer(ANA).send(late) == ""

    assert "forgotten since the backup, and left out: 1." in printed
    stored = str(await rig.desk.store.read(everything))
    assert ("zanzibar" in stored, ANA in stored, "marmalade" in stored) == (False, False, True)
    assert len(files_in(tmp_path / "data")) == 1


# The command, which signals itself once it has copied a photo.
INTERRUPTED = """
import os, sys
from frontdesk.cli import main
from frontdesk.store import backup, media

def then_stop(function):
    return lambda *arguments: (function(*arguments), os.kill(os.getpid(), int(os.environ["SIGNAL"])))

backup._add_file, media.write = then_stop(backup._add_file), then_stop(media.write)
main()
"""


async def interrupt(number, *arguments, folder):
    variables = os.environ | {"SIGNAL": str(int(number)), "FRONTDESK_DATA_DIR": str(folder / "data")}
    program = [sys.executable, "-c", INTERRUPTED, *map(str, arguments)]
    assert (await asyncio.to_thread(subprocess.run, program, env=variables)).returncode


def holding(word, folder):
    return [file for file in folder.rglob("*") if file.is_file() and word.encode() in file.read_bytes()]


async def test_an_interrupted_backup_leaves_no_copy_that_outlives_forget(open_rig, tmp_path):
    await (await fill(open_rig, None)).stop()
    (backups := tmp_path / "backups").mkdir()

    await interrupt(signal.SIGTERM, "backup", backups, folder=tmp_path)
    assert list(backups.iterdir()) == []

    await interrupt(signal.SIGKILL, "backup", backups, folder=tmp_path)
    assert holding("zanzibar", backups)
    (earlier := tmp_path / "data" / ".frontdesk-x1y2").mkdir()
    (earlier / "frontdesk.db").write_text("An earlier version's copy of zanzibar")
    await command("forget", ANA, "--yes", folder=tmp_path)
    assert holding("zanzibar", tmp_path) == []
    assert list(backups.iterdir()) == []


async def test_a_killed_restore_leaves_no_copy_and_no_photo_without_a_row(open_rig, tmp_path):
    await (await fill(open_rig, None)).stop()
    await command("backup", "b.zip", folder=tmp_path)
    elsewhere, before = tmp_path / "elsewhere", files_in(tmp_path / "data")

    await interrupt(signal.SIGKILL, "restore", tmp_path / "b.zip", folder=elsewhere)
    assert files_in(elsewhere / "data")
    assert "Nobody is known" in await command("forget", ANA, "--yes", folder=elsewhere, status=1)
    assert (holding("zanzibar", elsewhere), files_in(elsewhere / "data")) == ([], {})

    await interrupt(signal.SIGKILL, "restore", tmp_path / "b.zip", "--replace", folder=tmp_path)
    await command("forget", BEN, "--yes", folder=tmp_path)
    assert holding("marmalade", tmp_path / "data") == []
    assert len(files_in(tmp_path / "data").items() & before.items()) == 1
