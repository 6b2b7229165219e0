"""Conversations with the PERM assistant, on the evening of March 1, 2027."""

import re
from datetime import date
from pathlib import Path

import pytest

from frontdesk.assistants.perm import assistant as module
from frontdesk.assistants.perm.case import Case
from frontdesk.assistants.perm.rules.days import after
from frontdesk.core.staging import Records
from frontdesk.knowledge.websearch import WebSearch
from frontdesk.store import records
from frontdesk.testing.script import Call, Output
from frontdesk.testing.simulator.search import Tavily, WebPage
from tests.databases import store_changes
from tests.fixtures import GEMINI, OPENAI

DUE = "What is due in the next 30 days?"
DUE_SOON = ["Copperleaf Health", "Alder Robotics", "Evergreen Optics", "Driftwood Freight"]
AUDIT = "The Copperleaf Health audit response is due March 10, 2027"
SUPPORTED = Output(rulings=[{"sentence": 1, "verdict": "supported"}])
NOTICE = "not legal advice"


def employers(text):
    return re.findall(r"(?m)^\*\*([^,]+),", text)


def context(firm):
    texts = [text for request in firm.rig.sim.model.requests for _, text in request.messages]
    return next(text for text in reversed(texts) if text.startswith("<context>"))


def certified(employer, days_left):
    """A case whose I-140 is due so many days after March 1."""
    day = after(date(2027, 3, 1), days_left - 179)
    return Case(employer_name=employer, position_title="Cook", eta9089_certification_date=day)


async def test_without_a_model_a_member_gets_each_tier(open_firm, database_url):
    firm = await open_firm(database_url=database_url)
    kim = await firm.member("kim", firm.samples)

    due = await kim.says(DUE)
    assert employers(due.text) == DUE_SOON
    assert "The audit response is due on March 10, 2027 (in 9 days)." in due.text
    assert "You have 1 case with missing or faulty dates." in due.text
    assert NOTICE in due.text
    assert employers((await kim.says("anything due in the next two weeks?")).text) == DUE_SOON[:2]

    summary = await kim.says("Case summary")
    assert "1 is in PWD, 4 are in recruitment, 1 is in ETA-9089, 3 are in I-140" in summary.text
    assert NOTICE not in summary.text
    assert "ran for 27 of the required 30 days" in (await kim.says("Needs attention")).text

    await kim.says("Find a case")
    for question in (
        "haddad OPTICS",
        "When is the I-140 due for Evergreen Optics?",
        "show my evergreen case",
    ):
        found = await kim.says(question)
        assert employers(found.text) == ["Evergreen Optics"]
        assert "Day 180 is March 23, 2027" in found.text


async def test_a_name_is_found_with_any_apostrophe_or_none(open_firm):
    kim = await (await open_firm()).member("kim", [certified("O'Brien Foods", 5), certified("Acme", 5)])
    for question in ("When is the O’Brien I-140 due?", "show my obrien case", "show my O'Brien case"):
        assert employers((await kim.says(question)).text) == ["O'Brien Foods"]


async def test_a_list_includes_today_and_its_last_day_and_says_what_it_leaves_out(open_firm):
    firm = await open_firm()
    kim = await firm.member("kim", [certified(f"Day {days}", days) for days in range(31, -3, -1)])
    reply = await kim.says(DUE)
    assert "You have 31 cases with a deadline due in the next 30 days, through March 31, 2027." in reply.text
    assert employers(reply.text) == [f"Day {days}" for days in range(20)]
    assert "leaves out 11 more cases. You have 2 cases with an overdue deadline." in reply.text
    assert "(2 days overdue)" in (await kim.says("What is overdue?")).text


async def test_a_deleted_case_is_in_no_answer_but_stays_in_the_database(open_firm):
    firm = await open_firm()
    kim = await firm.member("kim", [certified("Acme", 5)])
    [case], store = await firm.rig.records(Case), firm.rig.desk.store
    staged = Records(records.Reader(store, scope := firm.deployment.scope(case.owner)), case.owner, firm.now)
    staged.delete(await staged.get(Case, case.id))
    await store.write(store_changes, scope, staged.changes.values(), "test")
    for question in (DUE, "Case summary"):
        assert "You have no cases" in (await kim.says(question)).text
    assert (await store.read(records.history, case.id))[0].fields["employerName"] == "Acme"


