import json

import pytest

from frontdesk.engine import staff
from frontdesk.store import media
from frontdesk.testing.script import Fail, Script
from frontdesk.testing.simulator.whatsapp.number import id_of, item_of
from tests.fixtures import GEMINI, OPENAI, photo
from tests.whatsapp.shop import ADVICE, BUDI, SITI, listener, on_both

OPUS = b"OggS a voice note"
TYPE_IT = "I can't listen to voice notes. Could you type it?"


async def stored_file(rig, message):
    return media.path(rig.desk.store.data_dir, message.attachments[0].media_id).read_bytes()


@on_both
async def test_every_type_of_message_reaches_the_assistant(rig):
    budi = rig.customer(BUDI)
    file = budi.provider.file(b"%PDF", "application/pdf")
    flow = {"response_json": json.dumps({"size": "5", "flow_token": "secret"})}
    card = {"name": {"formatted_name": "Siti"}, "phones": [{"phone": "+62 812"}]}
    work = {"org": {"company": "Toko"}, "emails": [{"email": "siti@example.org"}], "addresses": "odd"}
    mugs = {"product_retailer_id": "MUG", "quantity": 3, "item_price": 12.5, "currency": "USD"}
    for type, body, heard in (
        ("contacts", [card | work], "[contact Siti, Toko, +62 812, siti@example.org]"),
        ("order", {"product_items": [mugs]}, "[order 3 × MUG at 12.5 USD each]"),
        ("document", file | {"filename": "menu.pdf", "caption": "see"}, "[document menu.pdf] see"),
        ("video", file, "[video]"),
        ("sticker", file, "[sticker]"),
        ("location", {"latitude": -6.2, "longitude": 106.8, "name": "Toko"}, "[location -6.2, 106.8 Toko]"),
        ("contacts", [card, {}], "[contact Siti, +62 812] [contact]"),
        ("order", {"product_items": [{"product_retailer_id": "TEA", "quantity": 2}]}, "[order 2 × TEA]"),
        ("button", {"text": "Tell me more", "payload": "more"}, "Tell me more"),
        ("interactive", {"type": "nfm_reply", "nfm_reply": flow}, "size: 5"),
        ("interactive", None, "[unsupported]"),
        ("location", {"latitude": "north"}, "[unsupported]"),
        ("hologram", {}, "[unsupported]"),
    ):
        assert await budi.send(budi.provider.message(BUDI, type, body)) == f"Heard: {heard}"


async def test_reactions_and_group_messages_get_no_reply(rig):
    budi = rig.customer(BUDI)

    assert (
        await budi.send(budi.provider.message(BUDI, "reaction", {"message_id": "wamid.1", "emoji": "👍"}))
        == ""
    )
    assert await budi.send(budi.provider.text(BUDI, "hello all", group_id="1@g.us")) == ""
    assert await rig.transcript(BUDI) == []


@on_both
async def test_whatsapps_notices_get_no_reply(rig):
    budi = rig.customer(BUDI)
    for notice in (
        budi.provider.chat_opened(BUDI),
        budi.provider.message(BUDI, "unsupported", {"type": "poll_update"}),
        budi.provider.message(BUDI, "interactive", {"type": "call_permission_reply"}),
    ):
        assert await budi.send(notice) == ""


@on_both
@pytest.mark.parametrize(("gap", "first"), [(2, []), (60, ["Heard: [unsupported]"])])
async def test_a_placeholder_gives_way_to_the_message_that_follows_with_its_id(rig, gap, first):
    budi = rig.customer(BUDI)
    message = budi.provider.text(BUDI, "Is it open?")
    placeholder = budi.provider.placeholder(message)

    await budi.send(placeholder)
    await rig.wait(gap)
    for event in (message, placeholder, message):
        await budi.send(event)
    await rig.wait(60)

    assert [each.text for each in budi.received] == [*first, "Heard: Is it open?"]


async def test_a_placeholder_that_comes_after_its_message_adds_nothing(rig):
    budi = rig.customer(BUDI)
    message = budi.provider.text(BUDI, "Is it open?")

    await budi.send(message, budi.provider.placeholder(message))
    await rig.wait(60)

    assert [each.text for each in budi.received] == ["Heard: Is it open?"]


async def test_a_stop_button_on_a_template_opts_out(rig):
    budi = rig.customer(BUDI)

    await budi.send(budi.provider.message(BUDI, "button", {"text": "STOP", "payload": "STOP"}))

    assert (await rig.conversation(BUDI)).opted_out


@on_both
async def test_one_body_with_several_senders_and_a_broken_item(rig):
    number = rig.customer().provider
    events = [number.text(BUDI, "one"), number.text(BUDI, "lost"), number.text(SITI, "two")]
    events[1]["value"]["messages"][0]["timestamp"] = "yesterday"

    await rig.customer(BUDI).send(*events)

    assert {each.recipient: each.text for each in number.sent} == {BUDI: "Heard: one", SITI: "Heard: two"}


@on_both
async def test_a_body_for_another_number_is_passed_over(rig):
    number = rig.customer().provider
    body = number.body(number.text(BUDI, "hi")).replace(number.phone_number_id.encode(), b"999")

    assert await rig.customer(BUDI).send(body) == ""


@pytest.mark.parametrize("field", ["history", "smb_app_state_sync", "standby"])
async def test_imported_chats_and_another_senders_chats_are_never_answered(rig, field):
    budi = rig.customer(BUDI)

    assert await budi.send(budi.provider.text(BUDI, "old") | {"field": field}) == ""
    assert await budi.say("new") == "Heard: new"


