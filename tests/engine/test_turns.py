"""Nothing is lost, nothing happens twice, and a burst gets one reply."""

import asyncio
from datetime import date, timedelta

from sqlalchemy import text

from frontdesk import Assistant
from frontdesk.core.staging import Change
from frontdesk.engine.inbound import arrivals
from frontdesk.store import traces
from frontdesk.testing.script import Say, Script
from tests.databases import store_changes
from tests.engine import rosa
from tests.engine.rosa import BOOK, Booking, Gate, booked, echo, on_booking
from tests.fixtures import OPENAI


async def test_a_redelivered_message_adds_nothing(rig, ana):
    rig.sim.model.script = Script(BOOK, Say("Booked."))
    event = ana.provider.text("ana", "A table, please")

    assert await asyncio.gather(*(ana.provider.post(event) for _ in range(5))) == [200] * 5
    await ana.send(event)

    assert [sent.text for sent in ana.received] == ["Booked."]
    assert len(await rig.records(Booking)) == 1
    [trace] = await rig.traces("ana")
    [body] = await rig.desk.store.read(traces.webhooks_of, trace)
    assert event["message"]["mid"] in body


async def test_a_store_that_cannot_write_answers_503_and_the_redelivery_is_taken(rig, ana):
    async def rename(old, new):
        await rig.desk.store.write(lambda tx: tx.run(text(f"ALTER TABLE {old} RENAME TO {new}")))

    event = ana.provider.text("ana", "hello")
    await rename("webhooks", "gone")
    assert await ana.provider.post(event) == 503
    await rename("gone", "webhooks")

    assert await ana.send(event) == "You said hello"


async def test_a_webhook_that_outlasts_a_shutdown_is_answered_with_503(open_rig, monkeypatch):
    monkeypatch.setattr("frontdesk.web.server._GRACE_SECONDS", 0)
    rig, stuck = await open_rig(rosa.assistant), Gate(None)
    monkeypatch.setattr(arrivals, "receive", lambda *_: stuck(None))
    posted = asyncio.create_task(rig.sim.messenger.post(rig.sim.messenger.text("ana", "hello")))
    await stuck.reached.wait()

    await rig.stop()

    assert await posted == 503


async def test_a_burst_gets_one_reply_even_across_a_restart(open_rig):
    rig = await open_rig(rosa.assistant, model=OPENAI, quiet_seconds=20)
    rig.sim.model.script = Script(then=echo)
    ana = rig.customer("ana")
    for word in ("one", "two", "three"):
        await ana.provider.post(ana.provider.text("ana", word))
        await rig.wait(5)
    await rig.restart()
    await rig.wait(20)

    assert [sent.text for sent in ana.received] == ["You said one + two + three"]
    assert "typing_on" in dict(ana.provider.actions)["ana"]


async def test_a_message_during_the_turn_discards_its_draft_but_not_its_cost(rig, ana):
    gate = Gate(Say("Booked for Ana."))
    rig.sim.model.script = Script(BOOK, gate, then=echo)
    await ana.provider.post(ana.provider.text("ana", "A table"))
    await gate.during(ana.provider.post(ana.provider.text("ana", "no, wait")))
    await rig.settle()

    assert [sent.text for sent in ana.received] == ["You said A table + no, wait"]
    assert await rig.records(Booking) == []
    discarded, committed = await rig.traces("ana")
    assert (discarded.outcome, committed.outcome) == ("discarded", "committed")
    assert discarded.tokens > 0
    assert discarded.cost > 0


async def test_someone_who_never_stops_writing_is_answered_after_two_restarts(rig, ana):
    async def interrupted(request):
        await ana.provider.post(ana.provider.text("ana", str(rig.sim.model.count + 1)))
        return echo(request)

    rig.sim.model.script = Script(interrupted, interrupted, interrupted, then=echo)
    await ana.say("1")

    assert [sent.text for sent in ana.received] == ["You said 1 + 2 + 3", "You said 4"]


