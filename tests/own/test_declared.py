"""An assistant that is made in the configuration alone."""

import json
import tomllib

import pytest

from frontdesk import ConfigError
from frontdesk.config import load_config
from frontdesk.engine.desk import Desk
from frontdesk.testing.script import Call, Say, Script
from tests.fixtures import photo

CAKES = """
instructions = "You take cake orders."
languages = ["en", "es"]

[form]
title = "Orders"
start = { en = "Order a cake", es = "Pedir un pastel" }
completed = { en = "We will bake it.", es = "Lo hornearemos." }

[form.questions]
name = { ask = { en = "Your name?", es = "¿Su nombre?" }, label = { en = "Name", es = "Nombre" }, required = true }
size = { ask = "Size?", choices = { S = { en = "Small", es = "Pequeño" }, L = { en = "Large", es = "Grande" } } }
day = { ask = "Day?", type = "date", dates = "future", invalid = "A day to come, please." }
candles = { ask = "Candles?", type = "integer", min = 0, max = 99 }
extras = { ask = "Extras?", choices = ["Nuts", "Fresh cream"], several = true }
email = { ask = "Email?", type = "email" }
phone = { ask = "Phone?", type = "phone" }
kilos = { ask = "Kilos?", type = "number" }
boxed = { ask = "Boxed?", type = "yes_no" }
design = { ask = "A photo?", type = "photos" }
"""
ORDERS = "/console/records/assistant/Form"
MAY_FIRST = 1_903_867_200  # 2030, at noon


async def exported(staff):
    return json.loads((await staff.get(f"{ORDERS}/export/json")).body)


async def test_guided_mode_fills_the_form_in_and_staff_see_it(open_rig, visit):
    rig = await open_rig(None, start=MAY_FIRST, **tomllib.loads(CAKES))
    ana = rig.customer()
    for said, answered in [
        ("hola", "¿"),
        ("quiero pedir un pastel", "¿Su nombre?"),
        ("Ana", "Size?"),
        ("el grande", "Day?"),
        ("2030-04-30", "A day to come, please."),
        ("mañana", "Candles?"),
        ("100", "Candles?"),
        ("0", "Extras?"),
        ("nuts y fresh cream", "Email?"),
        ("ana", "Email?"),
        ("ana@example.org", "Phone?"),
        ("12", "Phone?"),
        ("+1 (555) 010-0100", "Kilos?"),
        ("1.5", "Boxed?"),
        ("no", "A photo?"),
    ]:
        assert answered in await ana.say(said), said
    await ana.send(ana.provider.photo(ana.id, photo()))
    assert "Size: Grande" in await ana.say("no")
    assert not rig.sim.alerts.received
    assert await ana.say("sí") == "Lo hornearemos."

    [alert] = await rig.sim.alerts.wait_for()
    assert "New in Orders" in alert.title
    assert (
        "Name: Ana\nSize: Large\nDay: Thursday, May 2, 2030\nCandles: 0\nExtras: Nuts, Fresh cream"
        in alert.body
    )
    staff = await visit(rig, "rosa@example.org", "agent")
    [row] = await exported(staff)
    assert row.items() >= {"size": "L", "extras": "Nuts; Fresh cream", "boxed": False, "design": 1}.items()
    assert "Ana Large May 2, 2030 0 Completed" in (await staff.get(ORDERS)).text
    page = await staff.get(f"{ORDERS}/id/{row['id']}")
    assert "Kilos 1.5" in page.text and page.page.select("main img")


@pytest.mark.parametrize("model", ["openai:gpt-6.1-terra", "google:gemini-3.5-flash-lite"])
async def test_a_model_fills_in_the_same_form(open_rig, model):
    rig = await open_rig(None, model=model, start=MAY_FIRST, **tomllib.loads(CAKES))
    ana, form = rig.customer(), rig.desk.deployments["assistant"].assistant.intake.form
    rig.sim.model.script = Script(
        Call("fill_form", answers={"name": "Ana", "day": "2030-04-01"}),
        lambda request: Say(request.results["fill_form"]["error"]),
        Call("fill_form", answers={"name": "Ana", "day": "2030-06-01", "extras": ["Nuts"]}),
        Say("Noted."),
        Say("Lovely."),
    )
    assert await ana.say("A cake for Ana on April 1") == "day must be today or in the future."
    assert await rig.records(form) == []
    await ana.send(ana.provider.photo(ana.id, photo(), "June then, like this one"))
    await ana.send(ana.provider.photo(ana.id, photo("red")))
    [order] = await rig.records(form)
    assert len(order.design) == 2
    rig.sim.model.script.add(Call("submit_form", form=order.id))
    assert "Extras: Nuts" in await ana.say("That is all")
    assert await ana.tap("Yes") == "We will bake it."
    assert "Day: Saturday, June 1, 2030" in (await rig.sim.alerts.wait_for())[0].body


async def test_answers_outlive_their_questions(open_rig, visit):
    def asking(**questions):
        asked = {name: {"ask": f"{name}?", **keys} for name, keys in questions.items()}
        return open_rig(None, instructions="Take orders.", form={"questions": asked})

    before = await asking(size={"choices": ["Small", "Large"]}, count={}, colour={}, note={})
    for said in ("hi", "Get started", "Small", "a dozen", "pink"):
        await before.customer().say(said)
    await before.stop()

    rig = await asking(size={"choices": ["Large"]}, count={"type": "integer"}, note={})
    assert await rig.customer().say("No nuts") == "size?"
    staff = await visit(rig, "rosa@example.org", "agent")
    [row] = await exported(staff)
    kept = {"earlier.size": "Small", "earlier.count": "a dozen", "earlier.colour": "pink"}
    assert row.items() >= {"size": None, "note": "No nuts", **kept}.items()
    assert "a dozen" in (await staff.get(f"{ORDERS}/id/{row['id']}")).text


