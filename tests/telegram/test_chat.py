from hypothesis import given
from hypothesis import strategies as st
from structlog.testing import capture_logs

from frontdesk import Choice
from frontdesk.channels import Outgoing
from frontdesk.channels.telegram import render
from frontdesk.store import media
from frontdesk.testing.simulator import Fail
from frontdesk.testing.simulator.telegram import as_shown
from tests.fixtures import photo
from tests.whatsapp.shop import shop


async def test_every_type_of_message_reaches_the_assistant(rig, ana):
    bot = ana.provider
    menu = bot.file(b"%PDF", file_name="menu.pdf", mime_type="application/pdf")
    place = {"location": {"latitude": 1.5, "longitude": 2}, "venue": {"title": "Pier", "address": "1 Quay"}}
    link = [{"type": "text_link", "offset": 0, "length": 4, "url": "https://shop.example"}]
    for fields, heard in (
        ({"document": menu, "caption": "see"}, "[document menu.pdf] see"),
        ({"document": menu, "animation": bot.file(b"GIF")}, "[video]"),
        ({"voice": bot.file(b"OggS", mime_type="audio/ogg")}, "[audio]"),
        ({"sticker": {"emoji": "👍"}}, "[sticker 👍]"),
        (place, "[location 1.5, 2.0 Pier, 1 Quay]"),
        ({"contact": {"first_name": "Bo", "phone_number": "+1555"}}, "[contact Bo, +1555]"),
        ({"dice": {"value": 4}}, "[unsupported]"),
        ({"text": "this", "entities": link}, "this https://shop.example"),
    ):
        assert await ana.send(bot.message(ana.id, **fields)) == f"Heard: {heard}"

    ids = [each.media_id for message in await rig.transcript(ana.id) for each in message.attachments]
    files = await rig.desk.store.read(media.get_all, ids[:3])
    assert [files[id].content_type for id in ids[:3:2]] == ["application/pdf", "audio/ogg"]


async def test_groups_notices_and_a_moving_location_get_no_reply(ana):
    bot, group = ana.provider, {"id": -100, "type": "supergroup"}
    pin, tap = bot.pin(ana.id, 1, 2), bot.tap(ana.id, "Yes", "yes")
    tap["callback_query"]["message"]["chat"] = group
    await ana.send(pin)

    await ana.send(
        bot.message(ana.id, text="hello all", chat=group),
        tap,
        bot.message(ana.id, pinned_message=pin["message"]),
        bot.update(edited_message=pin["message"] | {"edit_date": 1}),
        bot.update(my_chat_member={"new_chat_member": {"status": "kicked"}}),
    )
    assert len(bot.sent) == 1
    assert [each.status for each in await ana.rig.transcript(ana.id)] == ["answered", "sent"]


async def test_an_edit_and_a_reply_quote_what_they_are_about(ana):
    bot, first = ana.provider, ana.provider.text(ana.id, "for 2")
    await ana.send(first)
    reply = bot.message(ana.id, text="yes", reply_to_message={"message_id": int(bot.sent[0].id)})

    assert await ana.send(bot.edit(ana.id, first, "for 3")) == "Heard: [editing: for 2] for 3"
    assert await ana.send(reply) == "Heard: [replying to: Heard: for 2] yes"


async def test_start_greets_keeps_its_link_and_is_never_taken_for_an_answer(open_rig):
    rig = await open_rig("damage", channel="telegram")
    ana = rig.customer()

    assert "Sara" in await ana.say("/start flyer")
    assert (await rig.transcript(ana.id))[0].referral == {"ref": "flyer"}
    question = (await ana.tap("Start a report")).splitlines()[-1]
    assert (await ana.say("/start")).endswith(question)


async def test_a_tap_is_answered_and_a_failure_to_answer_it_costs_nothing(ana):
    await ana.say("offer Which?|Tea|Coffee")
    ana.provider.faults.add(Fail(400, message="Bad Request: query is too old"), to="answerCallbackQuery")

    assert await ana.tap("Coffee") == "Heard: Coffee"
    assert [call["text"] for call in ana.provider.called("answerCallbackQuery")] == ["Coffee"]


async def test_markdown_becomes_html_in_which_text_stays_text(ana):
    await ana.say("say **Open** *daily* `a<b` <i>&</i> [here](https://s.example/?a=1&b=2)")

    [sent] = ana.provider.called("sendMessage")
    assert sent["text"] == (
        "<b>Open</b> <i>daily</i> <code>a&lt;b</code> &lt;i&gt;&amp;&lt;/i&gt; here: https://s.example/?a=1&amp;b=2"
    )
    assert sent["link_preview_options"] == {"is_disabled": True}


async def test_typing_is_shown_and_a_burst_of_updates_gets_one_reply(open_rig):
    ana = (await open_rig(shop, channel="telegram", quiet_seconds=30)).customer()

    assert await ana.say("one", "two") == "Heard: one / two"
    assert ana.provider.called("sendChatAction") == [{"chat_id": 200, "action": "typing"}]


async def test_too_many_requests_waits_as_long_as_telegram_asks(rig, ana):
    ana.provider.faults.add(Fail(429, message="Too Many Requests: retry after 40", retry_after=40))

    await ana.say("hi")
    await rig.wait(30)
    assert ana.received == []
    await rig.wait(10)
    assert len(ana.received) == 1


async def test_one_customer_blocking_the_bot_is_no_fault_of_the_channel(rig, ana):
    ana.provider.blocked.add(ana.id)
    await ana.say("hi")

    failed = (await rig.transcript(ana.id))[-1]
    assert failed.status == "failed"
    assert "blocked" in failed.error
    assert await rig.customer("7").say("hi") == "Heard: hi"
    assert [title for title, _ in rig.sim.alerts.received] == ["Assistant: A reply was not delivered"]


async def test_the_token_is_neither_logged_nor_stored(rig, ana):
    bot, secret = ana.provider, ana.provider.token.partition(":")[2]
    bot.faults.add(Fail(502), to="getFile")
    bot.faults.add(Fail(404, message=f"Not Found: /bot{bot.token}/sendMessage"), to=ana.id)
    with capture_logs() as logs:
        await ana.send(bot.photo(ana.id, photo()))
        await rig.wait(120)

    assert [each.text for each in ana.received] == ["Heard: [image]"]
    assert {"job_failed", "send_failed"} <= {each["event"] for each in logs}
    assert secret not in f"{logs} {rig.sim.alerts.received}"
    files = [each for each in rig.desk.store.data_dir.rglob("*") if each.is_file()]
    assert not any(secret.encode() in each.read_bytes() for each in files)


PIECES = [*"*_`~[]()<>&#|\\ \n", "**", "~~", "<b>", "</b>", "&lt;", "word", "🌧️", "\n\n", "> ", "```"]


@given(
    text=st.lists(st.sampled_from(PIECES), max_size=20).map("".join),
    repeats=st.sampled_from([1, 1, 1, 150]),
    labels=st.lists(st.text("aé<&🌧", min_size=1, max_size=45), max_size=4),
)
def test_whatever_is_rendered_is_taken_and_offers_every_choice(text, repeats, labels):
    choices = [Choice(label * 3, label) for label in labels]

    shown = [as_shown(part) for part in render(Outgoing(f"Hi {text} " * repeats, choices))]

    assert all(label in str(shown) for label in labels)
