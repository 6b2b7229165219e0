from dataclasses import replace

import pytest

from frontdesk.testing.simulator import AcceptThenDrop, AcceptThenHang, Fail, Hang
from tests.fixtures import photo
from tests.whatsapp.shop import BUDI, SITI, shop


@pytest.fixture
def channel():
    return "kapso"


async def test_a_failed_batch_that_comes_again_as_single_messages_adds_nothing(rig):
    budi = rig.customer(BUDI)
    events = [budi.provider.text(BUDI, "one"), budi.provider.text(BUDI, "two")]

    assert await budi.send(*events) == "Heard: one / two"
    assert [await budi.send(event) for event in events] == ["", ""]


async def test_metas_own_bodies_are_taken_through_kapso(rig):
    budi = rig.customer(BUDI)
    budi.provider.passthrough = True

    assert await budi.send(budi.provider.photo(BUDI, photo(), "look")) == "Heard: [image] look"
    assert (await rig.transcript(BUDI))[-1].status == "delivered"
    await rig.wait(30)
    await budi.send(budi.provider.staff_reply(BUDI, "Rina here") | {"field": "messages"})
    assert (await rig.conversation(BUDI)).status == "takeover"


async def test_a_signature_may_have_a_prefix(rig):
    kapso = rig.sim.kapso
    body = kapso.body(kapso.text(BUDI, "hi"))
    headers = {"X-Webhook-Signature": f"sha256={kapso.sign(body)['X-Webhook-Signature']}"}

    async with rig.sim.client.post(kapso.webhook_url, data=body, headers=headers) as response:
        assert response.status == 200


async def test_imported_history_is_never_answered(rig):
    budi = rig.customer(BUDI)

    reply = await budi.send(
        budi.provider.imported(BUDI, "old", at=rig.clock.now()), budi.provider.text(BUDI, "new")
    )
    await rig.poll()

    assert (reply, len(budi.received)) == ("Heard: new", 1)


async def test_what_came_during_downtime_is_answered_once_and_in_order(open_rig, database_url):
    rig = await open_rig(shop, channel="kapso", database_url=database_url)
    kapso = rig.sim.kapso
    await rig.customer(BUDI).say("before")
    await rig.stop()
    missed = [kapso.text(BUDI, str(number)) for number in range(130)]
    kapso.transcribed(SITI, b"OggS", "halo")
    rig.clock.advance(3600)

    await rig.start()
    await rig.settle()
    await rig.customer(BUDI).send(missed[-1])
    await rig.restart()
    await rig.poll()

    assert [each.text for each in kapso.sent_to(BUDI)] == [
        "Heard: before",
        "Heard: " + " / ".join(map(str, range(130))),
    ]
    assert [each.text for each in kapso.sent_to(SITI)] == ["Heard: [voice note, transcribed] halo"]


async def test_staff_who_answered_during_downtime_are_not_talked_over(rig):
    budi, siti, kapso = rig.customer(BUDI), rig.customer(SITI), rig.sim.kapso
    await budi.say("remind 1")
    await rig.stop()
    kapso.text(SITI, "anyone?")
    rig.clock.advance(30)
    kapso.staff_reply(BUDI, "Rina here")
    kapso.staff_reply(SITI, "Yes, Rina here")
    rig.clock.advance(3700)
    kapso.faults.add(Hang(0.3), to="list")

    await rig.start()
    await rig.settle()

    assert (len(budi.received), siti.received) == (1, [])
    assert [each.text for each in await rig.transcript(SITI)] == ["anyone?", "Yes, Rina here"]


async def test_nothing_from_before_installation_is_caught_up(open_rig):
    def with_a_past(sim):
        sim.kapso.text(BUDI, "a minute ago", at=sim.now() - 60)
        return {}

    rig = await open_rig(shop, channel="kapso", channels=with_a_past)
    await rig.poll()
    await rig.restart()
    await rig.settle()

    assert rig.sim.kapso.sent == []


