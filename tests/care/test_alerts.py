"""Alerts in a flood, and what an alert may carry."""

from frontdesk import Assistant, Turn
from frontdesk.engine import staff
from frontdesk.engine.services.alerts import DIGEST_SECONDS
from frontdesk.store import erasure
from frontdesk.testing.script import Fail, Script
from frontdesk.testing.simulator.service import Drop
from tests.care.visitors import Visitor
from tests.engine import rosa
from tests.fixtures import OPENAI

ON_THE_MINUTE = 1_900_047_600
SHELTER, CAFE = "192.0.2.7", "198.51.100.9"


async def flooded(open_rig, visitors, said="fire", **options):
    """Two alerts go out singly, and the rest are folded."""
    rig = await open_rig(
        rosa.assistant, start=ON_THE_MINUTE, site={"limits": {"alerts_per_minute": 2}}, **options
    )
    crowd = [await Visitor.arrive(rig.url, SHELTER) for _ in range(visitors)]
    for number, visitor in enumerate(crowd):
        await visitor.say(f"room {number} is on {said}")
    await rig.settle()
    return rig, crowd


def bodies(rig):
    return "\n".join(each.body for each in rig.sim.alerts.received)


async def test_a_flood_is_folded_and_others_go_first_and_a_restart_drops_nothing(open_rig, database_url):
    rig, crowd = await flooded(open_rig, 8, database_url=database_url)
    assert all(["Get out." in await each.heard(rig) for each in crowd])
    await (await Visitor.arrive(rig.url, CAFE)).say("the cafe is on fire")
    await rig.customer().say("my house is on fire")
    assert len(rig.sim.alerts.received) == 4 and "cafe" in bodies(rig) and "house" in bodies(rig)

    await rig.restart()
    await rig.wait(DIGEST_SECONDS)
    assert [each.title.partition(": ")[2] for each in rig.sim.alerts.received[4:]] == [
        "URGENT: fire, and 5 more"
    ]
    for number, visitor in enumerate(crowd):
        link = f"/console/conversations/{(await rig.conversation(visitor.name)).id}"
        assert (
            bodies(rig).count(f"room {number} is on fire\nFrom: {visitor.name}, on web\n{rig.url}{link}") == 1
        )

    await rig.wait(2 * 86400)
    assert len(rig.sim.alerts.received) == 5


async def test_a_digest_is_split_to_fit_the_service_and_outlasts_its_outage(open_rig, monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 2000)
    rig, _ = await flooded(open_rig, 10, "fire " + "help " * 100)
    rig.sim.alerts.faults.add(Fail(503), times=2)
    await rig.wait(120)
    assert [bodies(rig).count(f"room {number} ") for number in range(10)] == [1] * 10
    assert (
        len(rig.sim.alerts.received) < 10 and max(len(each.body) for each in rig.sim.alerts.received) <= 2000
    )


async def test_someone_forgotten_meanwhile_is_left_out_of_the_digest(open_rig):
    rig, crowd = await flooded(open_rig, 4)
    await erasure.forget(rig.desk.store, (await rig.conversation(crowd[2].name)).person_id, "a test")
    await rig.wait(DIGEST_SECONDS)
    assert "room 2" not in bodies(rig) and "room 3" in bodies(rig)


async def test_a_flood_from_many_addresses_is_folded_too(open_rig):
    rig = await open_rig(rosa.assistant, start=ON_THE_MINUTE, site={"limits": {"alerts_per_minute": 1}})
    for number in range(9):
        await (await Visitor.arrive(rig.url, f"192.0.2.{number}")).say("it is on fire")
    await rig.wait(DIGEST_SECONDS)
    assert len(rig.sim.alerts.received) == 6 and bodies(rig).count("on fire") == 9


async def test_replies_that_fail_in_an_outage_are_folded_and_an_emergency_is_not(open_rig):
    rig = await open_rig(rosa.assistant, start=ON_THE_MINUTE, site={"limits": {"alerts_per_minute": 2}})
    page = rig.sim.messenger
    page.faults.add(Drop(), times=None)
    await page.post(*(page.text(f"{number}", "hello") for number in range(12)))
    await rig.wait(3600)
    for number in range(12):
        assert f"From: {number}, on page" in bodies(rig)
    assert len(rig.sim.alerts.received) < 12

    await page.post(*(page.text(f"{number}", "it is on fire") for number in range(4)))
    await rig.settle()
    assert sum(each.title.endswith("URGENT: fire") for each in rig.sim.alerts.received) == 4


async def test_a_folded_reminder_is_cancelled_when_staff_step_in(open_rig):
    rig = await open_rig(rosa.assistant, start=ON_THE_MINUTE, site={"limits": {"alerts_per_minute": 1}})
    for name in ("ana", "ben", "cy"):
        await rig.customer(name).say("person")
    await rig.desk.store.write(staff.take_over, (await rig.conversation("cy")).id)
    await rig.wait(60)
    rig.sim.alerts.received.clear()
    await rig.wait(15 * 60)
    assert "From: ana" in bodies(rig) and "From: ben" in bodies(rig) and "From: cy" not in bodies(rig)


async def test_a_hazard_alert_keeps_the_address_and_phone_and_not_the_social_security_number(open_rig):
    rig = await open_rig("damage")
    await rig.customer("2400000000000001").say(
        "I smell gas at 12 Elm St 77002-1234, 713-555-0142. It is 219-09-9999"
    )
    assert "12 Elm St 77002-1234, 713-555-0142. It is [removed]\nFrom: 2400000000000001" in bodies(rig)


async def test_no_alert_of_any_assistant_carries_a_card_number(open_rig):
    shop = Assistant(instructions="You take orders.")

    @shop.before_turn
    async def tell(turn: Turn) -> None:
        turn.alert(f"Order: {turn.text}", turn.text)
        turn.hand_off(turn.text)

    rig = await open_rig(shop, model=OPENAI)
    rig.sim.model.script = Script(then=rosa.echo)
    await rig.customer().say("charge 4111 1111 1111 1111 please")
    await rig.wait(3 * 3600)
    assert len(rig.sim.alerts.received) >= 4
    assert all("[removed]" in each.title and "4111" not in str(each) for each in rig.sim.alerts.received)
