"""A turn that cannot finish is parked, and not tried for ever."""

import asyncio

import pytest

from frontdesk import Assistant
from frontdesk.core.errors import FrontdeskError
from frontdesk.engine import desk, staff
from frontdesk.engine.turn import lane
from frontdesk.store import conversations, records
from frontdesk.store.database import StoreError
from frontdesk.store.transaction import Conflict
from frontdesk.testing.script import Say, Script
from tests.engine.rosa import BOOK, Booking, Gate, echo


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(lane, "_PAUSE_SECONDS", 0)


async def retry(rig):
    [conversation] = await rig.desk.store.read(conversations.at_address, "ana")
    await rig.desk.store.write(staff.retry_turn, conversation.id)
    await rig.settle()


@pytest.mark.parametrize("error", [StoreError("The row is too big"), Conflict()], ids=["refused", "conflict"])
async def test_a_turn_whose_commit_always_fails_is_parked_until_staff_retry_it(rig, ana, monkeypatch, error):
    def refuse(*_):
        raise error

    rig.sim.model.script = Script(then=lambda request: Say("Booked.") if request.returned else BOOK)
    with monkeypatch.context() as patch:
        patch.setattr(records, "write", refuse)
        await ana.provider.post(ana.provider.text("ana", "A table, please"))
        await rig.wait(60)

    [apology] = ana.provider.sent_to("ana")
    assert "something went wrong" in apology.text
    assert "A person is needed" in rig.sim.alerts.received[0].title
    assert rig.sim.model.count == 2 * lane.MOST_TRIES

    await retry(rig)
    assert ana.provider.sent_to("ana")[-1].text == "Booked."
    with pytest.raises(FrontdeskError, match="No message is waiting"):
        await retry(rig)
    assert len(await rig.records(Booking)) == 1


async def test_a_turn_that_never_outlives_its_process_is_parked(open_rig, monkeypatch):
    monkeypatch.setattr(desk, "DRAIN_SECONDS", 0)
    doomed, started = Assistant(instructions=""), asyncio.Queue()

    @doomed.before_turn
    async def hang(turn):
        started.put_nowait(turn)
        await asyncio.Event().wait()

    rig = await open_rig(doomed)
    page = rig.sim.messenger
    await page.post(page.text("ana", "Hello"))
    for _ in range(lane.MOST_TRIES):
        await asyncio.wait_for(started.get(), 30)
        await rig.restart()

    [apology] = await page.wait_for("ana")
    assert "something went wrong" in apology.text
    assert started.empty()


async def test_crashes_do_not_park_the_turns_that_were_only_near_them(open_rig, monkeypatch):
    monkeypatch.setattr(desk, "DRAIN_SECONDS", 0)
    slow, started, calm = Assistant(instructions=""), asyncio.Queue(), asyncio.Event()

    @slow.before_turn
    async def take_a_while(turn):
        started.put_nowait(turn)
        await calm.wait()

    rig = await open_rig(slow)
    page, names = rig.sim.messenger, ["ana", "ben", "cy", "di"]
    await page.post(*(page.text(name, "Hello") for name in names))
    for under_way in (4, 4, 4, 1, 1):
        for _ in range(under_way):
            await asyncio.wait_for(started.get(), 30)
        await rig.restart()
    calm.set()

    replies = [(await page.wait_for(name))[0].text for name in names]
    assert sum("something went wrong" in reply for reply in replies) <= 1


async def test_restarts_for_new_messages_are_not_failures(rig, ana, monkeypatch):
    monkeypatch.setattr(lane, "MOST_TRIES", 1)
    rig.sim.model.script = Script(gate := Gate(echo), then=echo)

    await ana.provider.post(ana.provider.text("ana", "one"))
    await gate.during(ana.provider.post(ana.provider.text("ana", "two")))
    await rig.settle()

    assert [each.text for each in ana.provider.sent_to("ana")] == ["You said one + two"]