@on_both
async def test_a_quoted_message_and_an_ad_are_kept(rig):
    budi = rig.customer(BUDI)
    await budi.send(
        budi.provider.text(BUDI, "say The red one", referral={"source_id": "ad7", "headline": "Sale"})
    )
    await budi.say("say The blue one")

    reply = await budi.send(budi.provider.text(BUDI, "this one", context={"id": budi.received[0].id}))

    assert reply == "Heard: [replying to: The red one] this one"
    assert (await rig.transcript(BUDI))[0].about == 'the ad "Sale"'
    assert (await rig.transcript(BUDI))[0].referral == {"source_id": "ad7", "headline": "Sale"}


async def test_edits_and_deletions(rig):
    budi, number = rig.customer(BUDI), rig.customer().provider
    first, second = number.text(BUDI, "5 staff"), number.text(BUDI, "tpyo")

    await budi.send(first)
    assert await budi.send(number.edit(BUDI, first, "15 staff")) == "Heard: [editing: 5 staff] 15 staff"
    assert await budi.send(second, number.edit(BUDI, second, "typo")) == "Heard: typo"
    assert await budi.send(number.message(BUDI, "revoke", {"original_message_id": id_of(first)})) == ""
    assert (await rig.transcript(BUDI))[0].status == "retracted"


@on_both
async def test_a_reply_from_the_business_app_is_a_takeover(rig):
    budi, number = rig.customer(BUDI), rig.customer().provider
    await budi.say("follow 2")
    await rig.wait(30)
    echo = number.staff_reply(BUDI, "Rina here")

    await budi.send(echo)
    assert await budi.say("thanks") == ""
    await rig.wait(3 * 3600)
    assert len(budi.received) == 1
    assert [each.text for each in await rig.transcript(BUDI) if each.role == "staff"] == ["Rina here"]

    await rig.desk.store.write(staff.hand_back, (await rig.conversation(BUDI)).id)
    await budi.send(echo)
    assert await budi.say("one more thing") == "Heard: one more thing"


async def test_an_echo_of_our_own_message_is_no_takeover(rig):
    budi = rig.customer(BUDI)
    await budi.say("hi")
    echo = budi.provider.staff_reply(BUDI, "Heard: hi")
    echo["value"]["message_echoes"][0]["id"] = budi.received[0].id

    await budi.send(echo)

    assert (await rig.conversation(BUDI)).status == "bot"


@on_both
async def test_six_photos_are_copied_and_get_one_reply(rig):
    budi = rig.customer(BUDI)
    rig.sim.whatsapp.expired_addresses = 1

    await budi.send(*(budi.provider.photo(BUDI, photo()) for _ in range(6)))

    assert [each.text for each in budi.received] == ["Heard: " + " / ".join(["[image]"] * 6)]
    assert [await stored_file(rig, each) for each in (await rig.transcript(BUDI))[:6]] == [photo()] * 6


@pytest.mark.parametrize("channel", ["kapso"])
async def test_a_file_on_a_strangers_host_is_fetched_by_its_id_instead(rig):
    budi, elsewhere = rig.customer(BUDI), {"media_url": "https://files.example.invalid/1"}

    await budi.send(
        budi.provider.message(BUDI, "image", budi.provider.file(photo(), "image/jpeg"), kapso=elsewhere)
    )

    assert await stored_file(rig, (await rig.transcript(BUDI))[0]) == photo()


async def test_kapsos_transcript_is_the_text_and_the_audio_stays_with_staff(open_rig):
    rig = await open_rig(listener, channel="kapso", model=GEMINI)
    rig.sim.model.script = Script("Are you safe?")
    budi = rig.customer(BUDI)

    reply = await budi.send(budi.provider.transcribed(BUDI, OPUS, "the kitchen is on fire"))

    assert reply == f"{ADVICE}\n\nAre you safe?"
    [request] = rig.sim.model.requests
    assert (request.last_user_text, request.audio) == ("[voice note, transcribed] the kitchen is on fire", 0)
    assert await stored_file(rig, (await rig.transcript(BUDI))[0]) == OPUS


async def test_a_transcript_answers_a_guided_question(open_rig):
    rig = await open_rig("damage", channel="kapso")
    denise = rig.customer(BUDI)
    await denise.say("hi")
    await denise.tap(denise.received[-1].choices[0][0])

    assert (await denise.send(denise.provider.voice(BUDI, OPUS))).startswith(
        f"{TYPE_IT}\n\nWhat is the full name"
    )
    await denise.send(denise.provider.transcribed(BUDI, OPUS, "Denise Carter"))
    assert "Denise Carter" in await denise.say("review")


@on_both
async def test_a_voice_note_goes_to_the_model_in_the_chain_that_can_hear(open_rig, channel):
    rig = await open_rig(listener, channel=channel, model=[OPENAI, GEMINI])
    rig.sim.model.script = Script("I hear you.", then=Fail(400))
    budi = rig.customer(BUDI)

    assert await budi.send(budi.provider.voice(BUDI, OPUS)) == "I hear you."
    assert await budi.send(budi.provider.voice(BUDI, OPUS)) == TYPE_IT
    assert [(each.api, each.audio) for each in rig.sim.model.requests] == [("gemini", 1)] * 2


@pytest.mark.parametrize(("model", "expired"), [(OPENAI, False), (GEMINI, True)])
async def test_a_voice_note_that_no_model_can_hear_costs_no_call(open_rig, model, expired):
    rig = await open_rig(listener, channel="whatsapp", model=model)
    budi = rig.customer(BUDI)
    note = budi.provider.voice(BUDI, OPUS)
    if expired:
        del budi.provider.media[item_of(note)["audio"]["id"]]

    assert await budi.send(note) == TYPE_IT
    assert rig.sim.model.count == 0
    assert expired or await stored_file(rig, (await rig.transcript(BUDI))[0]) == OPUS