async def test_a_turn_runs_again_if_a_record_that_it_read_has_changed(rig, ana):
    booking = await booked(rig, ana)
    gate = Gate(Say("It is under Ana."))
    rig.sim.model.script = Script(gate, lambda request: Say(f"Renamed: {'Anna' in str(request.messages)}"))
    await ana.provider.post(ana.provider.text("ana", "Whose name is it under?"))
    change = Change(booking, booking.changed(name="Anna"))
    await gate.during(
        rig.desk.store.write(store_changes, rig.desk.deployments["assistant"].scope(), [change], "staff")
    )
    await rig.settle()

    assert [sent.text for sent in ana.received] == ["Booked.", "Renamed: True"]


async def test_a_slow_conversation_holds_up_no_other(rig, ana):
    gate = Gate(Say("At last."))
    rig.sim.model.script = Script(gate, then=echo)
    await ana.provider.post(ana.provider.text("ana", "slow"))
    await gate.during(ana.provider.post(ana.provider.text("ben", "quick")), ana.provider.wait_for("ben"))
    await rig.settle()

    assert [sent.text for sent in ana.provider.sent] == ["You said quick", "At last."]


async def test_a_late_message_is_used_and_does_not_move_the_window(rig, ana):
    await ana.say("new")
    opened = (await rig.conversation("ana")).window_opened_at

    assert await ana.send(ana.provider.text("ana", "old", at=rig.clock.now() - 3600)) == "You said old"
    assert (await rig.conversation("ana")).window_opened_at == opened


async def test_a_bad_item_costs_the_batch_nothing(rig, ana):
    odd = ana.provider.text("ben", "half an emoji \ud83d and a \0")
    await ana.send({"sender": 5}, ana.provider.text("ana", "hello"), odd, {**odd, "message": "?"})

    assert {sent.text for sent in ana.provider.sent} == {"You said hello", "You said half an emoji ? and a"}


async def test_quotes_edits_and_deletions_reach_the_model(rig, ana):
    first = ana.provider.text("ana", "four of us")
    await ana.send(first)
    mid, envelope = first["message"]["mid"], {key: first[key] for key in ("sender", "recipient", "timestamp")}
    quoting = ana.provider.text("ana", "this one")
    quoting["message"]["reply_to"] = {"mid": mid}

    assert "[replying to: four of us] this one" in await ana.send(quoting)
    edit = {**envelope, "message_edit": {"mid": mid, "text": "five of us", "num_edit": 1}}
    assert "[editing: four of us] five of us" in await ana.send(edit)
    assert await ana.send({**envelope, "message": {"mid": mid, "is_deleted": True}}) == ""
    assert (await rig.transcript("ana"))[0].text == ""


async def test_timers_and_effects_outlive_a_restart_and_happen_once(rig, ana):
    rosa.kitchen_calls.clear()
    await booked(rig, ana)
    rig.sim.model.script = Script(on_booking("ask_for_reminder"), Say("Will do."))
    await ana.say("Remind me")
    await rig.restart()
    await rig.wait(timedelta(hours=3))

    assert [sent.text for sent in ana.received[2:]] == ["See you on 2030-05-01, Ana."]
    failed, retried = rosa.kitchen_calls
    assert failed == retried
    assert retried[1] == date(2030, 5, 1)


async def test_a_bug_in_the_assistant_gets_an_apology_and_a_person(open_rig, capsys):
    broken = Assistant(instructions="")

    @broken.before_turn
    async def crash(turn):
        raise ValueError(turn.text)

    rig = await open_rig(broken)

    assert "something went wrong" in await rig.customer().say("my secret plan")
    assert "A person is needed" in rig.sim.alerts.received[0][0]
    assert "secret plan" not in "".join(capsys.readouterr())
    assert "Your messages are saved" in await rig.customer().say("hello?")
