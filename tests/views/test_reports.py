import csv
import io
import json

from aiohttp import web
from aiohttp.test_utils import TestServer as Site

from frontdesk.assistants.damage.report import Report
from frontdesk.store import browsing
from frontdesk.testing.script import Call, Script
from tests.fixtures import OPENAI
from tests.views.steps import MARKUP, REPORTS, give, listed, report, submit


async def test_the_queue_puts_danger_first_and_can_be_narrowed(open_rig, visit, database_url, monkeypatch):
    rig = await open_rig("damage", database_url=database_url)
    pin = {"latitude": 29.5, "longitude": -95.25}
    for each in (
        report("1 Done St", hazards=["gas"], work_status="done", extent="destroyed"),
        report(
            "2 Fence St", extent="cosmetic", name="José Peña", phone="281-555-0101", county="harris county"
        ),
        report("3 Unfinished St", status="pending", county="Harris"),
        report("4 Elder St", residents=["over_60"], extent="cosmetic"),
        danger := report("5 Gas St", hazards=["gas"], **pin),
        again := report("6 Other Rd", phone="(281) 555 0101", extent="cosmetic"),
    ):
        await give(rig, each)
    ana = await visit(rig, "ana@example.org", "agent")

    async def numbers(**query):
        return "".join(title[0] for title in listed(await ana.get(REPORTS, **query)))

    for few in (2000, 1):  # Rare and common matches are found in different ways.
        monkeypatch.setattr(browsing, "_FEW", few)
        assert await numbers() == "543261"
        assert await numbers(flag="Danger") == "51"
        assert await numbers(county="Harris", level="Affected") == "2"
        assert await numbers(q="PENA jose") == "2"
        assert await numbers(q="(281) 555-0101") == "26"
        assert await numbers(q=danger.id.lower()) == "5"
        assert await numbers(q="%") == ""

    assert (await ana.get(f"{REPORTS}/points")).body.decode() == f"29.50000,-95.25000,danger,{danger.id}"
    assert (await ana.get(f"{REPORTS}/points", level="Affected")).body == b""
    assert "Not on the map 5 4 Elder St" in (await ana.get(f"{REPORTS}/map")).text
    assert "Affected 3 50%" in (await ana.get(f"{REPORTS}/counts")).text
    assert (await ana.get(REPORTS)).text.count("Possible duplicate") == 2
    assert "Address 2 Fence St 6 Other Rd" in (await ana.get(f"{REPORTS}/duplicates")).text
    await submit(ana, await ana.get(f"{REPORTS}/id/{again.id}"), "actions/0", work_status="duplicate")
    assert "No possible duplicates" in (await ana.get(f"{REPORTS}/duplicates")).text


async def test_an_export_has_what_the_list_shows(open_rig, visit, database_url):
    rig = await open_rig("damage", database_url=database_url)
    for address, county in (("1 Oak St", "Harris"), ("2 Oak St", "Liberty"), ("3 Elm St", "Harris")):
        await give(rig, report(address, county=county))
    ana = await visit(rig, "ana@example.org", "agent")

    async def exported(tab="", **query):
        link = (await ana.get(REPORTS + tab, **query)).page.find("a", string="JSON")
        return "".join(row["address"][0] for row in json.loads((await ana.get(link["href"])).body))

    assert await exported() == await exported("/counts", county="Harris") == "123"
    assert await exported(county="Harris", page=2) == "13"
    assert await exported("/map", county="Harris", q="oak") == "1"
    assert await exported(q="nowhere") == ""


async def test_a_pair_that_is_not_the_same_stays_dismissed(open_rig, visit):
    rig = await open_rig("damage")
    first, second, third = [await give(rig, report(f"{n} Oak St", phone="281-555-0101")) for n in (1, 2, 3)]
    ana = await visit(rig, "ana@example.org", "agent")

    async def alike(record):
        page = (await ana.get(f"{REPORTS}/id/{record.id}")).page
        return {each["value"] for each in page.select("[name=other]")}

    await submit(ana, await ana.get(f"{REPORTS}/duplicates"), "distinct")
    assert await alike(first) == await alike(second) == {third.id}
    assert second.id not in (await ana.get(f"{REPORTS}/duplicates")).text
    for other in (first, second):
        await ana.post(f"{REPORTS}/id/{third.id}/distinct", other=other.id)
    assert "Possible duplicate" not in (await ana.get(REPORTS)).text
    assert (await ana.post(f"{REPORTS}/id/{third.id}/distinct", other="nobody")).status == 404


