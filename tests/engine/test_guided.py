"""A form, with no model and no code of the assistant's own."""

from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Literal

import pytest
from pydantic import Field

from frontdesk import Ask, Assistant, Form
from frontdesk.testing.script import Call, Fail, Say, Script
from tests.fixtures import OPENAI


class Order(Form):
    name: Annotated[str | None, Ask("Your name?", required=True)] = None
    size: Annotated[Literal["small", "extra_large"] | None, Ask(required=True)] = None
    candles: Annotated[Annotated[int, Field(ge=0, le=120)] | None, Ask("How many candles?")] = None
    day: Annotated[date | None, Ask("For which day?")] = None


bakery = Assistant(title="Bakery", instructions="You take cake orders.", form=Order)
NEW_YEAR = datetime(2030, 1, 1, 12, tzinfo=UTC).timestamp()


@pytest.fixture
async def rig(open_rig):
    return await open_rig(bakery, start=NEW_YEAR)


@pytest.fixture
async def ana(rig):
    """Has just been asked for her name."""
    ana = rig.customer("ana")
    assert (await ana.say("hello")).startswith("Hello! I'm Bakery")
    assert await ana.tap("Get started") == "Your name?"
    return ana


async def order(rig):
    [order] = await rig.records(Order)
    return order


async def test_a_form_is_asked_read_back_corrected_and_completed(rig, ana):
    await ana.say("Ana", "*Ruiz*")
    await ana.say("2")
    assert "couldn't use that" in await ana.say("a million")
    await ana.say("0")
    read_back = await ana.say("March 3")
    assert "• Name: Ana *Ruiz*\n• Size: Extra large\n• Candles: 0\n• Day: Sunday, March 3, 2030" in read_back

    await ana.tap("No")
    await ana.tap("Name")
    assert "• Name: Anna" in await ana.say("Anna")
    assert (await order(rig)).status == "pending"
    assert await ana.say("yes") == "Thank you, it has been sent."
    assert (await order(rig)).data() == {
        "status": "completed",
        "skipped": [],
        "in_their_words": ["Ana", "*Ruiz*", "a million", "0", "March 3", "Anna"],
        "name": "Anna",
        "size": "extra_large",
        "candles": 0,
        "day": "2030-03-03",
    }


async def test_control_words_questions_and_small_talk_are_never_answers(rig, ana):
    for text in (
        "skip",
        "review",
        "Hi!",
        "thanks",
        "yes",
        "no",
        "???",
        "Is it gluten free?",
        "how much is it",
        "finish",
    ):
        assert (await ana.say(text)).endswith("Your name?")
    assert (await ana.send(ana.provider.sticker("ana"))).endswith("Your name?")
    assert (await order(rig)).name is None

    assert "asked a person" in await ana.say("can I speak to a real person")


async def test_speaking_of_others_who_want_a_person_asks_for_none(ana):
    assert "asked a person" not in await ana.say("customers want to talk to a person")
    assert "asked a person" in await ana.say("talk to someone please")


async def test_optional_questions_can_be_skipped_one_by_one_or_all_at_once(rig, ana):
    await ana.say("Ana")
    await ana.say("small")
    assert await ana.say("I don't know") == "For which day?"
    assert "Please check this" in await ana.tap("Finish now")
    assert (await order(rig)).skipped == ("candles", "day")


async def test_words_written_before_a_question_was_sent_do_not_answer_it(rig):
    ana = rig.customer("ana")
    await ana.say("hello")
    ana.provider.faults.add(Fail(400, 613, retry_after=10))
    await ana.tap("Get started")
    await ana.say("for Saturday")
    await rig.wait(11)

    assert (await order(rig)).name is None


async def test_a_button_from_an_earlier_question_changes_nothing(rig, ana):
    await ana.say("Ana")
    small = dict(ana.received[-1].choices)["Small"]
    await ana.tap("Extra large")

    assert (await ana.send(ana.provider.tap("ana", "Small", small))).endswith("How many candles?")
    assert (await order(rig)).size == "extra_large"


async def test_each_mode_continues_the_others_form(open_rig):
    rig = await open_rig(bakery, model=OPENAI)
    ana = rig.customer("ana")
    rig.sim.model.script = Script(
        Call("fill_form", answers={"size": "small"}), Say("Any candles?"), then=Fail(401)
    )
    await ana.say("a small cake")

    assert (await ana.say("seven")).endswith("one step at a time.\n\nYour name?")
    await ana.say("Ana")
    id = (await order(rig)).id
    rig.sim.model.script = Script(Call("submit_form", form=id))
    assert "• Name: Ana\n• Size: Small\n\n" in await ana.say("that is all I need")
    assert '"missing":["candles","day"]' in rig.sim.model.requests[-1].messages[-2][1]
    await ana.tap("Yes")
    assert (await order(rig)).status == "completed"


async def test_a_reply_to_a_timers_message_is_no_answer_to_the_forms_question(open_rig):
    class Visit(Form):
        name: Annotated[str | None, Ask(required=True)] = None

    assistant = Assistant(instructions="", form=Visit)

    @assistant.timer
    async def check_in(turn):
        turn.say("How was your last visit?")

    @assistant.before_turn
    async def plan(turn):
        turn.set_timer(check_in, timedelta(hours=1))

    rig = await open_rig(assistant, quiet_hours=[])
    ana = rig.customer()
    await ana.say("hi")
    await ana.tap("Get started")
    await rig.wait(timedelta(hours=2))
    assert "Name?" in await ana.say("Lovely")
    assert [each.name for each in await rig.records(Visit)] == [None]


@pytest.mark.parametrize("question", ["do your pies have eggs", "does the lemon cake contain milk"])
async def test_a_question_needs_no_question_mark(rig, question):
    ana, ben = rig.customer("ana"), rig.customer("ben")
    greeting = await rig.customer("cy").say("hello")
    assert await ana.say(question) == await ben.say(f"{question}?") != greeting
