from datetime import timedelta

import pytest

from frontdesk import Assistant, Knowledge
from frontdesk.store import messages, search
from frontdesk.testing.script import Fail, Output, Script
from tests.console.scene import PHONE, Repair, fill, open_shop, path_of
from tests.fixtures import OPENAI

INBOX = "/console/conversations"


@pytest.fixture
async def rig(open_rig):
    return await open_shop(open_rig)


@pytest.fixture
async def ana(rig, visit):
    return await visit(rig, "ana@example.org", "agent")


async def listed(client, **query):
    answer = await client.get(INBOX, **query)
    assert answer.status == 200
    return [each.text for each in answer.page.select(".conversation strong")]


async def writes(rig, name, *texts):
    """Someone with this name writes on WhatsApp, and the model says "OK."."""
    names = rig.sim.providers["whatsapp"].names
    phone = next((each for each in names if names[each] == name), f"1555010{len(names) + 1:04}")
    names[phone] = name
    rig.sim.model.script = Script("OK.")
    await rig.customer(phone).say(*texts)
    await rig.wait(15)
    return await path_of(rig, phone)


async def test_each_view_lists_what_it_says(open_rig, database_url, visit):
    rig = await open_shop(open_rig, database_url=database_url)
    ana = await visit(rig, "ana@example.org", "agent")
    await ana.post(f"{await writes(rig, 'Done', 'hello')}/close", seen="1")
    await writes(rig, "Asker", "a person")
    burning = await writes(rig, "Burning", "the dryer is on fire")
    await ana.post(f"{burning}/claim")
    rig.sim.providers["whatsapp"].faults.add(Fail(400, 131026))
    await writes(rig, "Unreached", "hello")

    assert await listed(ana) == ["Unreached", "Burning", "Asker"]
    views = {
        "waiting": "Asker",
        "urgent": "Burning",
        "mine": "Burning",
        "failed": "Unreached",
        "closed": "Done",
    }
    for view, name in views.items():
        assert await listed(ana, view=view) == [name], view
    assert await listed(ana, channel="web") == await listed(ana, assistant="other") == []
    assert await listed(ana, view="nonsense", page="-1", channel="whatsapp") == await listed(ana)

    bo = await visit(rig, "bo@example.org", "agent")
    assert "ana@example.org has already claimed" in (await bo.post(f"{burning}/claim")).text
    await ana.post(f"{burning}/hand-back", seen="1")
    assert await listed(ana, view="urgent") == await listed(ana, view="mine") == []


async def test_search_finds_words_and_people_however_they_are_typed(
    open_rig, database_url, visit, monkeypatch
):
    rig = await open_shop(open_rig, database_url=database_url)
    ana = await visit(rig, "ana@example.org", "agent")
    await writes(rig, "JOSÉ Peña", "¿Cuánto cuesta la REPARACIÓN? Mi pedido es AB-1234, jose@example.org")
    await ana.post(f"{await writes(rig, 'Budi', 'mesin cuci rusak')}/close", seen="1")

    for query in ("reparacion cuanto", "Repar", "ab-1234", "jose@example.org", "pena jose", "(555) 010-0001"):
        assert await listed(ana, q=query) == ["JOSÉ Peña"], query
    assert await listed(ana, q="rusak") == await listed(ana, q="bud") == ["Budi"]
    for query in ("rusak pedido", '" OR * NEAR(', "%", "_", "\0", "q:* | z", "[a-z]", "ß İ 漢字", "x" * 5000):
        assert "Budi" not in await listed(ana, q=query), query

    first = (await rig.transcript(PHONE))[0]
    await rig.desk.store.write(messages.retract, first.id)
    assert await listed(ana, q="pedido") == []
    monkeypatch.setattr(search, "MOST_MATCHES", 1)
    assert await listed(ana, q="ok") == ["Budi"]
    assert "older matches are left out" in (await ana.get(INBOX, q="ok")).text


