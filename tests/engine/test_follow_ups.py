"""Follow-ups, quiet hours and STOP, which the runtime gives every assistant."""

from datetime import UTC, datetime, timedelta

import pytest

from frontdesk import Assistant, Turn
from frontdesk.engine import staff
from frontdesk.testing.script import Fail
from tests.fixtures import typed_by_staff

NUDGE = "Still there?"
assistant = Assistant(instructions="You nudge.")


@assistant.before_turn
async def nudge_in_so_many_hours(turn: Turn) -> None:
    if turn.text[0].isdigit():
        turn.set_timer(nudge, timedelta(hours=float(turn.text)), follow_up=True)
        turn.say("Noted.")


@assistant.timer
async def nudge(turn: Turn) -> None:
    turn.say(NUDGE)


@pytest.fixture
def rig_at(open_rig):
    def start(time, **options):
        now = datetime.fromisoformat(f"2027-01-04T{time}").replace(tzinfo=UTC)
        return open_rig(assistant, start=now.timestamp(), **options)

    return start


def nudges(customer):
    """When each was sent."""
    sent = (datetime.fromtimestamp(each.at, UTC) for each in customer.received if each.text == NUDGE)
    return [f"{at:%a %H:%M}" for at in sent]


async def test_a_follow_up_survives_a_restart_and_is_sent_once(rig_at, database_url):
    rig = await rig_at("10:00", database_url=database_url)
    ana = rig.customer()
    await ana.say("2")
    await rig.restart()
    await rig.wait(timedelta(hours=3))
    await rig.restart()
    await rig.wait(timedelta(days=1))
    assert nudges(ana) == ["Mon 12:00"]


@pytest.mark.parametrize(
    ("written", "hours", "options", "sent"),
    [
        ("20:30", "3", {}, "Tue 08:00"),
        ("23:30", "23", {}, "Tue 20:50"),  # By the morning the window would be shut.
        ("08:01", "23", {}, "Mon 20:50"),  # It would be open for only a minute.
        ("10:00", "5", {"timezone": "Asia/Jakarta"}, "Tue 01:00"),
        ("20:30", "3", {"quiet_hours": []}, "Mon 23:30"),
    ],
)
async def test_quiet_hours(rig_at, written, hours, options, sent):
    rig = await rig_at(written, **options)
    ana = rig.customer()
    await ana.say(hours)
    await rig.wait(timedelta(days=2))
    assert nudges(ana) == [sent]


@pytest.mark.parametrize(
    ("written", "hours", "down_for", "sent"),
    [
        ("10:00", "1", 3, ["Mon 13:00"]),
        ("10:00", "1", 5, []),
        ("10:00", "23", 25, []),  # Not stale, but the window has closed.
        ("19:00", "1", 3, ["Tue 08:00"]),
    ],
)
async def test_a_follow_up_that_fell_due_while_the_server_was_down(rig_at, written, hours, down_for, sent):
    rig = await rig_at(written)
    ana = rig.customer()
    await ana.say(hours)
    await rig.stop()
    rig.clock.advance(down_for * 3600)
    await rig.start()
    await rig.wait(timedelta(days=1))
    assert nudges(ana) == sent
    assert [each.status for each in await rig.transcript(ana.id) if each.status == "failed"] == []


async def test_what_cancels_a_follow_up(rig_at):
    rig = await rig_at("10:00")
    replies, stops, asks, taken, closed, waits = customers = [rig.customer(str(id)) for id in range(200, 206)]
    for customer in customers:
        await customer.say("2")
    await replies.say("hello")
    await stops.say("STOP")
    await asks.say("human")
    await taken.send(typed_by_staff(taken, "I'll take it from here."))
    conversation = await rig.conversation(closed.id)
    await rig.desk.store.write(lambda tx: staff.hand_back(tx, conversation.id, close=True))
    await rig.wait(timedelta(hours=3))
    assert [customer for customer in customers if nudges(customer)] == [waits]


async def test_stop_is_acknowledged_once_and_holds_until_start(rig_at):
    rig = await rig_at("10:00")
    ana = rig.customer()
    assert "won't message you again" in await ana.say("Stop please.")
    assert await ana.say("STOP") == ""
    assert await ana.say("1") == "Noted."
    await rig.restart()
    await rig.wait(timedelta(hours=2))
    assert nudges(ana) == []

    assert "may message you again" in await ana.say("start")
    await ana.say("1")
    await rig.wait(timedelta(hours=2))
    assert nudges(ana) == ["Mon 13:00"]


async def test_only_a_request_to_stop_is_one(rig_at):
    rig = await rig_at("10:00")
    for id, (text, stops) in enumerate(
        [
            ("can I stop by?", False),
            ("the bus stop", False),
            ("please don't stop messaging me", False),
            ("Not for us. Don't contact me again", True),
        ]
    ):
        await rig.customer(str(id)).say(text)
        assert (await rig.conversation(str(id))).opted_out == stops, text


@assistant.before_turn
async def remind_on_request(turn: Turn) -> None:
    if turn.text.startswith("remind"):
        hours = turn.text.split()[1:]
        turn.set_timer(nudge, timedelta(hours=1), skip_after=timedelta(hours=int(*hours)) if hours else None)
        turn.say("Noted.")


@pytest.mark.parametrize(
    ("asked", "down_for", "sent"),
    [
        ("1", 2, ["Mon 12:0"]),
        ("1", 17, []),
        ("remind", 17, ["Tue 08:0"]),
        ("remind 2", 4, []),
        ("remind 12", 11.5, ["Mon 21:3"]),  # By the morning it would be of no use.
    ],
)
@pytest.mark.parametrize("down", ["provider", "server"])
async def test_quiet_hours_and_staleness_are_checked_when_sending(rig_at, down, asked, down_for, sent):
    rig = await rig_at("10:00", channel="telegram")
    ana = rig.customer("5000000001")
    await ana.say(asked)
    if down == "provider":
        ana.provider.faults.add(Fail(429, retry_after=int((down_for - 1) * 3600)), to=ana.id)
        await rig.wait(timedelta(hours=down_for))
    else:
        await rig.stop()
        rig.clock.advance(down_for * 3600)
        await rig.start()
    await rig.wait(timedelta(days=1))
    assert [each[:-1] for each in nudges(ana)] == sent


async def test_a_reminder_that_waits_for_the_morning_holds_up_no_reply(rig_at):
    rig = await rig_at("10:00")
    ana = rig.customer()
    await ana.say("remind")
    await rig.stop()
    rig.clock.advance(17 * 3600)
    await rig.start()
    await rig.settle()
    assert await ana.say("5") == f"{NUDGE}\n\nNoted."
