"""The list of unanswered questions, and what "Why?" says of a quote."""

from frontdesk.store import traces, unanswered
from frontdesk.web.console import knowledge
from tests.knowledge.relief import CURFEW, relief_desk
from tests.views.steps import submit

KNOWLEDGE = "/console/knowledge/assistant"


async def test_alike_questions_are_counted_paged_answered_and_dismissed(
    open_rig, visit, database_url, monkeypatch
):
    monkeypatch.setattr(knowledge, "_GROUPS_PER_PAGE", 1)
    rig = await relief_desk(open_rig, database_url=database_url)
    asked = [
        CURFEW,
        "is there a curfew tonight",
        "Do we have a curfew tonight?",
        "<x-evil>Who won the football?",
    ]
    for number, question in enumerate(asked):
        await rig.customer(str(number)).say(question)
    ana = await visit(rig, "ana@example.org", "agent")
    page = await ana.get(KNOWLEDGE)
    assert "Asked 3 times" in page.text and "football" not in page.text
    second = await ana.get(KNOWLEDGE, questions=2)
    assert "football" in second.text and "Asked once" in second.text and not second.page.select("x-evil")

    assert "Write both" in (await submit(ana, page, "answer", answer=" ")).text
    await submit(ana, page, "answer", question=CURFEW, answer="# Yes, from 9 pm.")
    assert "# Yes, from 9 pm." in await rig.customer("9").say("Do we have a curfew tonight?")
    await submit(ana, second, "dismiss")
    page = await ana.get(KNOWLEDGE)
    assert "None so far" in page.text

    assert (await submit(ana, page, "remove", source="relief.csv")).status == 403
    await submit(ana, page, "remove")
    assert "9 pm" not in await rig.customer("10").say(CURFEW)


async def test_only_the_workspace_s_own_questions_are_dismissed(open_rig):
    rig = await relief_desk(open_rig)
    await rig.customer().say(CURFEW)
    [question] = await rig.desk.store.read(unanswered.latest, "default", 9)
    await rig.desk.store.write(unanswered.dismiss, "other", "assistant", [question.turn_id])
    assert await rig.desk.store.read(unanswered.latest, "default", 9) == [question]


async def test_why_marks_the_quoted_passage_and_names_its_file(open_rig, visit):
    rig = await relief_desk(open_rig)
    await rig.customer().say(CURFEW)
    await rig.customer().say("I need sandbags")
    [question] = await rig.desk.store.read(unanswered.latest, "default", 9)
    turn = (await rig.desk.store.read(traces.of_conversation, question.conversation_id))[-1]
    ana = await visit(rig, "ana@example.org", "agent")
    page = await ana.get(f"/console/conversations/{question.conversation_id}/turns/{turn.id}")
    assert "Quoted relief: Where can I get sandbags? · relief.csv" in page.text
    assert "Was sure of the answer" in page.text and "Quoted from relief.csv" in page.text