async def test_a_note_stays_private_and_the_assistant_learns_what_staff_said(rig, ana):
    path, customer = await writes(rig, "Rosa", "hello"), rig.customer(PHONE)
    await ana.post(f"{path}/messages", text="She is a regular", kind="note")
    for _ in range(2):  # The answer to the first was lost.
        await ana.post(f"{path}/messages", text="It will be $40", key="1")
    await rig.wait(15)
    assert [each.text for each in customer.received] == ["OK.", "It will be $40"]

    assert await customer.say("and when?") == ""
    assert await listed(ana, view="waiting") == ["Rosa"]
    assert "just written again" in (await ana.post(f"{path}/close", seen="1")).text
    await ana.post(f"{path}/hand-back", seen="2")
    await writes(rig, "Rosa", "thanks")
    heard = str(rig.sim.model.requests[-1].messages)
    assert "[a member of staff wrote] It will be $40" in heard and "regular" not in heard


async def test_only_what_was_shown_is_marked_read(rig, ana):
    path = await writes(rig, "Rosa", "one", "two", "three")
    await ana.post(f"{path}/read", seen="2")
    assert (await ana.get(INBOX)).page.select_one(".conversation .count").text == "1 unread"


async def test_once_the_window_has_closed_only_a_template_goes(rig, ana):
    path = await writes(rig, "Rosa", "hello")
    assert "23h left to reply" in (await ana.get(path)).text
    await rig.wait(timedelta(hours=25))
    assert "you can send only an approved template" in (await ana.get(path)).text
    assert (await ana.post(f"{path}/messages", text="Hello?")).status == 422
    await ana.post(f"{path}/template", name="ready", language="en_US", **{"blank-item": "kettle"})
    await rig.settle()
    assert rig.customer(PHONE).received[-1].text == "Your kettle is ready."


async def test_a_failed_send_can_be_retried_or_dismissed(rig, ana):
    for action, sent, shown in (("dismiss", [], "Not delivered"), ("retry", ["OK."], "Delivered")):
        rig.sim.providers["whatsapp"].faults.add(Fail(400, 131026))
        path = await writes(rig, "Rosa", "hello")
        message = (await ana.get(path)).page.select_one(f"form[action$={action}] [name=message]")
        await ana.post(f"{path}/{action}", message=message["value"])
        await rig.settle()
        assert [each.text for each in rig.customer(PHONE).received] == sent
        assert (await ana.get(path)).page.select(".state")[-1].text == shown
        assert await listed(ana, view="failed") == []


async def test_a_channel_fault_shows_until_a_retry_works(rig, ana):
    rig.sim.providers["whatsapp"].faults.add(Fail(401, 190))
    await writes(rig, "Rosa", "hello")
    assert "whatsapp cannot send" in (await ana.get(INBOX)).text
    await ana.post("/console/channels/whatsapp/retry")
    await rig.settle()
    assert [each.text for each in rig.customer(PHONE).received] == ["OK."]
    await rig.settle()
    assert "cannot send" not in (await ana.get(INBOX)).text


async def test_an_alert_that_was_given_up_on_can_be_retried(rig, ana):
    rig.sim.alerts.faults.add(Fail(500), times=None)
    path = await writes(rig, "Rosa", "the dryer is on fire")
    rig.clock.advance(25 * 3600)
    await rig.settle()
    assert await listed(ana, view="failed") == ["Rosa"]
    rig.sim.alerts.faults.clear()
    await ana.post(f"{path}/jobs", retry="1")
    await rig.settle()
    assert await listed(ana, view="failed") == []
    assert "URGENT" in str(rig.sim.alerts.received)


async def test_the_transcript_shows_media_quotes_and_records_and_why_explains_a_reply(rig, ana):
    page = (await ana.get(await fill(rig, "The kettle leaks"))).page
    assert (await ana.get(page.select_one(".said img")["src"])).headers["Content-Type"] == "image/jpeg"
    voice = await ana.get(page.select_one("audio")["src"])
    assert (voice.headers["Content-Type"], voice.body) == ("audio/ogg", b"OggS")
    assert "Noted" in page.select_one("blockquote").text
    record = await ana.get(page.select_one("#about .record a")["href"])
    assert record.page.h1.text.strip() == "The kettle leaks"

    why = await ana.get(page.find("a", string="Why?")["href"])
    steps = [" ".join(each.text.split()) for each in why.page.select(".steps h3")]
    asked = "Asked openai:gpt-6.1-terra"
    assert steps == ["They wrote", "Context given", asked, "Called order", asked, "The reply"]
    assert f"Tokens {(await rig.traces(PHONE))[0].tokens:,}" in why.text
    assert '"fault": "The kettle leaks"' in why.text