async def test_a_list_that_fails_holds_nothing_up_and_loses_nothing(rig):
    kapso = rig.sim.kapso
    await rig.stop()
    kapso.text(BUDI, "missed")
    rig.clock.advance(3600)
    kapso.faults.add(Fail(500), times=None, to="list")

    await rig.start()
    assert await rig.customer(SITI).say("hi") == "Heard: hi"
    kapso.faults.clear()
    await rig.poll()

    assert [each.text for each in kapso.sent_to(BUDI)] == ["Heard: missed"]


async def test_a_backlog_too_long_for_one_poll_is_finished_by_the_next(rig, monkeypatch):
    monkeypatch.setattr("frontdesk.channels.kapso._MOST_PAGES", 1)
    for number in range(101):
        rig.sim.kapso.text(BUDI, str(number))
    rig.clock.advance(3600)

    await rig.poll()
    await rig.restart()
    await rig.settle()

    assert sum(each.role == "customer" for each in await rig.transcript(BUDI)) == 101


async def test_a_new_voice_note_is_left_for_the_webhook_that_has_its_transcript(rig):
    rig.sim.kapso.voice(BUDI, b"OggS")

    await rig.poll()
    assert rig.sim.kapso.sent == []
    await rig.wait(61)
    await rig.poll()
    assert len(rig.sim.kapso.sent) == 1


@pytest.mark.parametrize("comes_by", ["webhook", "list"])
async def test_a_reply_typed_in_kapsos_inbox_is_a_takeover(rig, comes_by):
    budi, kapso = rig.customer(BUDI), rig.sim.kapso
    await budi.say("say Thanks for writing.")
    await rig.wait(30)

    reply = kapso.inbox_reply(BUDI, "Thanks")
    if comes_by == "webhook":
        await budi.send(reply)
    await rig.poll()

    assert await budi.say("hello?") == ""
    assert [each.text for each in await rig.transcript(BUDI) if each.role == "staff"] == ["Thanks"]


@pytest.mark.parametrize("returns_keys", [True, False])
async def test_our_own_sends_are_never_a_takeover(rig, returns_keys):
    budi, kapso = rig.customer(BUDI), rig.sim.kapso
    kapso.returns_keys, kapso.statuses = returns_keys, ()
    long = " ".join(f"**Sentence** {number}." for number in range(700))
    too_many = "|".join(map(str, range(12)))

    for command in ("say Hello", f"say {long}", f"offer Pick **one**|{too_many}", "offer Sure?|Yes|No"):
        for fault in (0, 1):
            kapso.faults.add(AcceptThenDrop(), times=fault)
            await budi.say(command)
            await rig.wait(120)
    for sent in budi.received:
        await budi.send(kapso.status(sent, "sent"))
    await rig.poll()

    assert (await rig.conversation(BUDI)).status == "bot"
    assert all(each.role != "staff" for each in await rig.transcript(BUDI))


async def test_an_echo_that_outruns_the_answer_to_its_send_is_no_takeover(rig):
    budi, kapso = rig.customer(BUDI), rig.sim.kapso
    kapso.returns_keys = False
    kapso.faults.add(AcceptThenHang(0.3))

    await budi.say("offer Pick|" + "|".join(map(str, range(12))))
    await rig.poll()

    assert (await rig.conversation(BUDI)).status == "bot"


async def test_what_programs_send_from_the_number_is_no_takeover(rig):
    budi, kapso = rig.customer(BUDI), rig.sim.kapso
    await budi.say("hi")
    await rig.wait(30)
    other = replace(budi.received[0], text="Your parcel has left.")

    await budi.send(kapso.status(replace(other, id="wamid.keyed", key="shop:1"), "sent"))
    await budi.send(kapso.status(replace(other, id="wamid.broadcast", key=None, form="template"), "sent"))

    assert (await rig.conversation(BUDI)).status == "bot"


async def test_a_copy_of_another_apps_conversation_is_kept_and_not_answered(rig):
    budi = rig.customer(BUDI)

    assert await budi.send(budi.provider.text(BUDI, "hi", kapso={"passive": True})) == ""
    assert [each.text for each in await rig.transcript(BUDI)] == ["hi"]