async def test_a_visitor_gets_knowledge_only(open_firm):
    firm = await open_firm()
    await firm.member("kim", firm.samples)
    visitor = firm.visitor()
    refused = await visitor.says(DUE)
    assert "sign in" in refused.text
    assert [choice.label for choice in refused.choices] == ["Talk to a person"]
    quoted = await visitor.says("What is the quiet period?")
    assert "It may not answer your question" in quoted.text
    assert quoted.sources[0].label == "PERM guide: The quiet period (20 CFR 656.17(e)(1)(i))"
    assert quoted.sources[0].as_of == date(2024, 2, 1)
    assert "I found nothing" in (await visitor.says("What is the I-140 filing fee?")).text


@pytest.mark.parametrize(
    ("question", "section"),
    [
        ("how do I count the 30 days", "Counting days"),
        ("Which cases are selected for audit at random?", "656.20"),
        ("My audit response is due next week, can I get an extension?", "656.20"),
        ("When do we need Kellogg language?", "656.17(h)(4)"),
        ("How do I import a spreadsheet?", "App help"),
    ],
)
async def test_a_question_about_the_rules_is_not_taken_for_one_about_cases(open_firm, question, section):
    firm = await open_firm()
    kim = await firm.member("kim", [certified("Kellogg Farms", 5)])
    assert section in (await kim.says(question)).sources[0].label


@pytest.mark.parametrize("model", [OPENAI, GEMINI])
async def test_with_a_model_what_is_due_takes_no_tool_and_cites_the_case(open_firm, model):
    firm = await open_firm(model=model)
    kim = await firm.member("kim", firm.samples)
    reply = await kim.says(DUE, f"{AUDIT} [2].", SUPPORTED)
    assert reply.text.startswith(f"{AUDIT}. [1]")
    assert [source.label for source in reply.sources] == ["Copperleaf Health, Data Analyst (W. Chen)"]
    assert re.findall(r'"label":"([^,"]+)', context(firm)) == ["Your cases", *DUE_SOON]


async def test_a_date_that_is_not_the_cited_cases_is_withheld(open_firm):
    firm = await open_firm(model=OPENAI)
    kim = await firm.member("kim", firm.samples)
    careless = Output(rulings=[{"sentence": 1, "verdict": "supported"}])
    for wrong in (
        "The Copperleaf Health audit response is due March 11, 2027 [2].",
        "The Alder Robotics filing window closes March 10, 2027 [3].",
        "You have 7 cases with a deadline [1].",
    ):
        assert (await kim.says(DUE, wrong, careless)).text.startswith("I have no confirmed information")
    unsure = Output(rulings=[])
    miscounted = await kim.says("How many cases do I have?", "You have 4 cases [1].", unsure)
    assert miscounted.text.startswith("I have no confirmed information")
    swapped = "The Alder Robotics audit response is due March 10, 2027 [2]."
    assert (await kim.says(DUE, swapped, unsure)).text.startswith("I have no confirmed information")


async def test_the_one_tool_has_three_tiers_whatever_was_fetched_ahead(open_firm):
    firm = await open_firm(model=OPENAI)
    kim = await firm.member("kim", firm.samples)

    async def found(**filters):
        await kim.says("how do I count the 30 days", Call("find_cases", **filters), "Anything else?")
        assert "Counting days before and after an event" in context(firm)
        return [each["text"] for each in firm.rig.sim.model.requests[-1].results["find_cases"]["sources"]]

    [summary] = await found()
    assert "You have 9 cases." in summary
    heading, *listed = await found(status="i140", limit=2)
    assert "3 cases with the status I-140" in heading
    assert "leaves out 1 more case" in heading
    assert len(listed) == 2
    _, full = await found(text="copperleaf", detail="full")
    assert "Audit letter date: February 8, 2027." in full


