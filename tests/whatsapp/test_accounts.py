"""What goes wrong with a real account: its set-up, its credit, and the apps that share its number."""

import pytest

from frontdesk import ConfigError
from frontdesk.testing.simulator import Fail
from tests.whatsapp.shop import BUDI, SITI, on_both, shop

on_kapso = pytest.mark.parametrize("channel", ["kapso"])


async def last(rig, address=BUDI):
    return (await rig.transcript(address))[-1]


@pytest.mark.parametrize(
    ("step", "value", "advice"),
    [
        ("registered", False, "POST /100000000000001/register"),
        ("subscribed", False, "POST /900000000000001/subscribed_apps"),
        ("may_manage", False, "Give it whatsapp_business_management"),
        ("has_payment_method", False, "payment method"),
        ("webhook_fields", ("user_id_update",), "no webhook for the field `messages`"),
        ("app_secret", "another", "refused app_secret"),
    ],
)
async def test_the_check_names_a_missing_step(rig, step, value, advice):
    channel = rig.line(rig.sim.whatsapp).channel
    assert "Live mode" in await channel.check()

    setattr(rig.sim.whatsapp, step, value)

    with pytest.raises(ConfigError, match=advice) as raised:
        await channel.check()
    assert len(str(raised.value).splitlines()) == 1


@on_both
@pytest.mark.parametrize(
    "fault", [Fail(400, 133010), Fail(400, 131045), Fail(400, 131037), Fail(400, 100, 33)]
)
async def test_an_error_that_stops_the_whole_number_holds_replies(rig, fault):
    budi = rig.customer(BUDI)
    budi.provider.faults.add(fault)

    assert await budi.say("hi") == ""
    assert f"WhatsApp error {fault.code}" in str(rig.sim.alerts.received)
    await rig.wait(70)

    assert [each.text for each in budi.received] == ["Heard: hi"]


@on_kapso
async def test_replies_held_for_want_of_credit_leave_after_a_top_up(rig):
    budi, siti = rig.customer(BUDI), rig.customer(SITI)
    rig.sim.kapso.has_credit = False

    assert [await budi.say("one"), await siti.say("two")] == ["", ""]
    await rig.wait(300)
    [alert] = rig.sim.alerts.received
    assert "Add credits to send messages" in str(alert)

    rig.sim.kapso.has_credit = True
    await rig.wait(70)
    assert {each.text for each in rig.sim.kapso.sent} == {"Heard: one", "Heard: two"}


@on_kapso
@pytest.mark.parametrize(
    "code", ["thread_not_owner", "thread_ownership_unknown", "meta_business_agent_control"]
)
async def test_a_reply_in_another_apps_conversation_fails_at_once(rig, code):
    rig.sim.kapso.held_elsewhere[BUDI] = code

    await rig.customer(BUDI).say("hi")

    reply = await last(rig)
    assert reply.status == "failed"
    assert reply.error == f"Kapso error 409 ({code}): Another app is handling this conversation"


@on_kapso
async def test_a_missing_sandbox_session_concerns_one_customer(rig):
    rig.sim.kapso.sandbox = {SITI}

    await rig.customer(BUDI).say("hi")

    assert (await last(rig)).status == "failed"
    assert "Active sandbox session required" in (await last(rig)).error
    assert await rig.customer(SITI).say("hi") == "Heard: hi"
    assert "sandbox" in await rig.line(rig.sim.kapso).channel.check()


async def test_kapsos_words_for_a_closed_window_bring_the_template(open_rig):
    def tables(sim):
        return {"kapso": {"templates": [sim.kapso.approve("there", "en", "Still there?", follow_up=True)]}}

    rig = await open_rig(shop, channel="kapso", channels=tables)
    budi = rig.customer(BUDI)
    await budi.say("remind 1")
    budi.provider.faults.add(
        Fail(422, message="Cannot send non-template messages outside the 24-hour window.")
    )

    await rig.wait(3700)

    assert budi.received[-1].text == "Still there?"


@on_kapso
async def test_what_kapso_says_is_shown_without_the_key(rig):
    rig.sim.kapso.faults.add(Fail(422, message=f"Not with {rig.sim.kapso.api_key}"))

    await rig.customer(BUDI).say("hi")

    assert (await last(rig)).error == "Kapso error 422: Not with [key]"
