from datetime import timedelta

from frontdesk import Assistant, Turn
from frontdesk.store import conversations


async def test_staff_see_a_parked_turn_and_have_it_tried_again(open_rig, visit):
    assistant, bugs = Assistant(instructions=""), [KeyError()]

    @assistant.before_turn
    async def crash_once(turn):
        if bugs:
            raise bugs.pop()

    rig = await open_rig(assistant)
    await rig.customer("ana").say("Hello")
    [conversation] = await rig.desk.store.read(conversations.at_address, "ana")
    agent, path = await visit(rig, "sam@example.org", "agent"), f"/console/conversations/{conversation.id}"

    page = (await agent.get(path)).page
    assert "could not answer this" in page.select_one(".message.customer").text
    form = page.select_one("#banners form")
    await agent.post(form["action"], seen=form.select_one("[name=seen]")["value"])
    await rig.settle()

    assert "What would you like to do?" in rig.sim.messenger.sent_to("ana")[-1].text
    assert "could not answer" not in (await agent.get(path)).text


async def test_staff_see_a_failed_timer_and_have_it_tried_again(open_rig, visit):
    assistant, bugs = Assistant(instructions=""), [KeyError()]

    @assistant.before_turn
    async def set_it(turn):
        turn.set_timer(remind, timedelta(hours=1), day="Friday")

    @assistant.timer
    async def remind(turn: Turn, day: str) -> None:
        if bugs:
            raise bugs.pop()
        turn.say("See you on {day}.", day=day)

    rig = await open_rig(assistant)
    await rig.customer("ana").say("Hello")
    await rig.wait(timedelta(hours=2))
    agent = await visit(rig, "sam@example.org", "agent")
    path = f"/console/conversations/{(await rig.conversation('ana')).id}"

    form = (await agent.get(path)).page.select_one("#banners form")
    assert "The timer “remind” failed (KeyError)" in form.text
    await agent.post(form["action"], retry="1")
    await rig.settle()

    assert [sent.text for sent in rig.customer("ana").received][1:] == ["See you on Friday."]
    assert not (await agent.get(path)).page.select("#banners form")
