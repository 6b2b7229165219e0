"""Whatever keeps going wrong opens a problem, alerts once, and says when it is over."""

from datetime import timedelta

import aiohttp
import pytest

from frontdesk.admin.doctor import Doctor
from frontdesk.engine import staff
from frontdesk.store import problems
from frontdesk.testing.script import Fail, Script
from tests.engine import rosa
from tests.fixtures import OPENAI

FAILING = f"The model {OPENAI} is failing"


def alerts(rig):
    return [title.removeprefix("Rosa: ") for title, _ in rig.sim.alerts.received]


async def open_problems(rig):
    return [each.title for each in await rig.desk.store.read(problems.open_for, ["assistant"])]


async def test_a_bad_model_key_alerts_once_and_says_when_it_is_over(rig):
    rig.sim.model.script = Script(then=Fail(401))
    for name in ("ana", "ben", "cy"):
        assert await rig.customer(name).say("hi")
        await rig.wait(timedelta(hours=4))
    await rig.restart()
    await rig.wait(60)
    assert alerts(rig) == await open_problems(rig) == [FAILING]

    rig.sim.model.script = Script(then=rosa.echo)
    await rig.customer("di").say("hi")
    await rig.wait(5)
    assert (alerts(rig), await open_problems(rig)) == ([FAILING, f"Resolved: {FAILING}"], [])


async def test_a_problem_that_comes_and_goes_does_not_flood_staff(rig, ana):
    for _ in range(6):
        for step in (Fail(400), rosa.echo):
            rig.sim.model.script = Script(then=step)
            await ana.say("hi")
            await rig.wait(40)
    assert alerts(rig) == [FAILING, f"Resolved: {FAILING}", FAILING]
    await rig.wait(timedelta(minutes=16))
    await rig.settle()
    assert alerts(rig)[3:] == [f"Resolved: {FAILING}"]


async def test_a_spent_budget_is_a_problem_until_the_next_day(open_rig):
    rig = await open_rig(rosa.assistant, model=OPENAI, daily_budget={"tokens": 0})
    for name in ("ana", "ben"):
        await rig.customer(name).say("hi")
    assert alerts(rig) == ["Today's model budget is spent"]
    await rig.wait(timedelta(days=1))
    assert await open_problems(rig) == []


@pytest.mark.parametrize("refusal", [Fail(400, 190), Fail(503)], ids=["bad token", "outage"])
async def test_a_provider_that_takes_no_sends_is_a_problem_and_its_replies_are_held(rig, ana, refusal):
    ana.provider.faults.add(refusal, times=None)
    await ana.say("one")
    await rig.wait(timedelta(minutes=20))
    assert alerts(rig) == ["page cannot send"]

    ana.provider.faults.clear()
    await rig.wait(timedelta(minutes=6))
    assert [each.text for each in ana.received] == ["You said one"]
    assert alerts(rig) == ["page cannot send", "Resolved: page cannot send"]


async def test_a_passing_refusal_tells_nobody(rig, ana):
    for _ in range(2):
        ana.provider.faults.add(Fail(503), times=2)
        await ana.say("one")
        await rig.wait(timedelta(minutes=10))
    assert alerts(rig) == []


async def test_a_reply_that_is_given_up_on_is_a_problem_until_staff_see_to_it(rig, ana):
    ana.provider.faults.add(Fail(400, 551), times=2)
    await ana.say("one")
    await ana.say("two")
    await ana.say("three")
    id = (await rig.conversation("ana")).id
    [(title, body)] = rig.sim.alerts.received
    assert (title, id in body) == ("Rosa: A reply was not delivered", True)

    for message in await rig.transcript("ana"):
        if message.status == "failed":
            assert await open_problems(rig)
            await rig.desk.store.write(staff.dismiss, id, message.id)
            await rig.settle()
    assert await open_problems(rig) == []


async def test_a_token_that_is_revoked_while_polling_is_a_problem(open_rig):
    rig = await open_rig(
        rosa.assistant, channel="telegram", channels=lambda _: {"telegram": {"webhook_secret": None}}
    )
    bot = rig.sim.providers["telegram"]
    bot.outage = Fail(401)
    await rig.restart()
    await rig.settle()
    assert alerts(rig) == ["telegram cannot receive"]

    bot.outage = None
    await rig.restart()
    await rig.settle()
    assert alerts(rig)[1:] == ["Resolved: telegram cannot receive"]


async def test_an_alert_service_that_is_down_is_a_problem(rig, ana):
    rig.sim.alerts.faults.add(Fail(500), times=None)
    await ana.say("human")
    await rig.wait(timedelta(minutes=5))
    assert await open_problems(rig) == ["Alerts are not getting through"]


async def test_a_problem_shows_in_doctor_and_the_metrics(open_rig):
    token = "a-token-of-sixteen-characters"
    rig = await open_rig(rosa.assistant, model=OPENAI, site={"metrics_token": token})
    rig.sim.model.script = Script(then=Fail(401))
    await rig.customer().say("hi")

    found = [each.text async for each in Doctor(rig.desk.config).examine() if each.level == "problem"]
    assert any(text.startswith(FAILING) for text in found)
    async with aiohttp.request(
        "GET", f"{rig.url}/metrics", headers={"Authorization": f"Bearer {token}"}
    ) as reply:
        assert 'frontdesk_problems{assistant="assistant",kind="model"} 1.0' in await reply.text()
