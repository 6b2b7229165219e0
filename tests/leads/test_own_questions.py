"""Sarah with a business's own questions: the dental clinic of her page in the manual."""

import tomllib

import pytest
from pydantic import ConfigDict

from frontdesk import ConfigError, Record
from frontdesk.admin import export
from frontdesk.config import Config
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.testing.script import Fail, Output, Script
from tests.console.conftest import visit  # noqa: F401
from tests.docs.pages import ROOT, blocks
from tests.fixtures import GEMINI, OPENAI, photo
from tests.leads.common import PHONE, WARM, talk
from tests.views.steps import filled, give

[CLINIC] = [
    tomllib.loads(block.code)["assistants"]["clinic"]
    for block in blocks(ROOT / "docs" / "leads.md")
    if "assistants.clinic" in block.code
]
FAQ = "# Tanya jawab\n\n## Berapa biaya scaling?\n\nBiaya scaling adalah Rp 350.000 per kunjungan.\n"
SETTINGS = "/console/settings/assistant"
LEADS = "/console/records/assistant/Lead"


@pytest.fixture
def open_clinic(open_sarah):
    return lambda **options: open_sarah(
        **{"settings": CLINIC["settings"], "texts": CLINIC["texts"], **options}
    )


async def exported(rig):
    return await rig.desk.store.read(export.rows, rig.desk.deployments["assistant"])


def points(row):
    return {key.removeprefix("points."): value for key, value in row.items() if key.startswith("points.")}


async def test_a_patient_is_asked_scored_and_handed_off_with_no_model(open_clinic, visit):  # noqa: F811
    rig = await open_clinic()
    ayu = rig.customer(PHONE)
    assert "Klinik Senyum" in await ayu.say("halo")
    assert (await ayu.say("aku ayu kak")).endswith("Salam kenal, Kak Ayu! Perlu perawatan apa?")
    assert (await ayu.say("mau pasang kawat gigi")).endswith("Anggarannya berapa?")
    await rig.wait(23.5 * 3600)
    assert "kita lanjut" in ayu.received[-1].text and ayu.received[-1].text.endswith("Anggarannya berapa?")
    assert (await ayu.say("sekitar 6 juta")).endswith("Mau datang hari apa?")
    assert (await ayu.say("kemarin")).endswith("Mau datang hari apa?")
    assert "Resepsionis kami" in await ayu.say("besok")

    [row] = await exported(rig)
    assert (row["treatment"], row["budget"], row["visit"]) == ("braces", 6_000_000, "2027-01-06")
    assert points(row) == {"name": 5, "treatment": 30, "budget": 20, "visit": 10, "engagement": 15}
    assert (row["score"], row["reason"], "team_size" in row) == (80, "hot_lead", False)
    [alert] = rig.sim.alerts.received
    assert all(each in alert.body for each in ("treatment 30", "Treatment: Braces", "Budget: 6,000,000"))
    staff = await visit(rig, "ana@example.org", "agent")
    listed = (await staff.get(LEADS)).text
    assert "Ayu Braces" in listed and "Answered 1 100% Warm or hot 1 100% Then handed off 1" in listed
    assert "Treatment 30 of 40" in (await staff.get(f"{LEADS}/id/{row['id']}")).text


@pytest.mark.parametrize("model", [GEMINI, OPENAI])
async def test_the_model_is_given_the_clinics_schema(open_clinic, model):
    rig = await open_clinic(model=model)
    tom = rig.customer(PHONE)
    rig.sim.model.script = Script(
        Output(reply="Your budget?", name="Tom", treatment="implant", budget=-5, visit="2026-12-01"),
        Output(reply="Which day?", budget=2e6, visit="2027-02-20"),
    )
    assert await tom.say("Hello, I am Tom and I lost a tooth") == "Your budget?"
    [row] = await exported(rig)
    assert (row["treatment"], row["budget"], row["visit"]) == ("implant", None, None)
    assert "front desk" in await tom.say("I have 2 million, and can come on 20 February")

    request = rig.sim.model.requests[-1]
    fields = list(request.output_schema["properties"])
    assert (fields[:4], fields[-1]) == (["name", "treatment", "budget", "visit"], "reply")
    assert "team_size" not in str(request) and "Missing budget" in str(request.messages)
    assert points((await exported(rig))[0]) == {
        "name": 5,
        "treatment": 40,
        "budget": 10,
        "visit": 0,
        "engagement": 15,
    }


async def test_she_quotes_the_faqs_prices_and_no_others_until_that_is_switched_off(open_clinic, visit):  # noqa: F811
    rig = await open_clinic(model=GEMINI)
    await (await rig.desk.libraries.library()).add_document("leads", "faq.md", FAQ)
    ayu, question = rig.customer(PHONE), "berapa biaya scaling?"
    rig.sim.model.script = Script(
        Output(reply="Biaya scaling adalah Rp 350.000 per kunjungan [1].", asked_price=True),
        Output(reply="Bisa, Rp 200.000 saja.", asked_price=True),
        then=Fail(429, "insufficient_quota"),
    )
    assert "350.000" in await ayu.say(question)
    assert (await ayu.say("scaling Rp 200.000 bisa?")).startswith("Soal harga")
    assert "350.000" in await ayu.say(question)

    admin = await visit(rig, "ana@example.org", "admin")
    form = filled(await admin.get(SETTINGS), "assistant")
    del form["quote_prices"]
    await admin.ask("POST", SETTINGS, data=[(name, each) for name in form for each in form[name]])
    assert "350" not in await ayu.say(question)
    assert (await ayu.say("Ayu")).endswith("Perlu perawatan apa?")


