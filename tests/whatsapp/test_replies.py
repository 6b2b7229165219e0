import pytest
from hypothesis import given
from hypothesis import strategies as st

from frontdesk import Choice
from frontdesk.channels import Outgoing
from frontdesk.channels.whatsapp.number import render
from frontdesk.core.texts import escape
from frontdesk.testing.simulator.whatsapp.number import as_shown, id_of
from tests.whatsapp.shop import BUDI, on_both, shop


async def test_choices_are_buttons_then_a_list_then_text(rig):
    budi, long = rig.customer(BUDI), "Twenty-five characters ok"
    for labels, form in (
        (["A", "B", "C"], "button"),
        (["A", "B", "C", "D"], "list"),
        (["A", long], "list"),
        (["Same", "Same"], "list"),
    ):
        assert await budi.say("|".join(["offer Which?", *labels])) == "Which?"
        assert (budi.received[-1].form, [label for label, _ in budi.received[-1].choices]) == (form, labels)

    row = {"id": "pick:1", "title": "Twenty-five characters…", "description": long}
    picked = budi.provider.message(BUDI, "interactive", {"type": "list_reply", "list_reply": row})
    assert await budi.send(picked) == f"Heard: {long}"

    assert (await budi.say("offer Which?|" + "|".join("ABCDEFGHIJK"))).endswith("10. J\n11. K")
    assert await budi.say(f"offer {'x' * 1100}|A|B") == f"{'x' * 1100}\n\n1. A\n2. B"
    assert len(budi.received) == 7


async def test_markdown_becomes_whatsapps_own_in_one_message(rig):
    budi = rig.customer(BUDI)

    reply = await budi.say(
        "say # Hours\n\n**Open** *daily*, ~~not~~ [here](https://s.example/a_b)\n\n| Day | Time |\n|-|-|\n| Mon | 9 |"
    )

    assert reply == "*Hours*\n\n*Open* _daily_, ~not~ here: https://s.example/a_b\n\n• Day: Mon, Time: 9"
    assert len(budi.received) == 1


async def test_a_long_reply_is_split_around_its_link(rig):
    budi, link = rig.customer(BUDI), "https://shop.example/" + "p" * 100

    await budi.say(f"say {'word ' * 810}{link} end")

    assert [each.text for each in budi.received] == [("word " * 810).strip(), f"{link} end"]


async def test_the_next_part_waits_a_while_to_hear_that_the_last_arrived(rig):
    budi = rig.customer(BUDI)
    budi.provider.statuses = ("sent",)

    await budi.say(f"say {'word ' * 2000}")
    assert len(budi.received) == 1
    await budi.send(budi.provider.status(budi.received[0], "delivered"))
    assert len(budi.received) == 2
    await rig.wait(3)
    assert len(budi.received) == 3


@on_both
async def test_a_message_is_marked_read_while_the_reply_is_written(open_rig, channel):
    rig = await open_rig(shop, channel=channel, quiet_seconds=0.5)
    budi = rig.customer(BUDI)
    first, last = budi.provider.text(BUDI, "one"), budi.provider.text(BUDI, "two")

    assert await budi.send(first, last) == "Heard: one / two"
    assert budi.provider.read == [id_of(last)]


words = st.text(st.characters(exclude_categories=["Cs", "Cc", "Z"]), min_size=1, max_size=45)


@pytest.mark.parametrize("repeats", [1, 200])
@given(text=words, labels=st.lists(words, max_size=12), choose=words)
def test_whatever_is_rendered_is_within_the_limits_and_offers_every_choice(repeats, text, labels, choose):
    choices = [Choice(str(number), label) for number, label in enumerate(labels)]

    shown = [as_shown(part, {}) for part in render(Outgoing(escape(text * repeats), choices, choose=choose))]

    offered = "".join(text + "".join(label for label, _ in choices) for _, text, choices in shown)
    assert all(label in offered for label in labels)
