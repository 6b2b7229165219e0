import aiohttp

from frontdesk.assistants.perm.case import Case
from tests.views.steps import CASES, MARKUP, listed, submit

SHEET = b"Employer,Job title,Ref,PWD expiration\nAcme,Welder,A-1,06/30/2030\nBolt,Cook,B-2,01/31/2030\n"


async def upload(client, content, **fields):
    form = aiohttp.FormData({"csrf": client.csrf, **fields})
    form.add_field("_file", content, filename=f"{MARKUP}.csv")
    return await client.ask("POST", f"{CASES}/import", data=form)


async def test_a_member_adds_edits_and_deletes_a_case_that_nobody_else_reaches(open_rig, visit):
    rig = await open_rig("perm")
    mia = await visit(rig, "mia@example.org")
    assert (await mia.get("/")).page.select_one(f"[href='{CASES}']")
    blank = await mia.get(f"{CASES}/new")
    assert "Position title: it is required" in (await submit(mia, blank, "new", employer_name="Acme")).text
    step = {
        "additional_recruitment_methods.0.method": "job_fair",
        "additional_recruitment_methods.0.date": "2026-03-02",
    }
    given = {
        "employer_name": f"Zebulon {MARKUP}",
        "position_title": "Welder",
        "case_number": "A 1",
        "tags": "x\ny",
    }
    page = await submit(mia, blank, "new", **given, **step, job_order_start_date="2026-03-01")
    assert "job fair, March 2, 2026" in page.text and not page.page.select("x-evil")
    assert "belongs to another case" in (await submit(mia, blank, "new", **given)).text
    [case] = await rig.records(Case)

    path = f"{CASES}/id/{case.id}"
    for other in (
        await visit(rig, "max@example.org"),
        await visit(rig, "ana@example.org", "admin"),
        await visit(rig, "out@example.org", "admin", workspace="other"),
    ):
        for area in (CASES, "/console/records/assistant/Case"):
            for suffix in ("", "?q=zebulon", "/export/json", "/downloads/deadlines.ics"):
                assert b"Welder" not in (await other.get(area + suffix)).body
            for suffix in ("", "/edit", "/card"):
                assert (await other.get(f"{area}/id/{case.id}{suffix}")).status in (403, 404)
            for suffix in ("edit", "delete"):
                assert (await other.post(f"{area}/id/{case.id}/{suffix}", _version="1")).status in (403, 404)
    assert b"Welder" in (await mia.get(f"{CASES}/export/json")).body

    edited = await submit(mia, await mia.get(f"{path}/edit"), "edit", position_title="Cook")
    assert (await rig.records(Case))[0].data() == case.data() | {"positionTitle": "Cook"}
    assert "changed position title" in edited.text
    assert "changed since" in (await submit(mia, page, "delete")).text
    assert "Nothing here yet" in (await submit(mia, edited, "delete")).text


async def test_an_import_stores_only_what_was_previewed(open_rig, visit):
    rig = await open_rig("perm")
    mia = await visit(rig, "mia@example.org")
    bad = await upload(mia, SHEET.replace(b"01/31/2030", MARKUP.replace('"', "").encode()))
    assert "Row 3" in bad.text and not bad.page.select("[name=_plan], x-evil")
    assert (await upload(mia, b"PK\x03\x04broken")).status == 422

    mapped = {"_heading": "Ref", "_field": "internalCaseNumber"}
    preview = await upload(mia, SHEET, **mapped)
    plan = preview.page.select_one("[name=_plan]")["value"]
    assert "To add 2" in preview.text
    assert (
        "Something has changed"
        in (await upload(mia, SHEET.replace(b"Cook", b"Chef"), _plan=plan, **mapped)).text
    )
    assert await rig.records(Case) == []

    assert listed(await upload(mia, SHEET, _plan=plan, **mapped)) == ["Bolt", "Acme"]
    assert "Unchanged 2" in (await upload(mia, SHEET, _plan=plan, **mapped)).text
    assert "Cook → Chef" in (await upload(mia, SHEET.replace(b"Cook", b"Chef"), **mapped)).text


async def test_a_deleted_case_comes_back_from_the_sheet_only_on_request(open_rig, visit, database_url):
    rig = await open_rig("perm", database_url=database_url)
    mia, sheet = await visit(rig, "mia@example.org"), SHEET.replace(b"Ref", b"Internal case number")

    async def confirm(content, **fields):
        plan = (await upload(mia, content, **fields)).page.select_one("[name=_plan]")["value"]
        return await upload(mia, content, _plan=plan, **fields)

    await confirm(sheet)
    acme, _ = await rig.records(Case)
    await submit(mia, await mia.get(f"{CASES}/id/{acme.id}"), "delete")
    preview = await upload(mia, sheet)
    assert "To add 0" in preview.text and "this case was deleted: Acme, Welder (A-1)" in preview.text
    assert "To add 2" in (await upload(await visit(rig, "max@example.org"), sheet)).text

    reused = await upload(mia, sheet.replace(b"Acme,Welder", b"Crux,Baker"))
    assert "To add 1" in reused.text and "resembles a case that was deleted" in reused.text
    another = await confirm(sheet + b"Acme,Welder,A-2,06/30/2031\n")
    assert "1 added, 0 updated, 1 unchanged, 1 left out" in another.text
    assert listed(await confirm(sheet, add_deleted="on")) == ["Bolt", "Acme", "Acme"]
    assert "Unchanged 2" in (await upload(mia, sheet)).text