async def test_no_call_reaches_another_members_cases(open_firm):
    firm = await open_firm(model=OPENAI)
    await firm.member("kim", firm.samples)
    [case, *_] = await firm.rig.records(Case)
    attempts = [
        {},
        {"detail": "full"},
        {"text": "Alder"},
        {"text": "%"},
        {"text": case.id},
        {"owner": case.owner},
    ]
    for person, answer in (
        (await firm.member("lee"), "no cases|given above|unknown key"),
        (firm.visitor(), "sign in|unknown key"),
    ):
        await person.says(DUE, [Call("find_cases", **each) for each in attempts], "Anything else?")
        request = firm.rig.sim.model.requests[-1]
        assert [bool(re.search(answer, str(result))) for _, result in request.returned] == [True] * len(
            attempts
        )
        assert "Robotics" not in str(request.body)


async def test_the_rules_do_the_arithmetic_and_the_person_sees_what_they_were_given(open_firm):
    firm = await open_firm(model=OPENAI)
    call = Call("work_out_deadlines", dates=[{"of": "eta9089_certification", "date": "2026-10-15"}])

    def answer(request):
        [source] = request.results["work_out_deadlines"]["sources"]
        return f"File the I-140 by April 12, 2027 [{source['id']}]."

    visitor, question = firm.visitor(), "We were certified on October 15, 2026. When is the I-140 due?"
    reply = await visitor.says(question, call, answer, SUPPORTED)
    assert reply.text.startswith("File the I-140 by April 12, 2027. [1]")
    assert "ETA-9089 certification date: October 15, 2026." in reply.text
    own_sum = await visitor.says(question, "File the I-140 by April 13, 2027 [1].", Output(rulings=[]))
    assert "April" not in own_sum.text


async def test_a_deadline_on_a_day_off_comes_with_the_business_day_before(open_firm):
    visitor = (await open_firm(model=OPENAI)).visitor()
    call = Call("work_out_deadlines", dates=[{"of": "eta9089_certification", "date": "2026-10-14"}])

    async def reply(text):
        def answer(request):
            return f"{text} [{request.results['work_out_deadlines']['sources'][0]['id']}]."

        return (await visitor.says("Certified October 14, 2026. I-140?", call, answer, SUPPORTED)).text

    warning = "It falls on a Sunday and does not move: act by the business day before, Friday, April 9, 2027."
    for bare in ("It is due April 11, 2027", "Vence el 11 de abril de 2027", "Batasnya 11 April 2027"):
        assert warning in await reply(bare)
    warned = await reply("April 11 is a Sunday and the deadline does not move, so send it by Friday, April 9")
    assert warned.startswith("April 11 is a Sunday") and warning not in warned


async def test_only_news_is_searched_for_on_the_web_and_only_on_government_sites(open_firm, monkeypatch):
    firm = await open_firm(model=OPENAI)
    desk, tavily = firm.rig.desk, firm.rig.sim.service(Tavily)
    config = type(desk.config.web_search)(tavily=tavily.config)
    monkeypatch.setattr(desk.libraries, "web", WebSearch(desk.store, config))
    tavily.pages = [
        WebPage("https://flag.dol.gov/processingtimes", "Processing times", "Analyst review takes 400 days."),
        WebPage("https://visa-blog.example/perm", "A blog", "Everything takes a week."),
    ]
    visitor = firm.visitor()
    await visitor.says("What is the quiet period?", "Anything else?")
    assert tavily.queries == []
    await visitor.says("What are the latest processing times?", "Anything else?")
    assert "flag.dol.gov" in context(firm)
    assert "visa-blog" not in context(firm)


def test_each_page_of_the_guide_is_dated_and_marked_and_each_section_names_its_authority():
    for page in Path(module.__file__).with_name("guide").glob("[0-9]*.md"):
        text = page.read_text("utf-8")
        assert "As of February 2024. Not reviewed by an attorney." in text
        assert [
            each for each in re.findall(r"(?m)^## .*", text) if not re.search(r"\((20|8) CFR .*\)$", each)
        ] == []
