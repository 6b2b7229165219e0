"""A save carries the model's reply, which is sent only if it is still true."""

import pytest

from frontdesk.assistants.damage.report import Report
from frontdesk.testing.script import Call, Say, Script
from tests.damage.steps import on_report
from tests.damage.test_with_a_model import DENISE, started
from tests.fixtures import GEMINI, LOCAL, OPENAI


def save(reply="I've saved that. What happened?", **details):
    return Call("save_report", report=None, details=details, reply=reply)


@pytest.mark.parametrize("model", [OPENAI, GEMINI, LOCAL])
async def test_a_save_and_its_reply_take_one_call_and_pass_the_guard(open_rig, model):
    rig = await open_rig("damage", model=model)
    rig.sim.model.script = Script(save(**DENISE))
    assert await rig.customer().say("Denise Carter, 418 Pecan Hollow") == "I've saved that. What happened?"
    assert rig.sim.model.count == 1
    assert str(rig.sim.model.requests[0].tool_schemas).count("'flood_insurance'") == 1

    rig.sim.model.script = Script(save("Your case number is HC-20417.", name="Bo Lee"), "Thanks, Bo.")
    assert await rig.customer("bo").say("Bo Lee") == "Thanks, Bo."
    assert "HC-20417 is in nothing" in rig.sim.model.requests[-1].last_user_text
    assert [report.name for report in await rig.records(Report)] == ["Denise Carter", "Bo Lee"]


@pytest.mark.parametrize(
    ("calls", "told"),
    [
        ([save(name="Bo Lee", phone="12")], "area code"),
        ([save(name="Bo Lee"), save("", damaged_on="2999-01-01")], "future"),
        ([save(description="The roof is gone, and I am undocumented")], "not_saved"),
        ([save(name="Bo Lee"), Call("raise_emergency", hazard="gas")], "advice has been sent"),
        ([Say("Let me save that."), save(None, name="Bo Lee")], "ask_next"),
    ],
)
async def test_the_model_is_asked_again_if_it_has_a_result_to_read(open_rig, calls, told):
    rig = await open_rig("damage", model=OPENAI)
    rig.sim.model.script = Script(calls, "One moment.")
    reply = await rig.customer().say("here it is")
    assert "One moment." in reply
    assert "saved" not in reply
    assert told in str(rig.sim.model.requests[-1].returned)


@pytest.mark.parametrize(("phone", "sent"), [("281 555 0142", True), ("12", False)])
async def test_a_reply_goes_ahead_of_a_read_back_only_if_its_save_worked(open_rig, phone, sent):
    rig = await open_rig("damage", model=OPENAI)
    denise = rig.customer()
    await started(rig, denise, description="Roof leaks")
    steps = on_report("save_report", details={"phone": phone}, reply="Got it."), on_report("complete_report")
    rig.sim.model.script = Script(lambda request: [step(request) for step in steps])
    reply = await denise.say(f"call me on {phone}")
    assert "Please check this" in reply
    assert reply.startswith("Got it.") == sent
