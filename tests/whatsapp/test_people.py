import asyncio

import pytest
from sqlalchemy import func, select

from frontdesk import Assistant, Turn
from frontdesk.store import people, schema
from frontdesk.testing.script import Call, Script
from frontdesk.testing.simulator import AcceptThenHang
from tests.fixtures import OPENAI
from tests.whatsapp.shop import BUDI, BUDI_ID, SITI, Note, on_both, shop


async def count(rig, table):
    return await rig.desk.store.read(lambda tx: tx.run(select(func.count()).select_from(table)).scalar())


async def link(rig):
    """WhatsApp names Budi's number and id together, in something that needs no answer."""
    number = rig.sim.whatsapp
    number.user_ids[BUDI] = BUDI_ID
    assert await number.post(number.message(BUDI, "reaction", {"emoji": "👍"})) == 200


@on_both
async def test_someone_with_no_number_is_answered_and_keeps_their_history_when_one_appears(rig):
    hidden, budi = rig.customer(BUDI_ID), rig.customer(BUDI)
    assert await hidden.say("note a") == "Notes: a"

    budi.provider.user_ids[BUDI], budi.provider.names[BUDI] = BUDI_ID, "Budi"
    assert await budi.say("note b") == "Notes: a, b"

    person = await rig.desk.store.read(people.get, (await rig.conversation(BUDI)).person_id)
    assert (person.name, person.phone, len(await rig.transcript(BUDI))) == ("Budi", f"+{BUDI}", 4)


@pytest.mark.parametrize("forms", [("5215512345678", "525512345678"), ("551187654321", "5511987654321")])
async def test_both_forms_of_a_mexican_or_brazilian_number_are_one_conversation(rig, forms):
    await rig.customer(forms[0]).say("note a")

    assert await rig.customer(forms[1]).say("note b") == "Notes: a, b"
    assert await count(rig, schema.conversations) == 1


async def test_a_number_is_one_person_on_both_channel_types(open_rig):
    rig = await open_rig(shop, channel="whatsapp", channels=lambda sim: {"kapso": sim.kapso.settings})
    await rig.customer(BUDI).say("note a")

    assert await rig.customer(BUDI, on="kapso").say("note b") == "Notes: a, b"
    assert await rig.customer(SITI, on="kapso").say("note c") == "Notes: c"


async def test_a_shared_parent_id_merges_nobody(rig):
    for sender in (BUDI, SITI):
        event = rig.sim.whatsapp.text(sender, f"note {sender}", from_parent_user_id="ID.ENT.9")
        assert await rig.customer(sender).send(event) == f"Notes: {sender}"


async def test_a_new_number_keeps_everything_and_the_old_ones_next_owner_gets_nothing(rig):
    budi, moved = rig.customer(BUDI), rig.customer(SITI)
    await budi.say("note a")
    await budi.say("remind 1")
    notice = budi.provider.new_number(BUDI, SITI)

    assert await budi.send(notice) == ""
    await rig.wait(3600)
    assert [each.text for each in moved.received] == ["It has been\n1 hours."]
    assert await budi.say("note stranger") == "Notes: stranger"
    await budi.send(notice)
    assert await moved.say("note b") == "Notes: a, b"


async def test_a_new_id_is_learnt_from_either_notice(rig):
    number = rig.sim.whatsapp
    await rig.customer("ID.1").say("note a")
    await rig.customer("ID.9").say("note private")
    update, system = number.text("ID.2", ""), number.text("ID.3", "")
    update["field"], update["value"]["messages"] = "user_id_update", []
    update["value"]["user_id_update"] = [{"user_id": {"previous": "ID.1", "current": "ID.2"}}]
    name = "X changed from ID.9 to ID.3"
    notice = {
        "type": "user_changed_user_id",
        "user_id": "ID.3",
        "body": f"User {name} changed from ID.2 to ID.3",
    }
    system["value"]["messages"] = [{"id": "wamid.1", "timestamp": "1", "type": "system", "system": notice}]

    await number.post(update, system)

    assert await rig.customer("ID.3").say("note b") == "Notes: a, b"


