"""Sarah with a scripted model: these test what code does with its output."""

import pytest

from frontdesk.testing.script import Fail, Output, Script
from tests.fixtures import GEMINI, OPENAI, photo
from tests.leads.common import PHONE, latest_lead

FAQ = """# Tanya jawab

## Apakah ada aplikasi Android?

Aplikasi tersedia untuk Android dan iPhone.

## Paket apa saja yang tersedia?

Paket Usaha mencakup 3 admin dan dijual Rp 450.000 per bulan.
"""


@pytest.fixture
async def rig(open_sarah):
    return await open_sarah(model=GEMINI)


async def answered(customer, text, reply="Oke, Kak.", **fields):
    customer.rig.sim.model.script = Script(Output(reply=reply, **fields))
    return await customer.say(text)


def last_prompt(rig):
    return "\n".join(text for _, text in rig.sim.model.requests[-1].messages)


@pytest.mark.parametrize(
    ("channel", "model"), [("whatsapp", GEMINI), ("kapso", GEMINI), ("whatsapp", OPENAI)]
)
async def test_halo_becomes_a_handoff_at_one_call_a_turn(open_sarah, channel, model):
    rig = await open_sarah(channel=channel, model=model)
    nadia = rig.customer(PHONE)
    assert await answered(nadia, "halo", "Pagi, Kak! Namanya siapa?") == "Pagi, Kak! Namanya siapa?"
    assert "Selamat pagi" in last_prompt(rig)
    await answered(nadia, "Nadia, toko kosmetik", name="Nadia", business_type="toko kosmetik")
    await answered(nadia, "berempat", team_size=4)
    assert "Missing team_size" in last_prompt(rig) and "Missing name" not in last_prompt(rig)
    notice = await answered(
        nadia,
        "kewalahan, mau otomatis",
        "Ada lagi?",
        pain_points=["kewalahan"],
        goals="otomatis",
        urgency="high",
    )

    assert "konsultan" in notice and "Ada lagi?" not in notice
    assert (rig.sim.model.count, len(nadia.received)) == (4, 4)
    [alert] = rig.sim.alerts.received
    assert "Score: 90/100, hot" in alert.body
    await nadia.say("ditunggu")
    assert rig.sim.model.count == 4


async def test_corrections_refusals_zero_and_bad_values(rig):
    eko = rig.customer(PHONE)
    await answered(eko, "Eko, 5 org, telat bales", name="Eko", team_size=5, pain_points=["telat bales"])
    assert (await latest_lead(rig)).score == 70
    await answered(eko, "eh belum ada admin", team_size=0, pain_points=[], urgency="none")
    await answered(eko, "Eka", name="Eka", team_size=-2, goals=" ", declined=["business_type"])
    lead = await latest_lead(rig)
    assert (lead.name, lead.team_size, lead.pain_points, lead.score) == ("Eka", 0, "telat bales", 50)
    assert [question.name for question in lead.missing()] == ["goals"]

    await answered(eko, "sebenarnya aman", declined=["pain_points"])
    assert "Declined: business_type" in last_prompt(rig)
    lead = await latest_lead(rig)
    assert (lead.pain_points, lead.urgency, lead.score) == (None, "none", 20)


async def test_she_never_gives_or_confirms_a_price(rig):
    eko = rig.customer(PHONE)
    fixed = "Soal harga, nanti konsultan kami yang jelaskan sesuai kebutuhan ya.\n\nBoleh tahu namanya siapa?"
    assert await answered(eko, "200rb dapet?", "Dapet dong!", asked_price=True) == fixed
    assert await answered(eko, "ceritain paketnya", "Mulai 199rb aja, Kak!") == fixed
    long = "Kami bisa bantu 3 admin membalas 500 chat per hari. " * 4
    assert await answered(eko, "terus?", long.strip()) == long.strip()