async def test_she_says_the_clinics_words_on_data_in_both_modes(open_clinic):
    rig = await open_clinic(model=GEMINI)
    rig.sim.model.script = Script(
        Output(reply="Aman.", asked_data_use=True), then=Fail(429, "insufficient_quota")
    )
    for text, language in (
        ("data saya nanti dipakai buat apa?", "id"),
        ("what will you do with my details?", "en"),
    ):
        assert CLINIC["settings"]["data_use"][language] in await rig.customer(PHONE).say(text)


async def test_every_other_kind_of_question(open_sarah):
    questions = {
        "rooms": {
            "ask": "Rooms?",
            "choices": ["Hall", "Bath"],
            "several": True,
            "points": {"Hall": 7, "Bath": 9},
        },
        "urgency": {"ask": "Urgent?", "type": "yes_no", "points": {"no": 1, "yes": 20}},
        "pictures": {"ask": "Pictures?", "type": "photos", "points": 3},
        "phone": {"ask": "Phone?", "type": "phone", "points": 2},
    }
    rig = await open_sarah(model=GEMINI, settings={"questions": questions})
    rig.sim.model.script = Script(Output(reply="Oke.", rooms=["Hall", "Bath"], urgency=False))
    await rig.customer(PHONE).show(photo(), "dua ruangan, tidak buru-buru")
    [row] = await exported(rig)
    assert points(row) == {"rooms": 16, "urgency": 1, "pictures": 3, "phone": 2, "engagement": 15}
    assert (row["pictures"], row["reason"]) == (1, "cold_lead")


class StoredLead(Record):
    """Whatever it is given."""

    model_config = ConfigDict(extra="allow")

    @classmethod
    def kind(cls):
        return "Lead"


async def test_a_lead_stored_before_there_were_other_questions_opens_whole(open_clinic, visit):  # noqa: F811
    answers = {
        "business_type": "toko roti",
        "team_size": 2,
        "pain_points": "ribet",
        "goals": "rapi",
        "urgency": "medium",
    }
    parts = {
        "name": 5,
        "business_type": 10,
        "team_size": 15,
        "pain_points": 20,
        "goals": 10,
        "engagement": 15,
    }
    old = StoredLead(name="Eko", score=75, tier="hot", stage="handoff", breakdown=parts, **answers)
    for settings, prefix in (({}, ""), (CLINIC["settings"], "earlier.")):
        rig = await open_clinic(settings=settings)
        if not settings:
            await give(rig, old)
        [row] = await exported(rig)
        assert {name: row[prefix + name] for name in answers} == answers
        assert (row["name"], row["score"], parts.items() <= points(row).items()) == ("Eko", 75, True)
        page = await (await visit(rig, "ana@example.org", "agent")).get(f"{LEADS}/id/{old.id}")
        assert "toko roti" in page.text and "Pain points 20 of" in page.text
        await rig.stop()


async def test_an_open_lead_keeps_its_points_and_its_timers_when_the_questions_change(open_sarah):
    settings = {"hot_score": 100}
    rig = await open_sarah(settings=settings)
    await talk(rig.customer(PHONE), *WARM[:-1])
    settings.update(CLINIC["settings"])
    await rig.restart()
    tono = rig.customer(PHONE)

    await rig.wait(23.5 * 3600)
    assert tono.received[-1].text.endswith("Perlu perawatan apa?")
    await tono.tap("Scaling")
    [row] = await exported(rig)
    assert (row["earlier.business_type"], row["points.team_size"], row["score"]) == ("cuci sepatu", 10, 55)
    await rig.wait(6 * 24 * 3600)
    assert (await exported(rig))[0]["reason"] == "warm_lead"


@pytest.mark.parametrize(
    ("name", "question", "error"),
    [
        ("kind_of", {"choices": ["a"], "points": {"b": 50}}, "points has 'b', which is not one of a"),
        ("age", {"points": [{"min": 1, "points": 50}]}, "points by range are for"),
        ("age", {"type": "integer", "points": [{"min": 5, "max": 1, "points": 50}]}, "min is more than max"),
        ("age", {"points": {"a": 50}}, "points by choice are for"),
        ("age", {"points": 101}, "questions.age.points"),
        ("age", {}, "at most 25 points"),
        ("reason", {"points": 50}, "settings.questions: the name 'reason' is taken"),
        ("reply", {"points": 50}, "'reply' is taken"),
        ("Age", {"points": 50}, "small letters"),
        ("name", {"type": "integer", "points": 50}, "the lead's own name"),
    ],
)
def test_questions_that_cannot_work_are_refused(name, question, error):
    settings = {"questions": {name: {"ask": "?", **question}}}
    with pytest.raises(ConfigError, match=error):
        Deployment("sarah", Config(assistants={"sarah": {"use": "leads", "settings": settings}}))