async def test_a_merge_keeps_both_histories_records_and_timers(open_rig, database_url):
    rig = await open_rig(shop, channel="whatsapp", database_url=database_url)
    budi, hidden = rig.customer(BUDI), rig.customer(BUDI_ID)
    for customer, texts in (
        (budi, ["note a", "remind 1", "remind 3"]),
        (hidden, ["note b", "remind 2", "remind 3"]),
    ):
        for text in texts:
            await customer.say(text)
    await hidden.say("STOP")

    await link(rig)

    assert [await count(rig, schema.people), await count(rig, schema.conversations)] == [1, 1]
    assert (await rig.conversation(BUDI)).opted_out
    assert len(await rig.transcript(BUDI)) == 14
    assert await budi.say("note c") == "Notes: a, b, c"
    assert len({each.owner for each in await rig.records(Note)}) == 1
    await budi.say("START")
    await rig.wait(4 * 3600)
    assert [each.text[-8:] for each in budi.received[5:]] == ["1 hours.", "2 hours.", "3 hours."]


async def test_a_merge_keeps_a_takeover_and_the_question_last_asked(open_rig, database_url):
    rig = await open_rig("damage", channel="whatsapp", database_url=database_url)
    budi, hidden, siti = rig.customer(BUDI), rig.customer(BUDI_ID), rig.customer(SITI)
    await budi.say("hi")
    await hidden.say("hi")
    await hidden.tap(hidden.received[-1].choices[0][0])
    await link(rig)

    await budi.say("Budi Santoso")
    assert "Budi Santoso" in await budi.say("review")

    await siti.say("hi")
    await siti.send(siti.provider.staff_reply("ID.2", "Rina here"))
    siti.provider.user_ids[SITI] = "ID.2"
    assert await siti.say("hello?") == ""


@pytest.mark.parametrize("writer", [BUDI, BUDI_ID])
async def test_a_turn_under_way_in_a_merge_is_run_again_and_writes_once(open_rig, database_url, writer):
    clerk = Assistant(instructions="Take notes.")

    @clerk.tool
    async def note(turn: Turn, text: str) -> Note:
        """Keep a note."""
        return turn.records.add(Note(text=text))

    async def merge_meanwhile(request):
        await link(rig)
        return "A stale reply."

    rig = await open_rig(clerk, channel="whatsapp", database_url=database_url, model=OPENAI)
    noting = Call("note", text="a")
    rig.sim.model.script = Script("One.", "Two.", noting, merge_meanwhile, noting, "Noted.")
    await rig.customer(BUDI).say("by number")
    await rig.customer(BUDI_ID).say("by id")

    await rig.customer(writer).say("note a")

    assert [each.text for each in rig.sim.whatsapp.sent] == ["One.", "Two.", "Noted."]
    assert {"by number", "by id"} <= {text for _, text in rig.sim.model.requests[-1].messages}
    assert [each.owner for each in await rig.records(Note)] == [(await rig.conversation(BUDI)).person_id]
    assert [each.outcome for each in await rig.traces(BUDI)].count("discarded") == 1


async def test_a_send_under_way_in_a_merge_is_not_repeated(open_rig, database_url):
    rig = await open_rig(shop, channel="whatsapp", database_url=database_url)
    number = rig.sim.whatsapp
    number.statuses = ()
    await rig.customer(BUDI).say("first")
    number.faults.add(AcceptThenHang(0.3))
    await number.post(number.text(BUDI_ID, "second"))
    await number.wait_for(BUDI_ID)

    await link(rig)
    await rig.wait(60)

    assert [each.text for each in number.sent] == ["Heard: first", "Heard: second"]
    assert (await rig.transcript(BUDI))[-1].status == "sent"


async def test_messages_that_race_a_merge_are_all_answered(open_rig, database_url):
    rig = await open_rig(shop, channel="whatsapp", database_url=database_url)
    number = rig.sim.whatsapp
    for index in range(4):
        phone, id = f"62812{index}", f"ID.{index}"
        await rig.customer(phone).say("by number")
        await rig.customer(id).say("by id")
        racing = [number.text(id, "racing") for _ in range(3)]
        number.user_ids[phone] = id

        statuses = await asyncio.gather(*map(number.post, [number.text(phone, "both"), *racing]))
        await rig.wait(5)

        assert statuses == [200] * 4
    assert await count(rig, schema.conversations) == 4
    assert " ".join(each.text for each in number.sent).count("racing") == 12
