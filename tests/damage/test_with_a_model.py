import re

import pytest

from frontdesk.assistants.damage.report import Report
from frontdesk.testing.script import Call, Fail, Say, Script
from tests.fixtures import GEMINI, LOCAL, OPENAI, photo

DENISE = {"name": "Denise Carter", "address": "418 Pecan Hollow Dr, Baytown TX", "residence_type": "house"}


def on_report(tool, number=-1, **arguments):
    """A call that names a report as a model would: by the id in its context."""

    def step(request):
        ids = re.findall(r"Report (\w{4}-\w{4})", request.messages[-2][1] + request.messages[-1][1])
        return Call(tool, report=ids[number], **arguments)

    return step


async def started(rig, customer, **details):
    rig.sim.model.script = Script(Call("start_damage_report", details=DENISE | details), Say("Saved."))
    await customer.say("I want to report my house")
    return (await rig.records(Report))[-1]


@pytest.mark.parametrize("model", [OPENAI, GEMINI, LOCAL])
async def test_a_report_is_filed_through_each_wire_format(open_rig, model):
    rig = await open_rig("damage", model=model)
    denise = rig.customer()
    rig.sim.model.script = Script(
        Say("Hi, I'm Sara. Shall we start a report?"),
        Call("start_damage_report", details=DENISE),
        Say("Thanks. What happened?"),
        on_report("update_damage_report_section", details={"description": "Roof leaks", "extent": "minor"}),
        Say("Any photos?"),
        Say("Got it. Anything else?"),
        on_report("complete_report"),
    )

    await denise.say("hi")
    await denise.say("yes. Denise Carter, house, 418 Pecan Hollow Dr, Baytown TX")
    await denise.say("the roof leaks")
    await denise.send(denise.page.photo(denise.id, photo(), "the ceiling"))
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
    await denise.tap("Finish now")
    await denise.tap("Yes")

    [report] = await rig.records(Report)
    assert (report.status, report.name, report.description) == (
        "completed",
        "Denise Carter",
        "A tree took the porch",
    )