async def test_a_long_conversation_is_read_in_parts(rig, ana):
    path = await writes(rig, "Rosa", *(f"line{number:03}" for number in range(150)))
    latest = await ana.get(path)
    assert "line149" in latest.text and "line010" not in latest.text
    found = await ana.get((await ana.get(INBOX, q="line010")).page.select_one(".conversation")["href"])
    assert found.page.select_one(".sought .said").text.strip() == "line010"
    assert "Later messages" in found.text


async def test_linked_people_share_their_records_but_only_an_admin_links_an_account(rig, ana, visit):
    repairs = await fill(rig, "The kettle leaks")
    rig.sim.model.script = Script("OK.", "OK.")
    await rig.customer("200", on="messenger").say("hello")
    other = await path_of(rig, "200")
    [button] = (await ana.get(f"{other}/link", q="kettle")).page.select("[name=other]")
    linked = await ana.post(f"{other}/link", other=button["value"])
    assert linked.page.select_one(f"#about a[href='{repairs}']")
    assert (await rig.records(Repair))[0].owner == (await rig.conversation("200")).person_id

    member = await visit(rig, "member@example.org")
    headers = {"Authorization": f"Bearer account.{member.csrf}"}
    await member.ask("POST", "/chat/web/messages", data={"text": "hi"}, headers=headers)
    await rig.settle()
    account = (await rig.conversation("member@example.org")).id
    assert "an admin has to" in (await ana.post(f"{other}/link", other=account)).text


async def test_the_link_in_an_old_alert_follows_its_conversation_through_merges(rig, ana, visit):
    first, second, third = [await writes(rig, name, "hello") for name in ("Rosa", "Rosita", "R. Delgado")]
    for kept, joined in ((second, first), (third, second)):
        await ana.post(f"{kept}/link", other=joined.rpartition("/")[2])
    assert (await ana.get(first)).path == third
    refused = await (await visit(rig, "bo@example.org", "agent", workspace="other")).get(first)
    assert (refused.status, refused.path) == (404, first)


async def test_why_shows_each_sentences_verdict(open_rig, visit):
    rig = await open_rig(
        Assistant(instructions="Help.", knowledge=Knowledge("shop", must_cite=True)), model=OPENAI
    )
    ana = await visit(rig, "ana@example.org", "agent")
    ruling = Output(rulings=[{"sentence": 1, "verdict": "unsupported"}])
    rig.sim.model.script = Script("Hello! Every repair has a 10 year warranty.", ruling)
    await rig.customer().say("Is there a warranty?")
    link = (await ana.get(await path_of(rig, "200"))).page.find("a", string="Why?")
    verdicts = (await ana.get(link["href"])).page.select(".verdict p:first-child")
    assert [each.text for each in verdicts] == [
        "No fact to check Hello!",
        "Left out Every repair has a 10 year warranty.",
    ]


async def test_staff_see_what_a_message_refers_to(open_rig, visit):
    rig = await open_rig(Assistant(instructions=""), channel="whatsapp")
    budi, number = rig.customer(PHONE), rig.sim.whatsapp
    mugs = {"product_retailer_id": "mug-large", "quantity": 2, "item_price": 12, "currency": "USD"}
    question = number.about_product(PHONE, "Is it in stock?", "<b>mug-small</b>")
    await budi.send(number.placeholder(question), question)
    await budi.send(number.message(PHONE, "order", {"product_items": [mugs]}))
    await budi.send(number.message(PHONE, "contacts", [{"emails": [{"email": "siti@example.org"}]}]))

    staff = await visit(rig, "ana@example.org", "agent")
    shown = (await staff.get(f"/console/conversations/{(await rig.conversation(PHONE)).id}")).text

    assert "About product <b>mug-small</b> Is it in stock?" in shown
    assert "Order 2 × mug-large at 12 USD each" in shown
    assert "Contact siti@example.org" in shown
    assert "took this message back" not in shown
