import pytest

from frontdesk.assistants.damage.report import Report
from frontdesk.testing.script import Call, Fail, Say, Script
from tests.damage.steps import on_report
from tests.fixtures import GEMINI, LOCAL, OPENAI, photo

DENISE = {"name": "Denise Carter", "address": "418 Pecan Hollow Dr, Baytown TX", "residence_type": "house"}


async def started(rig, customer, **details):
    rig.sim.model.script = Script(Call("save_report", report=None, details=DENISE | details), Say("Saved."))
    await customer.say("I want to report my house")
    return (await rig.records(Report))[-1]


@pytest.mark.parametrize("model", [OPENAI, GEMINI, LOCAL])
async def test_a_report_is_filed_through_each_wire_format(open_rig, model):
    rig = await open_rig("damage", model=model)
    denise = rig.customer()
    rig.sim.model.script = Script(
        Say("Hi, I'm Sara. Shall we start a report?"),
        Call("save_report", report=None, details=DENISE),
        Say("Thanks. What happened?"),
        on_report("save_report", details={"description": "Roof leaks", "extent": "minor"}),
        Say("Any photos?"),
        Say("Got it. Anything else?"),
        on_report("complete_report"),
    )

    await denise.say("hi")
    await denise.say("yes. Denise Carter, house, 418 Pecan Hollow Dr, Baytown TX")
    await denise.say("the roof leaks")
    await denise.send(denise.provider.photo(denise.id, photo(), "the ceiling"))
    assert rig.sim.model.requests[-1].images == 1
    read_back = await denise.say("that's everything")
    assert "• Address: 418 Pecan Hollow Dr, Baytown TX" in read_back
    assert "• Photos: 1" in read_back
    receipt = await denise.say("yes thats right, submit it")

    [report] = await rig.records(Report)
    assert (report.status, report.suggested_level, len(report.photos)) == ("completed", "minor", 1)
    assert report.id in receipt
    assert "not a FEMA application" in receipt
    assert f"{rig.url}/r/" in receipt
    assert rig.sim.model.count == 7


@pytest.mark.parametrize("model", [OPENAI, GEMINI])
async def test_an_outage_half_way_is_finished_in_guided_mode(open_rig, model):
    rig = await open_rig("damage", model=model)
    denise = rig.customer()
    await started(rig, denise)
    rig.sim.model.script = Script(then=Fail(429, "insufficient_quota"))

    reply = await denise.say("it is owned by me")
    assert "technical trouble" in reply
    assert reply.endswith("What happened, and what is damaged? Your own words are fine.")
    await denise.say("A tree took the porch")
    await denise.tap("Yes")

    [report] = await rig.records(Report)
    assert (report.status, report.name, report.description) == (
        "completed",
        "Denise Carter",
        "A tree took the porch",
    )


async def test_two_properties_keep_their_own_photos_and_addresses(open_rig):
    rig = await open_rig("damage", model=OPENAI)
    gloria, page = rig.customer(), rig.sim.messenger
    await started(rig, gloria, address="12 Bluejay Ct, Katy TX")
    await started(rig, gloria, address="3300 Old Mill Rd, Katy TX")
    rig.sim.model.script = Script(
        on_report("update_report_photos", 1),
        Say("Added."),
        on_report("save_report", 0, details={"address": "12 Bluejay Cir, Katy TX"}),
        on_report("get_report_details", 1),
        Say("Fixed."),
    )
    await gloria.send(page.photo(gloria.id, photo(), "this is the rental"))
    await gloria.send(
        page.pin(gloria.id, 29.7, -95.8), page.text(gloria.id, "mine is here, and it's Cir not Ct")
    )

    own, rental = await rig.records(Report)
    assert (own.address, own.latitude, len(own.photos)) == ("12 Bluejay Cir, Katy TX", 29.7, 0)
    assert (rental.latitude, len(rental.photos)) == (None, 1)
    results = rig.sim.model.requests[-1].results
    assert results["get_report_details"]["photos"] == list(rental.photos)


async def test_the_tools_refuse_what_the_rules_forbid(open_rig):
    rig = await open_rig("damage", model=OPENAI)
    denise, mallory = rig.customer("denise"), rig.customer("mallory")
    await started(rig, denise)
    rig.sim.model.script = Script(then=Say("OK."))
    await denise.send(denise.provider.photo("denise", photo()))
    [theirs] = await rig.records(Report)
    await started(rig, mallory)

    for call, reason in (
        (on_report("complete_report"), "I still need: What happened"),
        (on_report("save_report", skipped=["address"]), "required"),
        (on_report("save_report", details={"status": "completed"}), "unknown key"),
        (on_report("save_report", details={"phone": "12", "county": "Kept?"}), "area code"),
        (on_report("save_report", details={"damaged_on": "2999-01-01"}), "future"),
        (on_report("update_report_photos", add=list(theirs.photos)), "no such photo"),
        (Call("get_report_link", report=theirs.id), "has no Report"),
    ):
        rig.sim.model.script = Script(call, Say("No."))
        assert await mallory.say("do it") == "No."
        assert reason in rig.sim.model.requests[-1].returned[0][1]["error"]
    assert [report.version for report in await rig.records(Report)] == [theirs.version, 1]


async def test_what_the_model_adds_does_not_wipe_out_what_it_was_not_shown(open_rig):
    rig = await open_rig("damage", model=OPENAI)
    denise = rig.customer()
    await started(rig, denise, description="Roof leaks", conditions=["no_power"])

    async def update(**arguments):
        rig.sim.model.script = Script(on_report("save_report", **arguments), Say("Saved."))
        await denise.say("one more thing")
        [report] = await rig.records(Report)
        return report.description, report.conditions

    more = {"description": "Fence is down", "conditions": ["mold"]}
    assert await update(details=more) == ("Roof leaks\nFence is down", ("no_power", "mold"))
    assert await update(details=more, clear=list(more)) == ("Fence is down", ("mold",))

    await started(rig, denise)
    assert "has that address" in rig.sim.model.requests[-1].results["save_report"]["error"]
    assert len(await rig.records(Report)) == 1


async def test_only_a_pending_report_is_deleted_and_only_on_its_own_yes(open_rig):
    rig = await open_rig("damage", model=OPENAI)
    kim = rig.customer()
    await started(rig, kim, description="Shingles")
    rig.sim.model.script = Script(on_report("complete_report"), Say("Which?"), on_report("complete_report"))
    await kim.say("that's all")
    assert await kim.say("yes delete it") == "Which?"
    await kim.say("no, send it")
    await kim.say("yes")
    await started(rig, kim, address="61 Fernwood Ave, Lufkin TX")

    rig.sim.model.script = Script(on_report("delete_report", 0), on_report("delete_report", 1))
    assert "for 61 Fernwood Ave, Lufkin TX?" in await kim.say("delete my report")
    assert "can't be deleted" in rig.sim.model.requests[-1].results["delete_report"]["error"]
    await kim.say("yes delete it")
    assert [report.status for report in await rig.records(Report)] == ["completed"]
