"""The pages that need no code of an assistant's, and Sarah's."""

import gc
from datetime import date
from typing import Literal

import aiohttp

from frontdesk import Assistant, Knowledge, Record
from frontdesk.assistants.leads.lead import Lead
from frontdesk.engine.setup import overrides
from frontdesk.store import facts
from frontdesk.testing.script import Script
from tests.fixtures import OPENAI
from tests.views.steps import give, listed, submit

SETTINGS = "/console/settings/assistant"
KNOWLEDGE = "/console/knowledge/assistant"


class TableBooking(Record):
    indexes = ("room",)

    name: str
    day: date
    room: Literal["garden", "hall"] = "hall"


async def test_any_record_type_has_a_list_a_page_and_an_export(open_rig, visit, database_url):
    rig = await open_rig(Assistant(instructions="", records=[TableBooking]), database_url=database_url)
    for number in range(26):
        await give(rig, TableBooking(name=f"Guest {number}", day=date(2030, 1, 1)), "guest")
    rosa = await give(rig, TableBooking(name="Rosa", day=date(2030, 5, 4), room="garden"))
    ana, path = await visit(rig, "ana@example.org", "agent"), "/console/records/assistant/TableBooking"

    assert "Table booking Day Room Added Rosa May 4, 2030 garden" in (await ana.get(path)).text
    assert listed(await ana.get(path, page=2)) == ["Guest 1", "Guest 0"]
    assert listed(await ana.get(path, q="ROSA")) == listed(await ana.get(path, room="Garden")) == ["Rosa"]
    assert "History test added it" in (await ana.get(f"{path}/id/{rosa.id}")).text
    assert (await ana.get(f"{path}/export/csv")).body.count(b"\n") == 28
    for missing in ("map", "counts", "new", "import", f"id/{rosa.id}/edit", "export/pdf"):
        assert (await ana.get(f"{path}/{missing}")).status == 404
    assert (await ana.post(f"{path}/id/{rosa.id}/delete", _version="1")).status == 404


async def test_a_large_export_puts_off_the_full_search_for_garbage(open_rig, visit):
    assistant, thresholds = Assistant(instructions="", records=[TableBooking]), gc.get_threshold()

    @assistant.export
    def rows(bookings):
        before = gc.get_stats()[2]["collections"]
        held = [[] for _ in gc.get_objects()]
        return [{"held": bool(held), "searches": gc.get_stats()[2]["collections"] - before}]

    ana = await visit(await open_rig(assistant), "ana@example.org", "agent")
    path = "/console/records/assistant/TableBooking/export"
    assert (await ana.get(f"{path}/csv")).body.endswith(b"True,0\r\n")
    assert (await ana.get(f"{path}/pdf")).status == 404
    assert gc.get_threshold() == thresholds


async def test_leads_come_best_first_with_a_funnel(open_rig, visit):
    rig = await open_rig("leads")
    await give(rig, Lead(name="Refused", score=95, tier="hot", reason="not_interested"))
    best = await give(rig, Lead(name="Best", score=80, tier="hot", breakdown={"team_size": 15}))
    await give(rig, Lead(name="Cold", score=5))
    await give(rig, Lead(profile_name="Silent"))
    ana, path = await visit(rig, "ana@example.org", "agent"), "/console/records/assistant/Lead"
    page = await ana.get(path)
    assert listed(page) == ["Best", "Cold", "Silent", "Refused"]
    assert "Wrote in 4 100% Answered 3 75% Warm or hot 2 50% Then handed off 0" in page.text
    assert "Team size 15 of 20" in (await ana.get(f"{path}/id/{best.id}")).text


async def test_settings_are_validated_marked_and_used_by_the_next_turn(open_rig, visit):
    rig = await open_rig("leads", settings={"hot_score": 75, "weights": {"goals": 12}})
    deployment, store = rig.desk.deployments["assistant"], rig.desk.store
    assert (await (await visit(rig, "al@example.org", "agent")).get(SETTINGS)).status == 403
    ana = await visit(rig, "ana@example.org", "admin")
    page = await ana.get(SETTINGS)
    assert "above hot score" in (await submit(ana, page, "assistant", warm_score="80")).text
    assert "Timezone: invalid" in (await submit(ana, page, "assistant", timezone="Mars/Base")).text

    saved = await submit(ana, page, "assistant", timezone="Asia/Makassar", **{"weights.replied": "33"})
    assert await store.read(overrides.stored, deployment) == {
        "timezone": "Asia/Makassar",
        "weights": {"replied": 33},
    }
    assert "Changed here Configured: 15" in saved.text
    assert "Someone else" in (await submit(ana, page, "assistant", about="Late")).text
    assert (
        deployment.settings.weights.replied == 15
    )  # Like any other process, this one learns it from the store.
    for text in ("Hello", "Eli"):
        await rig.customer().say(text)
    assert (await rig.records(Lead))[0].breakdown["engagement"] == 33
    assert deployment.settings.weights.goals == 12

    await store.write(facts.put, "settings:default/assistant", {"removed_since": 1})
    assert await rig.customer().say("Surf school")
    stale = await ana.get(SETTINGS)
    assert "being ignored" in stale.text
    assert "being ignored" not in (await submit(ana, stale, "reset")).text


async def test_sources_are_added_tried_and_removed(open_rig, visit):
    shop = Knowledge(
        "shop", reword=lambda text: text.replace("Sat hrs", "When does the shop open on Saturdays")
    )
    rig = await open_rig(Assistant(instructions="", knowledge=shop))
    ana, name = await visit(rig, "ana@example.org", "admin"), "<x-evil onload=a>hours.md"

    async def add(client, filename, content):
        form = aiohttp.FormData({"csrf": client.csrf}, quote_fields=False)
        form.add_field("files", content, filename=filename)
        return await client.ask("POST", KNOWLEDGE, data=form)

    assert (await add(await visit(rig, "al@example.org", "agent"), name, b"No")).status == 403
    assert "broken.pdf" in (await add(ana, "broken.pdf", b"not a PDF")).text
    await add(ana, name, b"# Opening hours\n\nThe shop opens at nine on Saturdays.")
    await rig.customer().say("Do you repair trombones?")
    page = await ana.get(KNOWLEDGE, q="Sat hrs?")
    assert "The answer" in page.text and "opens at nine" in page.text
    assert "Unanswered questions Do you repair trombones?" in page.text
    assert name in page.text and not page.page.select("x-evil")
    await submit(ana, page, "remove")
    assert "No sources yet" in (await ana.get(KNOWLEDGE)).text
    assert f"removed the source {name}" in (await ana.get("/console/audit")).text


async def test_the_overview_counts_one_workspace(open_rig, visit, database_url):
    search = {"web_search": {"tavily": {"api_key": "unused"}}}
    rig = await open_rig(Assistant(instructions=""), model=OPENAI, site=search, database_url=database_url)
    rig.sim.model.script = Script(then="Hello.")
    await rig.customer("1").say("Good morning")
    await rig.customer("2").say("a person")
    page = await (await visit(rig, "ana@example.org", "agent")).get("/console/overview")
    assert "New conversations 2 Handoffs 1" in page.text and "Tavily, today 0 of 100" in page.text
    assert page.page.select_one("[aria-label^='Replies, by time taken: 2 in all']")
    assert page.page.select("[aria-label^='Model cost'] rect")
    outsider = await visit(rig, "bo@example.org", "agent", workspace="other")
    assert "New conversations 0 Handoffs 0" in (await outsider.get("/console/overview")).text