async def test_the_knowledge_folder_is_followed(open_rig, tmp_path, visit):
    folder = tmp_path / "faq"
    folder.mkdir()
    (folder / "hours.md").write_text("# Opening hours\n\nWe open at nine.")
    rig = await open_rig(None, instructions="Answer.", knowledge_folder=folder)
    staff = await visit(rig, "rosa@example.org", "admin")
    assert "faq/hours.md" in (await staff.get("/console/knowledge")).text

    async def hours(rig):
        await rig.wait(2)
        return await rig.customer().say("What are your opening hours?")

    assert "at nine" in await hours(rig)
    (folder / "hours.md").write_text("# Opening hours\n\nWe open at ten.")
    assert "at ten" in await hours(rig)
    folder.rename(tmp_path / "help")
    assert "at ten" in await hours(rig)
    await rig.stop()

    rig = await open_rig(None, instructions="Answer.", knowledge_folder=tmp_path / "help")
    assert "at ten" in await hours(rig)
    (tmp_path / "help" / "hours.md").unlink()
    assert "found nothing" in await hours(rig)


OWN = "instructions = 'Help.'\n"
ASK = f"{OWN}form.questions.size.ask = 'Size?'\nform.questions.size."


@pytest.mark.parametrize(
    ("toml", "error"),
    [
        ("title = 'Shop'", "assistants.shop: give it `instructions`, or `use`"),
        (OWN + "use = 'leads'", "`instructions` is for an assistant with no `use`"),
        (OWN + "languages = ['English']", "assistants.shop.languages"),
        (OWN + "knowledge_folder = 'faq'", "knowledge_folder: there is no folder"),
        (OWN + "knowledge_folder = '.'", "cannot hold the configuration or the data"),
        ("use = 'damage'\nknowledge_folder = 'docs'", "frontdesk knowledge add storm"),
        (OWN + "form.questions.status.ask = 'How?'", "the name 'status' is taken"),
        (OWN + "form.questions.'Your name'.ask = 'Name?'", "such as pickup_day"),
        (ASK + "label.es = 'Tamaño'", 'form.questions.size.label has a text in "es"'),
        (ASK + "several = true", "several is for a question with choices"),
        (ASK + "min = 1", "form.questions.size: min is for"),
        (ASK + "choices = ['Big', 'big']", "differ only in their capitals"),
        (ASK + "type = 'colour'", "'yes_no'"),
        (ASK + "requierd = true", "form.questions.size.requierd: unknown key"),
    ],
)
def test_a_mistake_is_named(tmp_path, toml, error):
    (tmp_path / "docs").mkdir()
    (tmp_path / "frontdesk.toml").write_text(f"[assistants.shop]\n{toml}")
    with pytest.raises(ConfigError) as raised:
        Desk(load_config(tmp_path / "frontdesk.toml"))
    assert error in str(raised.value)


async def test_a_form_with_no_code_listens_too(open_rig):
    size = {
        "ask": "Size?",
        "choices": ["Small", "Large"],
        "examples": {
            "Small": ["a little one", "just for two of us", "the tiny one", "nothing big"],
            "Large": ["a big one", "the biggest you have", "for a crowd", "a huge cake"],
        },
    }
    questions = {
        "name": {"ask": "Name?", "required": True},
        "size": size,
        "day": {"ask": "Day?", "type": "date"},
    }
    rig = await open_rig(None, start=MAY_FIRST, instructions="Take orders.", form={"questions": questions})
    ana, form = rig.customer(), rig.desk.deployments["assistant"].assistant.intake.form

    assert "• Day: Friday, May 3, 2030\n\nName?" in await ana.say("can I get a cake for Friday")
    assert "not something I can do" in await ana.say("could you book me a taxi")
    await ana.say("its ana ruiz, thanks")
    assert "• Name: Ana Ruiz\n• Size: Large" in await ana.say("make it a really big one")
    await ana.tap("Yes")
    assert "your answers are as they were" in await ana.say("oh and write Happy 40th on it")
    assert (await ana.say("thanks, bye")).startswith("Goodbye")
    [order] = await rig.records(form)
    assert {"can I get a cake for Friday", "oh and write Happy 40th on it"} <= set(order.in_their_words)


@pytest.mark.parametrize(
    ("language", "readings"),
    [
        (
            "id",
            {"500.000": 500_000, "5 juta": 5e6, "Rp 5.000.000": 5e6, "2,5": 2.5, "dua ratus ribu": 200_000},
        ),
        ("es", {"500.000": 500_000, "2,5": 2.5, "2.5": 2.5, "dos millones y medio": 2.5e6, "1,500": None}),
        ("en", {"1,500": 1500, "$2.5k": 2500, "not 20, 25": 25, "20 or 30": None, "9" * 400: None}),
        ("fr", {"1 500,5": 1500.5, "deux mille": 2000}),
    ],
)
async def test_numbers_are_read_as_the_language_writes_them(open_rig, language, readings):
    questions = {"budget": {"ask": "?", "type": "number"}}
    rig = await open_rig(None, instructions="Ask.", languages=[language], form={"questions": questions})
    for number, typed in enumerate(readings):
        customer = rig.customer(str(number))
        await customer.send(customer.provider.tap(customer.id, "Start", "guided:start"))
        await customer.say(typed)
    forms = await rig.records(rig.desk.deployments["assistant"].assistant.intake.form)
    assert dict(zip(readings, (each.budget for each in forms), strict=True)) == readings
