"""What a message is, and what it refers to, on each channel."""

import pytest

from frontdesk.testing.script import Script
from tests.fixtures import GEMINI, photo
from tests.whatsapp.shop import listener, shop

ANA = "12025550101"


@pytest.mark.parametrize("type", ["messenger", "whatsapp", "kapso", "telegram"])
async def test_a_files_kind_comes_from_what_it_is(open_rig, type):
    rig = await open_rig(shop, channel=type)
    ana = rig.customer(ANA)

    for content, content_type, name, kind in (
        (photo(), "image/jpeg", "roof.jpg", "image"),
        (photo(), "application/octet-stream", "ROOF.JPG", "image"),
        (b"ID3", "audio/mpeg", "call.mp3", "audio"),
        (b"<svg/>", "image/svg+xml", "logo.svg", "document"),
        (b"%PDF", "application/pdf", "roof.jpg.pdf", "document"),
    ):
        await ana.send(ana.provider.document(ANA, content, content_type, name))
        [file] = (await rig.transcript(ANA))[-2].attachments
        assert (file.kind, bool(file.media_id)) == (kind, True)


async def test_a_voice_note_that_messenger_serves_as_a_video_is_heard(open_rig):
    rig = await open_rig(listener, model=GEMINI)
    rig.sim.model.script = Script("I hear you.")
    ana = rig.customer(ANA)

    assert await ana.send(ana.provider.voice(ANA, b"ftypisom")) == "I hear you."
    assert [each.audio for each in rig.sim.model.requests] == [1]


@pytest.mark.parametrize("type", ["messenger", "whatsapp", "kapso"])
async def test_the_model_is_told_of_the_product_in_this_turn_and_the_next(open_rig, type):
    rig = await open_rig(listener, channel=type, model=GEMINI)
    rig.sim.model.script = Script(then="Yes.")
    ana = rig.customer(ANA)

    await ana.send(ana.provider.about_product(ANA, "Is it in stock?", "mug-large"))
    await ana.say("In blue too?")

    first, second = rig.sim.model.requests
    assert first.last_user_text == "[about: product mug-large] Is it in stock?"
    assert "mug-large" in str(second)


async def test_messenger_names_a_shared_product_and_an_ad(open_rig):
    ana = (await open_rig(shop)).customer(ANA)
    shared, from_ad = ana.provider.text(ANA, ""), ana.provider.text(ANA, "How much?")
    mug = {"id": "9", "retailer_id": "mug-large", "title": "Mug", "subtitle": "$12"}
    shared["message"]["attachments"] = [{"type": "template", "payload": {"product": {"elements": [mug]}}}]
    from_ad["message"]["referral"] = {"source": "ADS", "ads_context_data": {"ad_title": "Mug sale"}}

    assert await ana.send(shared) == "Heard: [about: product mug-large, Mug, $12]"
    assert await ana.send(from_ad) == 'Heard: [about: the ad "Mug sale"] How much?'


async def test_telegram_gives_a_cards_details_and_a_quote_that_we_never_stored(open_rig):
    ana = (await open_rig(shop, channel="telegram")).customer(ANA)
    vcard = "BEGIN:VCARD\r\nTEL;CELL:+62812\r\nitem1.EMAIL;type=WORK:siti@example.org\r\nADR:;;1 Main St;Bogor\r\n"
    card = {"first_name": "Siti", "phone_number": "+62812", "vcard": vcard}
    old = {"message_id": 9000, "text": "Mugs are $12"}

    assert (
        await ana.send(ana.provider.message(ANA, contact=card))
        == "Heard: [contact Siti, +62812, siti@example.org, 1 Main St, Bogor]"
    )
    for quoting, heard in (({}, "Mugs are $12"), ({"quote": {"text": "$12"}}, "$12")):
        question = ana.provider.message(ANA, text="Still?", reply_to_message=old, **quoting)
        assert await ana.send(question) == f"Heard: [replying to: {heard}] Still?"


@pytest.mark.parametrize("type", ["whatsapp", "telegram"])
async def test_an_edit_that_changes_nothing_is_not_answered(open_rig, type):
    ana = (await open_rig(shop, channel=type)).customer(ANA)
    await ana.send(first := ana.provider.text(ANA, "5 staff"))

    wordings = ["5 staff", "15 staff", "15 staff", "5 staff"]
    answered = [bool(await ana.send(ana.provider.edit(ANA, first, text))) for text in wordings]

    assert answered == [False, True, False, True]