async def test_signals_end_the_questions(rig):
    for number, (signal, reason, said) in enumerate(
        [
            ({"wants_person": True}, "user_requested", "konsultan"),
            ({"request": "quote"}, "quote", "konsultan"),
            ({"not_interested": True}, "not_interested", "tidak apa-apa"),
            ({"opt_out": True, "not_interested": True}, "opted_out", "MULAI"),
        ]
    ):
        customer = rig.customer(f"62811000001{number}")
        assert said in await answered(customer, "begini kak", "Namanya siapa?", **signal)
        assert (await latest_lead(rig)).reason == reason
    assert await answered(customer, "jadi deh, saya Eko", "Halo lagi!", name="Eko") == "Halo lagi!"
    assert (await latest_lead(rig)).stage == "qualifying"

    spammer = rig.customer(PHONE)
    assert await answered(spammer, "SLOT GACOR hari ini", spam=True) == ""
    await rig.wait(24 * 3600)
    assert (spammer.received, (await latest_lead(rig)).reason) == ([], "spam")


async def test_the_model_cannot_switch_language_on_borrowed_words(rig):
    eko = rig.customer(PHONE)
    await answered(eko, "halo")
    await answered(eko, "fashion online", language="en")
    assert (await latest_lead(rig)).language == "id"
    await answered(eko, "bookings answered automatically overnight", language="en")
    assert (await latest_lead(rig)).language == "en"


async def test_she_sees_a_photo_and_only_twenty_messages(rig):
    eko = rig.customer(PHONE)
    rig.sim.model.script = Script(
        then=lambda request: Output(reply="Ya.") if request.output_schema else "RINGKAS"
    )
    for number in range(13):
        await eko.say(f"pesan ke-{number}.")
    await eko.send(eko.provider.photo(PHONE, photo()))
    request = next(each for each in rig.sim.model.requests if each.images)
    prompt = "\n".join(text for _, text in request.messages)
    assert "RINGKAS" in prompt and "Missing name" in prompt
    assert "pesan ke-3." in prompt and "pesan ke-2." not in prompt


@pytest.mark.parametrize(
    "failure", [Fail(429, "insufficient_quota"), '{"reply": "Oke", "team_size": "banyak"}']
)
async def test_guided_mode_carries_on_where_the_model_failed(rig, failure):
    eko = rig.customer(PHONE)
    await answered(eko, "Eko, bengkel", name="Eko", business_type="bengkel")
    rig.sim.model.script = Script(then=failure)
    assert "berapa orang" in await eko.say("7")
    await eko.say("berdua")
    assert (await latest_lead(rig)).team_size == 2


async def test_the_faq_answers_questions_without_its_prices(rig):
    await (await rig.desk.libraries.library()).add_document("leads", "faq.md", FAQ)
    eko = rig.customer(PHONE)

    reply = "Aplikasi tersedia untuk Android dan iPhone [1]. Boleh tahu namanya siapa?"
    assert "Android dan iPhone" in await answered(eko, "ada aplikasi android?", reply, asked_question=True)
    await answered(eko, "Eko", "Salam kenal, Kak Eko! Usahanya apa?", name="Eko")
    assert "Sources" not in last_prompt(rig)
    await answered(eko, "paket apa saja yang tersedia?", "Paket Usaha mencakup 3 admin [1]. Usahanya apa?")
    assert "3 admin" in last_prompt(rig) and "450" not in last_prompt(rig)
    assert rig.sim.model.count == 4  # The last reply is no quotation, so it is judged.

    rig.sim.model.script = Script(then=Fail(429, "insufficient_quota"))
    quoted = await eko.say("paket apa saja yang tersedia?")
    assert "3 admin" in quoted and "450" not in quoted


async def test_the_model_is_told_that_a_question_is_no_request(open_sarah):
    rig = await open_sarah(model=GEMINI)
    reply = await answered(
        rig.customer(PHONE), "is there a free trial?", "May I ask your name?", asked_question=True
    )
    sent = str(rig.sim.model.requests[0].body)
    assert reply == "May I ask your name?"
    assert "Asking whether one exists, or how it works, is a question and no request" in sent
