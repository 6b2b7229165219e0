"""A completed form can be changed and cancelled, in both modes."""

from typing import Annotated, Literal

import pytest

from frontdesk import Ask, Assistant, Form, Intake, Turn
from frontdesk.testing.script import Call, Say, Script
from tests.fixtures import OPENAI

SIZES = {
    "S": {"en": "Small", "es": "Pequeño", "id": "Kecil"},
    "L": {"en": "Large", "es": "Grande", "id": "Besar"},
}


def cakes(language="en"):
    questions = {
        "name": {"ask": "Name?", "required": True},
        "size": {
            "ask": "Size?",
            "choices": {size: SIZES[size][language] for size in SIZES},
            "required": True,
        },
        "quantity": {"ask": "How many?", "type": "integer", "min": 1, "required": True},
        "note": {"ask": "A note?"},
    }
    form = {"title": "Orders", "start": "Order a cake", "questions": questions}
    return {"instructions": "You take cake orders.", "languages": [language], "form": form}


async def order(customer, large="Large"):
    for message in ("Order a cake", "Ana", large, "2", "Happy birthday Leo"):
        await customer.say(message)
    await customer.tap(customer.received[-1].choices[0][0])


async def stored(rig):
    forms = await rig.records(rig.desk.deployments["assistant"].assistant.intake.form)
    return [(each.size, each.quantity, each.status) for each in forms]


@pytest.mark.parametrize(
    ("language", "changes", "cancel", "yes"),
    [
        (
            "en",
            ["make that a small one", "oops, I meant the large ones", "can you change it to small please"],
            "I don't need the cakes anymore",
            "yeah cancel it",
        ),
        (
            "es",
            ["mejor que sean pequeños", "perdón, quise decir grande", "cámbielo a pequeño por favor"],
            "quisiera cancelar el pedido",
            "sí, quiero cancelar",
        ),
        (
            "id",
            ["ganti yang kecil ya kak", "eh maksudnya yang besar", "tolong ubah jadi kecil"],
            "maaf kak, pesanannya mau dibatalkan",
            "iya batalkan aja",
        ),
    ],
)
async def test_words_change_and_cancel_it_with_no_model(open_rig, language, changes, cancel, yes):
    rig = await open_rig(None, **cakes(language))
    ana = rig.customer()
    await order(ana, SIZES["L"][language])
    for said, size in zip(changes, "SLS", strict=True):
        assert SIZES[size][language] in await ana.say(said), said
        assert await stored(rig) == [(size, 2, "completed")], said

    assert "Ana" in await ana.say(cancel)
    assert await stored(rig) == [("S", 2, "completed")]
    await ana.say(yes)
    assert await stored(rig) == [("S", 2, "cancelled")]
    await rig.wait(3600)
    told = "\n".join(f"{each.title}\n{each.body}" for each in rig.sim.alerts.received)
    assert told.count("New in Orders") == 1 and "Changed in Orders" in told and "Cancelled in Orders" in told
    assert f"{SIZES['S'][language]} (was: {SIZES['L'][language]})" in told


async def test_buttons_do_the_same_and_tell_two_orders_apart(open_rig):
    rig = await open_rig(None, **cakes())
    ana = rig.customer()
    await order(ana)
    await order(ana, "Small")
    for label in ("Change something", "Large", "Quantity"):
        await ana.tap(label)
    await ana.say("4")
    await ana.say("actually make it 3")
    await ana.tap("3")
    assert 'For "Size" I have' in await ana.say("sorry, I want small")
    await ana.tap("Leave it as it is")
    for label in ("Cancel it", "Small, 2"):
        await ana.tap(label)
    assert "changed nothing" in await ana.say("nah, leave it")
    await ana.say("cancel my order")
    await ana.tap("Small, 2")
    assert 'press "Yes"' in await ana.say("yes but only one of them")
    assert await stored(rig) == [("L", 3, "completed"), ("S", 2, "completed")]
    assert await ana.tap("Yes") == "It is cancelled."
    assert await stored(rig) == [("L", 3, "completed"), ("S", 2, "cancelled")]


@pytest.mark.parametrize(
    ("language", "said", "denial"),
    [
        ("en", "yes but make it small", "I don't want to cancel my order"),
        ("es", "sí, pero que sea pequeño", "no quiero cancelar nada"),
        ("id", "iya tapi yang kecil aja", "jangan dibatalkan ya kak"),
    ],
)
async def test_a_yes_with_a_change_is_read_back_again(open_rig, language, said, denial):
    rig = await open_rig(None, **cakes(language))
    ana = rig.customer()
    for message in ("Order a cake", "Ana", SIZES["L"][language], "2", "Happy birthday Leo", said):
        await ana.say(message)
    assert await stored(rig) == [("S", 2, "pending")]
    await ana.tap(ana.received[-1].choices[0][0])
    assert "Leo" not in await ana.say(denial)
    assert await stored(rig) == [("S", 2, "completed")]


async def filled_by_a_model(rig, ana, **answers):
    rig.sim.model.script = Script(
        Call("fill_form", answers=answers),
        lambda request: Call("submit_form", form=request.results["fill_form"]["id"]),
    )
    await ana.say("A cake, please")
    await ana.say("looks perfect, send it")
    [form] = await rig.records(rig.desk.deployments["assistant"].assistant.intake.form)
    assert form.status == "completed"
    return form


async def test_a_model_changes_it_and_needs_a_yes_to_cancel(open_rig):
    rig = await open_rig(None, model=OPENAI, **cakes())
    ana = rig.customer()
    form = await filled_by_a_model(rig, ana, name="Ana", size="L", quantity=2, note="Hi")
    script = rig.sim.model.script
    script.add(Call("fill_form", form=form.id, answers={"size": "S"}, skipped=["note"]), Say("Small it is."))
    assert await ana.say("make them small, with no note") == "Small it is."
    assert [each.note for each in await rig.records(type(form))] == [None]

    script.add(Call("cancel_form", form=form.id))
    assert "Size: Small" in await ana.say("cancel it, yes I am sure")
    assert await stored(rig) == [("S", 2, "completed")]
    await ana.tap("Yes")
    script.add(Call("fill_form", form=form.id, answers={"size": "L"}), Say("I can't."))
    await ana.say("make them large")
    assert await stored(rig) == [("S", 2, "cancelled")]


class Cake(Form):
    size: Annotated[Literal["small", "large"] | None, Ask(required=True)] = None


async def test_what_an_own_completed_set_going_is_not_changed_behind_its_back(open_rig):
    baked = []

    class Cakes(Intake[Cake]):
        async def completed(self, turn: Turn, cake: Cake) -> None:
            baked.append(cake.size)

    assistant = Assistant(instructions="Take orders.", form=Cakes(Cake))
    rig = await open_rig(assistant, model=OPENAI)
    ana = rig.customer()
    cake = await filled_by_a_model(rig, ana, size="large")
    rig.sim.model.script.add(Call("fill_form", form=cake.id, answers={"size": "small"}), Say("I can't."))
    await ana.say("make it small")
    assert (baked, await rig.records(Cake)) == (["large"], [cake])
    assert "cancel_form" not in assistant.tools


def test_an_own_way_to_cancel_is_the_only_one():
    assistant = Assistant(instructions="Take orders.", form=Cake)

    @assistant.tool(confirm="Cancel it, for a fee?")
    async def cancel_cake(turn: Turn, cake: Cake) -> None:
        """Cancel a cake."""

    assert "cancel_form" not in assistant.tools | assistant.menu
