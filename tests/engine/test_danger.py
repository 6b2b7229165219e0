"""The urgent check has no way round it, and alerts hold nothing up."""

import asyncio
import threading

from frontdesk.core.events import Edit, Incoming, Sender
from frontdesk.core.messages import Content
from frontdesk.engine.inbound.arrivals import receive
from frontdesk.engine.services import alerts
from frontdesk.testing.script import Call, Say, Script
from tests.engine.rosa import Gate
from tests.fixtures import photo

ANA = Sender(("messenger:ana",), "ana")


def titles(rig):
    return [title for title, _ in rig.sim.alerts.received]


async def test_a_hazard_is_raised_even_if_the_model_handed_off_first(rig, ana):
    rig.sim.model.script = Script([Call("hand_off", reason="danger"), Call("raise_emergency", hazard="fire")])

    assert (await ana.say("everything is orange and very hot")).startswith("Get out.")
    assert "Rosa: URGENT: fire" in titles(rig)


async def test_staff_are_alerted_once_while_another_app_has_the_conversation(rig, ana):
    for id in ("1", "2"):
        event = Incoming(sender=ANA, id=id, at=rig.clock.now(), content=Content(text="on fire"), answer=False)
        await receive(rig.desk.services, rig.desk.lines["page"], [event])
    await rig.settle()

    assert (titles(rig), ana.received) == (["Rosa: URGENT: fire"], [])


async def test_an_edit_is_checked_even_if_its_original_never_came(rig):
    await receive(
        rig.desk.services, rig.desk.lines["page"], [Edit(sender=ANA, id="2", message_id="1", text="on fire")]
    )
    await rig.settle()

    assert titles(rig) == ["Rosa: URGENT: fire"]


async def test_a_stalled_alert_service_holds_up_no_turn(rig, ana, monkeypatch):
    stalled, released = threading.Semaphore(0), threading.Event()
    monkeypatch.setattr(alerts, "notify", lambda *_: stalled.release() or released.wait())
    gate = Gate(Say("Nice photo."))
    rig.sim.model.script = Script(then=lambda request: gate(request) if request.images else Say("Stay safe."))
    try:
        await ana.provider.post(*(ana.provider.text(str(number), "on fire") for number in range(33)))
        while not stalled.acquire(blocking=False):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        await ana.provider.post(ana.provider.photo("ana", photo()))
        await gate.during()
    finally:
        released.set()
    await rig.settle()

    assert ana.received[-1].text == "Nice photo."
