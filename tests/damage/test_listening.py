"""Guided Sara listens to the whole message, loses nothing and does not guess."""

import random
from datetime import UTC, date, datetime

import pytest

from frontdesk.assistants.damage.report import Report
from tests.damage.steps import file, fill_in
from tests.fixtures import photo

WEDNESDAY = datetime(2027, 3, 10, 16, tzinfo=UTC).timestamp()
REQUIRED = {
    "name": "Ruth Hale",
    "address": "12 Oak St, Katy TX",
    "residence_type": "House",
    "description": "Wind damaged it",
}


@pytest.fixture
async def rig(open_rig):
    return await open_rig("damage", start=WEDNESDAY)


async def latest(rig):
    return (await rig.records(Report))[-1]


def buttons(customer):
    return [label for label, _ in customer.received[-1].choices]


async def say(customer, text):
    """Nobody here is in danger, and says so if asked."""
    reply = await customer.say(text)
    return await customer.tap("No") if "Is anyone in danger" in reply else reply


async def asked(customer, name):
    await customer.say("new report")
    for field, answer in REQUIRED.items():
        if field == name:
            return
        await say(customer, answer)
    await customer.tap("Yes")
    if name == "water_depth_inches":
        await customer.say("water came over the outlets")
    await customer.send(customer.provider.tap(customer.id, name, f"field:{name}"))


UNTIDY = [
    ("water", ["no water upstairs but 3 feet downstairs"], {"water": "at_outlets", "water_depth_inches": 36}),
    ("residents", ["me and my mom shes 82 and 2 kids"], {"residents": ("over_60", "children")}),
    ("conditions", ["trees are fine, power is out"], {"conditions": ("no_power",)}),
    ("extent", ["the shed is destroyed, house is ok"], {"extent": "cosmetic"}),
    ("phone", ["dont call 281 555 0142 its dead, use 713 555 0199"], {"phone": "(713) 555-0199"}),
    ("address", ["hold on my battery is at 5%"], {"address": None}),
    (
        "address",
        ["412 oak st pasadena 77502, its a house, my cell is 281 555 0142"],
        {"address": "412 oak st pasadena 77502", "residence_type": "house", "phone": "(281) 555-0142"},
    ),
    ("address", ["88 Elm St", "Baytown 77520"], {"address": "88 Elm St, Baytown 77520"}),
    ("address", ["Baytown", "88 Elm St"], {"address": "88 Elm St, Baytown"}),
    ("address", ["12 Asylum Ave, Baytown 775201234"], {"address": "12 Asylum Ave, Baytown 77520-1234"}),
    ("name", ["Maria Lopez thanks"], {"name": "Maria Lopez"}),
    ("name", ["Her name is Ida Cole, I'm her son"], {"name": "Ida Cole", "contact": "I'm her son"}),
    (
        "description",
        ["big oak came thru the roof. can someone come tarp it?", "the fence blew over too"],
        {"description": "big oak came thru the roof. can someone come tarp it?\nthe fence blew over too"},
    ),
    ("home_insurance", ["yeah state farm"], {"home_insurance": True}),
    ("flood_insurance", ["no i dont"], {"flood_insurance": False}),
    ("damaged_on", ["anoche"], {"damaged_on": date(2027, 3, 9)}),
    ("damaged_on", ["el sábado"], {"damaged_on": date(2027, 3, 6)}),
    ("damaged_on", ["the 5th, no wait 6th"], {"damaged_on": date(2027, 3, 6)}),
    ("damaged_on", ["monday oh i meant sunday"], {"damaged_on": date(2027, 3, 7)}),
    ("damaged_on", ["el lunes, digo el domingo"], {"damaged_on": date(2027, 3, 7)}),
    ("damaged_on", ["a week before monday"], {"damaged_on": date(2027, 3, 1)}),
    ("damaged_on", ["two days after saturday"], {"damaged_on": date(2027, 3, 8)}),
    ("residents", ["my husband and me, our children are at their grannys"], {"residents": ()}),
    ("urgent_needs", ["we are all set on water"], {"urgent_needs": None}),
    (
        "urgent_needs",
        ["fine on food, but we need diapers"],
        {"urgent_needs": "fine on food, but we need diapers"},
    ),
    ("description", ["a pine fell on the shed and crushed our van"], {"extent": None}),
    ("description", ["some walls are cracked"], {"extent": None}),
    ("description", ["entró el agua y perdí todo"], {"extent": None}),
    (
        "phone",
        ["our neighbors house is destroyed, mine just lost some shingles"],
        {"description": "Wind damaged it\nour neighbors house is destroyed, mine just lost some shingles"},
    ),
    ("water_depth_inches", ["2 and a half feet"], {"water_depth_inches": 30}),
    ("water_depth_inches", ['about 6"'], {"water_depth_inches": 6}),
    ("water_depth_inches", ["1 metro"], {"water_depth_inches": 39.4}),
    ("water_depth_inches", [".5 feet"], {"water_depth_inches": 6}),
    ("water_depth_inches", ["3 steps", "4 or 5 feet"], {"water_depth_inches": None}),
]


