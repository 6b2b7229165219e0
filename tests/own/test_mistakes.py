"""Mistakes in an assistant are named when it loads, and records work wherever a signature may have them."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

import frontdesk
from frontdesk import Assistant, ConfigError, Intake, Record, Turn
from frontdesk.config import AssistantConfig, Config
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.testing.script import Call, Script
from tests.fixtures import OPENAI

GAS = {"phrases": ["smell gas"], "advice": "Get out."}


class Booking(Record):
    name: str


class Party(BaseModel):
    bookings: list[Booking]


def load(assistant, **table):
    return Deployment("shop", Config(assistants={"shop": AssistantConfig(use=assistant, **table)}))


def shop(**options):
    return Assistant(instructions="", **options)


def refused(message):
    return pytest.raises(ConfigError, match=re.escape(message))


@pytest.mark.parametrize(
    ("hazards", "en", "es", "message"),
    [
        (["gas"], {"gas": {"phrases": ["smell gas"]}}, {}, "Add hazard.gas.advice to the texts in en"),
        (["gas"], {"gas": {"phrases": ["smell gas"]}}, {"gas": GAS}, "Add hazard.gas.advice"),
        (["gas"], {"gas": GAS | {"advice": ["Get out."]}}, {}, "Add hazard.gas.advice"),
        (["gas"], {}, {}, "Add hazard.gas.advice"),
        (
            ["gas"],
            {"gas": {"advice": "Get out.", "unless": ["gas bill"]}},
            {},
            "Add a list hazard.gas.examples",
        ),
        (["gas"], {"gas": GAS | {"phrases": "smell gas"}}, {}, "Add a list hazard.gas.examples"),
        (["gass"], {"gas": GAS}, {}, "assistants.shop.hazards: gass: unknown hazard. Did you mean gas?"),
        (["gas"], {"gas": GAS}, {"gaz": GAS}, "hazard.gaz: it is not watched for"),
        ([], {"gas": GAS}, {}, "Add it to Assistant(hazards=...)"),
    ],
)
def test_a_hazard_that_could_not_work_is_named(hazards, en, es, message):
    texts = {"en": {"hazard": en}, "es": {"hazard": es}}
    with refused(message):
        load(shop(languages=["en", "es"], hazards=hazards, texts=texts))


@pytest.mark.parametrize("kind", ["phrases", "examples"])
def test_a_hazard_needs_its_advice_and_any_list(kind):
    texts = {"en": {"hazard": {"gas": {kind: ["smell gas"], "advice": "Get out."}}}}
    assert load(shop(languages="en", hazards="gas", texts=texts)).assistant.hazards == ("gas",)


@pytest.mark.parametrize("configured", [True, False])
@pytest.mark.parametrize(
    ("greeting", "message"),
    [
        ("Hi {name}!", "nothing fills in {name}. Remove it, or use {title}."),
        ("Hi {}!", "nothing fills in {}."),
        ("I'm {title.first}", "nothing fills in {title.first}."),
        ("I'm {title :-{", "it has a stray brace."),
    ],
)
def test_a_placeholder_that_nothing_fills_is_named(greeting, message, configured):
    texts = {"en": {"greeting": greeting}}
    with refused(f"assistants.shop.texts.en.greeting: {message}"):
        load(shop(), texts=texts) if configured else load(shop(texts=texts))


def test_a_configured_text_is_held_against_the_one_that_it_replaces():
    texts = {"en": {"ready": "{order.size} is ready"}, "es": {"ready": "Listo, {you}: {order.size}"}}
    assistant = shop(languages=["en", "es"], texts=texts)
    load(assistant, texts={"en": {"ready": "{you}: {order.day}", "done": "Done :-}", "greeting": "{{Hi}}"}})
    for replaced, message in [
        ({"ready": "{size}"}, "texts.en.ready: nothing fills in {size}"),
        ({"done": "Done, {name}"}, "texts.en.done: nothing fills in {name}. Remove it."),
        ({"done": ["Done"]}, "texts.en.done: should be text"),
        ({"words": {"yes": "aye"}}, "texts.en.words.yes: should be a list"),
    ]:
        with refused(message):
            load(assistant, texts={"en": replaced})


def test_a_greeting_that_the_assistant_fills_in_itself_may_have_any_placeholder(converse):
    class Order(frontdesk.Form):
        size: Annotated[str | None, frontdesk.Ask("Size?")] = None

    class Welcome(Intake):
        def greeting(self, turn):
            return turn.translate("greeting", name="friend")

    assistant = shop(form=Welcome(Order), texts={"en": {"greeting": "Hi {name}!"}})
    assert converse(assistant).say("hello").startswith("Hi friend!")


@pytest.mark.parametrize("confirm", ["Cancel {bookng.name}?", {"en": "Cancel {booking.nam}?"}, "cancel"])
def test_a_question_that_names_no_argument_is_named(confirm):
    assistant = shop(texts={"en": {"cancel": "Cancel {name}?"}})

    @assistant.tool(confirm=confirm)
    async def cancel(turn: Turn, booking: Booking) -> None: ...

    with refused("the confirm of cancel: nothing fills in {"):
        load(assistant)


@pytest.mark.parametrize(
    ("indexes", "message"), [(("nam",), "Did you mean name?"), ("name", 'Write ("name",)')]
)
def test_an_index_of_no_field_is_named(monkeypatch, indexes, message):
    monkeypatch.setattr(Booking, "indexes", indexes)
    with refused(message):
        load(shop(records=[Booking]))


@pytest.mark.parametrize("hint", [Booking, Booking | None, list[Booking]])
def test_an_effect_cannot_take_a_record(hint):
    async def tell(key: str, booking: hint) -> None: ...

    with pytest.raises(
        TypeError, match=r"tell cannot take a Booking\. In place of booking, give it the fields"
    ):
        shop().effect(tell)


@pytest.mark.parametrize("hint", [dict[str, Booking], Booking | str, Party, list[list[Booking]]])
def test_a_record_that_the_model_could_invent_is_refused(hint):
    async def change(turn: Turn, booking: hint) -> None: ...

    with pytest.raises(TypeError, match=re.escape("must be Booking, Booking | None or list[Booking]")):
        shop().tool(change)


@pytest.mark.parametrize("hint", [list[Booking], Booking | None, dict[str, tuple[Booking, ...]], Party])
def test_a_record_anywhere_in_a_return_type_is_registered(hint):
    async def find(turn: Turn) -> hint: ...

    assistant = shop()
    assistant.tool(find)
    assert assistant.record_types == {"Booking": Booking}


async def with_bookings(open_rig, assistant):
    @assistant.tool
    async def book(turn: Turn, name: str) -> None:
        turn.records.add(Booking(id=name.upper(), name=name))

    rig = await open_rig(assistant, model=OPENAI)
    for customer, name in (("1", "Ana"), ("1", "Bo"), ("2", "Cy")):
        rig.sim.model.script = Script(Call("book", name=name), "Booked.")
        await rig.customer(customer).say("A table, please")
    return rig, rig.customer("1")


@pytest.mark.parametrize(
    ("hint", "confirm", "own", "anothers", "question", "left"),
    [
        (Booking | None, "Cancel {booking.name}?", "ANA", "CY", "Cancel Ana?", ["Bo", "Cy"]),
        (
            Booking | None,
            "Cancel {booking.name}?",
            {"id": "ANA", "name": "Al"},
            None,
            "Cancel Ana?",
            ["Bo", "Cy"],
        ),
        (
            Annotated[Booking, Field(description="Which")],
            "Sure?",
            "BO",
            {"name": "Al"},
            "Sure?",
            ["Ana", "Cy"],
        ),
        (list[Booking], "Cancel {booking}?", ["ANA", "BO"], ["ANA", "CY"], "Cancel Ana, Bo?", ["Cy"]),
        (Sequence[Booking] | None, "Sure?", ["BO"], ["CY"], "Sure?", ["Ana", "Cy"]),
        (tuple[Booking, ...], "Sure?", ["BO"], ["CY"], "Sure?", ["Ana", "Cy"]),
    ],
)
async def test_records_are_the_persons_own_and_can_be_confirmed(
    open_rig, hint, confirm, own, anothers, question, left
):
    assistant = shop()

    @assistant.tool(confirm=confirm)
    async def cancel(turn: Turn, booking: hint) -> None:
        for each in [booking] if isinstance(booking, Booking) else booking:
            turn.records.delete(each)

    rig, ana = await with_bookings(open_rig, assistant)
    rig.sim.model.script = Script(Call("cancel", booking=anothers), Call("cancel", booking=own))
    assert await ana.say("Cancel it") == question
    assert "error" in str(rig.sim.model.requests[-1].returned)
    assert await ana.tap("Yes") == "Done."
    assert [each.name for each in await rig.records(Booking)] == left


async def test_a_timer_gets_its_records_as_they_are_by_then(open_rig):
    assistant = shop()

    @assistant.timer
    async def remind(turn: Turn, bookings: list[Booking], main: Booking | None = None) -> None:
        turn.say("{names}; {main}", names=", ".join(each.name for each in bookings), main=main)

    @assistant.tool
    async def rename(turn: Turn, bookings: list[Booking]) -> None:
        turn.set_timer(remind, timedelta(hours=1), bookings=bookings)
        turn.records.update(bookings[0], name="Anna")

    rig, ana = await with_bookings(open_rig, assistant)
    rig.sim.model.script = Script(Call("rename", bookings=["ANA", "BO"]), "OK.")
    await ana.say("It is Anna")
    await rig.wait(timedelta(hours=2))
    assert ana.received[-1].text == "Anna, Bo; None"


def test_the_api_is_listed_and_views_is_a_module():
    from frontdesk.views import View

    assert set(dir(frontdesk)) >= {*frontdesk.__all__, "Assistant"}
    assert View is frontdesk.views.View


def test_advice_with_a_placeholder_is_refused():
    texts = {"en": {"hazard": {"gas": GAS | {"advice": "Get out, and call {phone}."}}}}
    with refused("hazard.gas.advice: nothing fills in {phone}"):
        load(shop(hazards=["gas"], texts=texts))


def test_a_hook_that_is_not_async_is_refused():
    assistant = shop()

    @assistant.before_turn
    def look(turn):
        pass

    with refused("before_turn: define look with `async def`"):
        load(assistant)
