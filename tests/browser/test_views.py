import io

from aiohttp import web
from aiohttp.test_utils import TestServer as Site
from openpyxl import Workbook
from playwright.async_api import expect

from frontdesk.assistants.damage.report import Report
from tests.browser import accessibility
from tests.browser.accessibility import LAPTOP, PHONE
from tests.fixtures import photo
from tests.views.steps import CASES, MARKUP, REPORTS, give, report


async def test_a_report_appears_on_the_map_and_is_worked_on(open_rig, open_page):
    tiles, maps = [], {}

    async def tile(request):
        tiles.append(request.headers.get("Referer"))
        return web.Response(body=photo(), content_type="image/jpeg")

    rig = await open_rig("damage", site={"maps": maps})
    page = await open_page(await rig.sign_in("ana@example.org", "admin"), viewport=LAPTOP)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    await page.goto(f"{rig.url}{REPORTS}/map")
    await expect(page.locator("#located")).to_have_text("0 on the map")

    rosa = rig.customer()
    await rosa.say("hi")
    await rosa.tap("Start a report")
    await rosa.say("Rosa Delgado")
    await rosa.say("77 Heron Marsh Rd, Baytown TX")
    await expect(page.locator("#unlocated")).to_contain_text("77 Heron Marsh Rd")
    await give(rig, report(MARKUP, latitude=29.7, longitude=-95.4, hazards=["gas"]))
    await rosa.tap("House")
    await page.locator(".pin.danger").click()
    await expect(page.locator(".leaflet-popup")).to_contain_text(MARKUP)
    await expect(page.locator(".leaflet-popup")).to_have_css("opacity", "1")
    await accessibility.check(page)
    assert all(url.startswith(rig.url) for url in asked)

    await page.set_viewport_size(PHONE)
    await page.locator("#unlocated a").click()
    await page.get_by_label("Work status").select_option("Assigned")
    await page.get_by_role("button", name="Set work status").click()
    await expect(page.locator("#history")).to_contain_text("changed work status")
    assert (await rig.records(Report))[0].work_status == "assigned"
    await accessibility.check(page)
    for path in (REPORTS, "/console/overview", "/console/settings", "/console/knowledge"):
        await page.goto(rig.url + path)
        await accessibility.check(page)

    app = web.Application()
    app.router.add_get("/{z}/{x}/{y}", tile)
    async with Site(app) as server:
        await page.goto("about:blank")
        maps["tiles"] = f"http://127.0.0.1:{server.port}/{{z}}/{{x}}/{{y}}"
        await rig.restart()
        await page.goto(f"{rig.url}{REPORTS}/map?q=evil")
        await expect(page.locator(".pin")).to_be_visible()
        await expect(page.locator(".leaflet-tile-loaded").first).to_be_attached()
        await page.close()
    assert set(tiles) == {f"{rig.url}/"}


async def test_a_member_imports_a_spreadsheet_of_cases(open_rig, open_page):
    rig, book, saved = await open_rig("perm"), Workbook(), io.BytesIO()
    book.active.append(
        ["Employer", "Job title", "Who it is for", "PWD determination date", "PWD expiration date"]
    )
    book.active.append(["Acme <b>Steel</b>", "Welder", "R. Silva", "2030-01-15", "2030-06-30"])
    book.save(saved)
    page = await open_page(await rig.sign_in("mia@example.org"), viewport=LAPTOP)
    await page.goto(rig.url + CASES)
    await expect(page.frame_locator("iframe").get_by_role("textbox")).to_be_visible()

    await page.get_by_role("link", name="Import").click()
    file = {"name": "<i>cases.xlsx", "mimeType": "application/octet-stream", "buffer": saved.getvalue()}
    await page.locator("[type=file]").set_input_files(file)
    await page.get_by_role("combobox", name="Who it is for").select_option("beneficiaryIdentifier")
    await expect(page.locator("#preview table")).to_contain_text("R. Silva")
    await accessibility.check(page)
    await page.get_by_role("button", name="Confirm the import").click()
    await expect(page.get_by_text("Imported: 1 added")).to_be_visible()

    await page.set_viewport_size(PHONE)
    await page.get_by_role("link", name="Acme <b>Steel</b>").click()
    await expect(page.locator(".spans")).to_contain_text("Jan 15, 2030 – Jun 30, 2030")
    await accessibility.check(page)
    await page.get_by_role("link", name="Edit").click()
    await expect(page.get_by_label("Employer name")).to_be_visible()
    await accessibility.check(page)