async def test_untidy_answers_store_the_right_value(rig):
    for number, (question, typed, expected) in enumerate(UNTIDY):
        customer = rig.customer(str(number))
        await asked(customer, question)
        for text in typed:
            await say(customer, text)
        report = await latest(rig)
        assert {name: getattr(report, name) for name in expected} == expected, typed


async def test_a_first_message_fills_the_report_which_is_filed_before_the_rest_is_asked(rig, denise):
    reply = await say(
        denise, "I'm Ida Cole, 9 Fern Ln in Lufkin. Its a trailer. A pine crushed the back bedroom"
    )
    assert "• Name: Ida Cole\n• Address: 9 Fern Ln in Lufkin\n• Type of place: Mobile home" in reply

    reply = await denise.tap("Yes")
    assert (await latest(rig)).status == "completed"
    assert "Your case number" in reply and "needed urgently" in reply
    assert "What phone number" in await denise.say("no")
    assert "Take care" in await denise.say("thanks, bye")


async def test_words_written_before_a_report_is_started_go_into_it(rig, denise):
    await say(denise, "hail broke three of our windows")
    assert "• What happened: hail broke three of our windows" in await denise.tap("Start a report")


async def test_what_is_picked_out_is_said_back_and_what_is_unsure_is_offered(rig, denise):
    await asked(denise, "damaged_on")
    assert "• Date of damage: Saturday, March 6, 2027" in await say(denise, "it was on saturday")

    await denise.say("change")
    await denise.say("phone")
    await say(denise, "281 555 0142 or 713 555 0199")
    assert (await latest(rig)).phone is None
    assert buttons(denise)[:2] == ["281 555 0142", "713 555 0199"]
    await denise.tap("713 555 0199")
    assert (await latest(rig)).phone == "(713) 555-0199"


async def test_the_read_back_takes_corrections_in_words(rig, denise):
    await fill_in(denise, address="1520 Calle Pino, Baytown TX")
    assert "1502 Calle Pino, Baytown TX" in await say(denise, "no, la dirección es 1502 Calle Pino")
    assert "1502 Calle Nogal, Baytown TX" in await say(denise, "sorry its Nogal not Pino")
    assert "Dennis Carter" in await say(denise, "no, the name is Dennis Carter")
    await denise.say("no")
    assert len(buttons(denise)) <= 10


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("ok but the address is 316", "316 Elm St apt 2, Katy TX"),
        ("no it is unit 9", "314 Elm St unit 9, Katy TX"),
        ("no, el depto es 9", "314 Elm St depto 9, Katy TX"),
        ("yes but the apt is 9", "314 Elm St apt 9, Katy TX"),
    ],
)
async def test_part_of_an_address_is_corrected_in_its_place(rig, denise, typed, address):
    await fill_in(denise, address="314 Elm St apt 2, Katy TX")
    assert address in await say(denise, typed)
    assert (await latest(rig)).address == address


@pytest.mark.parametrize("typed", ["yes but its 316", "yeah except the address is off by two"])
async def test_a_correction_that_is_not_understood_is_asked_about(rig, denise, typed):
    await fill_in(denise, address="314 Elm St, Katy TX")
    await say(denise, typed)
    await say(denise, "yes")
    assert (await latest(rig)).status == "pending"


@pytest.mark.parametrize(
    ("question", "typed"),
    [
        ("residents", "only me, im 54, the kids moved away"),
        ("residents", "None of these"),
        ("urgent_needs", "nothing much"),
    ],
)
async def test_saying_that_nothing_applies_moves_on(rig, denise, question, typed):
    await asked(denise, question)
    await say(denise, typed)
    report = await latest(rig)
    assert question in report.skipped and not report.has(question)


