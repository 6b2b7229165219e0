"""Sara with no model."""

from datetime import timedelta

from frontdesk.assistants.damage.report import Report
from frontdesk.engine import staff
from tests.damage.steps import file, fill_in
from tests.fixtures import photo


async def test_she_greets_and_starts_only_once_the_person_agrees(rig, denise):
    assert "Would you like to start a report?" in await denise.say("I can hand out water and blankets")
    assert await rig.records(Report) == []
    assert "full name" in await denise.say("yes please")


async def test_every_question_can_be_answered_in_spanish(rig, denise):
    assert "nombre completo" in await denise.say("buenas, se me metió el agua y quiero hacer un reporte")
    for answer in ("Mary Smith", "77 Cypress Bend Rd lot 12, Cleveland TX", "es casa móvil"):
        reply = await denise.say(answer)
    assert "¿Está bien?" in reply
    assert "No es una solicitud a FEMA" in await denise.say("si esta bien, mandelo")
    the_rest = (
        "no|281 555 0142|sí|hay niños y un anciano|mi hija Ana|omitir|Menor|Bajo los enchufes|4 pulgadas|planta baja"
        "|Moho|Es todo|rento|sí|no|no sé|ayer|Liberty|sí|sacar el lodo|no|Main St|por la tarde"
    )
    for answer in the_rest.split("|"):
        await denise.say(answer)

    [report] = await rig.records(Report)
    yesterday = rig.desk.deployments["assistant"].local_time(rig.clock.now()).date() - timedelta(1)
    assert (report.status, report.residence_type, report.suggested_level) == (
        "completed",
        "mobile_home",
        "major",
    )
    assert (report.phone, report.water_depth_inches, report.damaged_on) == ("(281) 555-0142", 4, yesterday)
    assert (set(report.residents), report.conditions, report.tenure) == (
        {"children", "over_60"},
        ("mold",),
        "renter",
    )
    assert (report.skipped, report.best_time_to_call) == (
        ("urgent_needs", "photos", "conditions", "flood_insurance"),
        "por la tarde",
    )
    assert {each.language for each in await rig.transcript("denise") if each.role == "assistant"} == {"es"}


async def test_spanish_names_and_streets_do_not_change_the_language(rig, denise):
    await fill_in(denise, name="Maria de la Cruz Lopez", address="1420 calle san jacinto, el paso tx")
    assert {each.language for each in await rig.transcript("denise") if each.role == "assistant"} == {"en"}
    assert "¿Está bien?" in await denise.say("español")


async def test_photos_and_a_pin_sent_first_wait_for_the_report(rig, denise):
    page = denise.provider
    await denise.send(
        page.photo("denise", photo()), page.photo("denise", photo("red")), page.pin("denise", 29.7, -95.1)
    )
    await rig.wait(timedelta(hours=48))
    await file(denise)

    [report] = await rig.records(Report)
    assert (len(report.photos), report.latitude, report.longitude) == (2, 29.7, -95.1)


async def test_a_filed_report_can_be_added_to_and_then_closed(rig, denise):
    await file(denise)
    await file(denise, address="3300 Old Mill Rd, Katy TX")
    await denise.send(denise.provider.photo("denise", photo()))
    assert "2. 3300 Old Mill Rd, Katy TX" in await denise.tap("Change a report")
    await denise.say("2")
    await denise.say("county")
    assert await denise.say("Harris") == "Saved."
    await denise.say("you can close it")
    assert "418 Pecan Hollow" in await denise.tap("1")
    await denise.say("yes")

    first, second = await rig.records(Report)
    assert (first.status, first.photos, first.county) == ("resolved", (), None)
    assert (second.status, len(second.photos), second.county) == ("completed", 1, "Harris")


async def test_a_change_of_mind_deletes_nothing(rig, denise):
    await fill_in(denise)
    assert (await denise.say("actually just delete it")).startswith("Delete report")
    await denise.say("no wait dont. keep it")
    await denise.say("yes")
    assert len(await rig.records(Report)) == 1


async def test_safety_advice_comes_first_with_no_intake_question_and_the_words_are_kept(rig, denise):
    await denise.say("I need to file a report")
    reply = await denise.say("kinda smells like rotten eggs in here. want me to go take a pic?")

    assert reply.startswith("Get everyone out now.")
    assert "I can't send help" in reply
    assert "?" not in reply
    assert rig.sim.alerts.received[0][0] == "Sara: URGENT: gas"
    assert "full name" in await denise.say("ok were outside, called 911")
    [report] = await rig.records(Report)
    assert (report.name, report.hazards) == (None, ("gas",))
    assert "rotten eggs" in report.safety_notes[0]


async def test_safety_advice_is_in_the_language_of_the_words_that_raised_it(rig, denise):
    await denise.say("hello")
    assert (await denise.say("huele a gas")).startswith("Salgan todos ahora.")


async def test_once_staff_have_dealt_with_a_false_alarm_the_hazard_is_raised_again(rig, denise):
    await denise.say("someone is hurt")
    await rig.desk.store.write(staff.hand_back, (await rig.conversation("denise")).id)

    assert "Call 911 now" in await denise.say("grandpa is trapped")
    assert [title for title, _ in rig.sim.alerts.received] == ["Sara: URGENT: injury"] * 2