async def test_staff_changes_are_checked_recorded_and_kept_from_the_model(open_rig, visit):
    rig = await open_rig("damage", model=OPENAI)
    details = {"name": "Rosa Delgado", "address": "7 Heron Rd", "conditions": ["mold"], "livable": False}
    rig.sim.model.script = Script(Call("save_report", report=None, details=details), then="Noted.")
    await rig.customer().say("My house flooded")
    [before] = await rig.records(Report)
    ana, path = await visit(rig, "ana@example.org", "admin"), f"{REPORTS}/id/{before.id}"
    page, form = await ana.get(path), await ana.get(f"{path}/edit")

    await submit(ana, form, "edit")
    assert await rig.records(Report) == [before]
    assert "Phone: that is not a phone number" in (await submit(ana, form, "edit", phone="12")).text
    assert "both the latitude" in (await submit(ana, form, "edit", latitude="29")).text
    await submit(ana, page, "actions/0", work_status="assigned")
    assert "changed since" in (await submit(ana, page, "actions/0", work_status="done")).text
    assert "changed since" in (await submit(ana, form, "edit", county="Harris")).text
    shown = (await submit(ana, page, "actions/1", note="Beware of the dog")).text

    assert "ana@example.org changed work status" in shown and "Sara added it" in shown
    assert f"used “Set work status” on Report {before.id}" in (await ana.get("/console/audit")).text
    rig.sim.model.script = Script(Call("get_report_details", report=before.id), then="Here it is.")
    await rig.customer().say("What do you have?")
    [after] = await rig.records(Report)
    assert (after.work_status, after.notes[0].text) == ("assigned", "Beware of the dog")
    seen = repr((await rig.traces("200"))[-1].steps)
    assert "Heron" in seen and "mold" in seen and "dog" not in seen


async def test_markup_and_formulas_stay_text(open_rig, visit):
    rig = await open_rig("damage")
    hostile = {"name": MARKUP, "description": MARKUP, "event": MARKUP, "latitude": 1, "longitude": 2}
    first, _ = [await give(rig, report(MARKUP, **hostile)) for _ in range(2)]
    ana = await visit(rig, "ana@example.org", "agent")
    for page in ("", "/duplicates", "/counts", *(f"/id/{first.id}{each}" for each in ("", "/card", "/edit"))):
        answer = await ana.get(REPORTS + page)
        assert MARKUP in answer.text and not answer.page.select("x-evil, [onload], [style]"), page
    row, _ = csv.DictReader(io.StringIO((await ana.get(f"{REPORTS}/export/csv")).body.decode("utf-8-sig")))
    assert (row["name"], row["work_status"]) == (f"'{MARKUP}", "unassigned")
    features = json.loads((await ana.get(f"{REPORTS}/export/geojson")).body)["features"]
    assert features[0]["geometry"]["coordinates"] == [2, 1]


async def test_addresses_are_looked_up_only_once_configured_and_through_an_outage(open_rig, visit):
    asked, statuses = [], [503]

    async def search(request):
        asked.append(request.query["q"])
        found = [{"lat": "29.5", "lon": "-95.25", "display_name": "Heron"}] if "Heron" in asked[-1] else []
        return web.json_response(found, status=statuses.pop() if statuses else 200)

    app = web.Application()
    app.router.add_get("/search", search)
    async with Site(app) as nominatim:
        maps = {}
        rig = await open_rig("damage", model=OPENAI, site={"maps": maps})
        old = await give(rig, report("Behind the old mill"))
        await give(rig, report("9 Pinned St", latitude=1, longitude=2))
        ana = await visit(rig, "ana@example.org", "agent")
        assert "No geocoder" in (await ana.post(f"{REPORTS}/geocode")).text

        options = {"domain": f"127.0.0.1:{nominatim.port}", "scheme": "http", "proxies": {}}
        maps["geocoder"] = {"service": "nominatim", "options": options}
        await rig.restart()
        rig.sim.model.script = Script(
            Call("save_report", report=None, details={"address": "7 Heron Rd"}), then="Ok."
        )
        await rig.customer().say("My house flooded")
        await rig.restart()
        await rig.wait(120)
        assert asked == ["7 Heron Rd"] * 2
        assert b"29.50000,-95.25000" in (await ana.get(f"{REPORTS}/points")).body

        for _ in range(2):
            await ana.post(f"{REPORTS}/geocode")
            await rig.wait(5)
        assert asked[2:] == [old.address]

        form = await ana.get(f"{REPORTS}/id/{(await rig.records(Report))[-1].id}/edit")
        await submit(ana, form, "edit", address="Somewhere unknown")
        await rig.wait(5)
        assert asked[3:] == ["Somewhere unknown"]
        assert b"29.5" not in (await ana.get(f"{REPORTS}/points")).body