@pytest.mark.parametrize(
    "typed",
    [
        "the neighbors house is destroyed, mine just lost shingles",
        "a tree fell on the house next door, ours only lost the gutters",
    ],
)
async def test_a_sentence_is_added_to_the_account_whole(rig, denise, typed):
    await fill_in(denise)
    await say(denise, typed)
    report = await latest(rig)
    assert report.description.endswith(typed) and report.extent != "destroyed"


async def test_another_address_replaces_nothing_until_they_say_which(rig, denise):
    await file(denise)
    await say(denise, "77 Larch Dr, Katy TX")
    assert buttons(denise)[:2] == ["77 Larch Dr, Katy TX", "Start a report"]
    await denise.tap("Start a report")
    addresses = [each.address for each in await rig.records(Report)]
    assert addresses == ["418 Pecan Hollow Dr, Baytown TX", "77 Larch Dr, Katy TX"]


async def test_a_wrong_phone_or_photo_can_be_removed(rig, denise):
    await fill_in(denise)
    await say(denise, "my cell is 281 555 0142")
    for colour in ("red", "green", "blue"):
        await denise.show(photo(colour))
    first, *_ = (await latest(rig)).photos

    await say(denise, "delete that last picture")
    await denise.tap("No")
    await denise.tap("Photos")
    await denise.tap("Remove the last one")
    await denise.tap("No")
    await denise.tap("Phone")
    await denise.tap("Remove it")
    assert ((await latest(rig)).photos, (await latest(rig)).phone) == ((first,), None)


@pytest.mark.parametrize(
    ("question", "way_out"), [("phone", "move on"), ("residence_type", "asked a person")]
)
async def test_nobody_gets_the_same_refusal_three_times(denise, question, way_out):
    await asked(denise, question)
    replies = [await say(denise, "blorp") for _ in range(2)]
    assert "Talk to a person" in buttons(denise)
    replies.append(await say(denise, "blorp"))
    assert len({each.split("\n")[0] for each in replies}) == 3
    assert way_out in replies[-1]


async def test_staff_see_the_persons_own_words_without_private_numbers(rig, denise, visit):
    await fill_in(denise)
    await say(denise, "the gate code is <b>4417</b>, my ssn is 123-45-6789")
    staff = await visit(rig, "rosa@example.org", "agent")
    page = (await staff.get(f"/console/records/assistant/Report/id/{(await latest(rig)).id}")).text
    assert "In their own words" in page and "the gate code is <b>4417</b>, my" in page
    assert "6789" not in page


PIECES = (
    *(
        "Ida Cole",
        "88 Elm St",
        "Baytown 77520",
        "its a trailer",
        "the roof leaks",
        "2 ft of water inside",
        "we rent",
    ),
    *(
        "281 555 0142",
        "hold on",
        "is this fema?",
        "can you send a crew",
        "no flood insurance",
        "anoche",
        "bye",
    ),
    *(
        "sorry thats wrong",
        "thats all",
        "se cayó la cerca",
        "I smell gas",
        "no",
        "yes",
        "I have another property",
        "🙏",
    ),
)


@pytest.mark.parametrize("seed", range(6))
async def test_no_messages_words_are_lost_from_the_record(rig, denise, seed):
    """Whatever is asked, tapped or sent in between. Each message has a made-up word, so that it can be traced."""
    dice, written = random.Random(seed), []
    for _ in range(25):
        offered = [id for _, id in denise.received[-1].choices] if denise.received else []
        harmless = [id for id in offered if id != "guided:person" and not id.startswith("entry:")]
        if harmless and dice.random() < 0.4:
            await denise.send(denise.provider.tap("denise", "button", dice.choice(harmless)))
        burst = [
            dice.choice([" ", ", ", ". "]).join(
                [*dice.sample(PIECES, dice.randint(0, 3)), f"zx{len(written) + n}q"]
            )
            for n in range(dice.choice([1, 1, 2]))
        ]
        written += burst
        await (
            denise.show(photo(), burst[0]) if len(burst) == 1 and dice.random() < 0.15 else denise.say(*burst)
        )
        if any(id.startswith("safety:") for _, id in denise.received[-1].choices):
            await denise.tap("No")
        if (await rig.conversation("denise")).status == "handoff":
            await denise.say("continue")
        await rig.wait(dice.choice([30, 30, 30, 8 * 3600]))
    await denise.send(denise.provider.tap("denise", "Start a report", "guided:start"))

    kept = {each for report in await rig.records(Report) for each in report.in_their_words}
    assert [each for each in written if each not in kept] == []
    assert not [step for trace in await rig.traces("denise") for step in trace.steps if "error" in step]
