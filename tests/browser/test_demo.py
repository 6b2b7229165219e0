import io

from PIL import Image
from playwright.async_api import expect

from frontdesk.testing import ServerProcess
from tests.browser.chatting import attach, say, tap
from tests.fixtures import GPS, photo


async def test_with_no_key_a_visitor_files_a_report_with_a_photo_and_opens_its_link(
    tmp_path, open_page, console
):
    real = {
        "site_url": "http://localhost/real",
        "database_url": f"sqlite:///{tmp_path}/real.db",
        "assistants": {"sara": {"use": "damage"}},
        "channels": {"site": {"type": "web", "assistant": "sara"}},
    }
    async with ServerProcess(tmp_path, real, command="demo") as demo:
        assert "/real" not in demo.output
        page = await open_page(demo.url)
        await page.get_by_role("link", name="storm damage").click()
        await say(page, "hi")
        await tap(page, "Start a report")
        await say(page, "Rosa Delgado")
        await say(page, "77 Heron Marsh Rd, Baytown TX")
        await tap(page, "House")
        await say(page, "A <b>tree</b> came through the roof")
        await attach(page, photo())
        await say(page, "")
        await expect(page.locator("#log .customer img")).to_have_js_property("naturalWidth", 320)
        await expect(page.locator("#log")).to_contain_text("Photos: 1")
        receipt = await tap(page, "Yes")
        await expect(receipt).to_contain_text("Your report is filed")

        async with page.context.expect_page() as opened:
            await receipt.get_by_role("link", name="Your report").click()
        report = await opened.value
        await expect(report.locator("main")).to_contain_text("77 Heron Marsh Rd")
        await expect(report.locator("main")).to_contain_text("A <b>tree</b> came through the roof")
        await expect(report.locator(".gallery img")).to_have_js_property("naturalWidth", 320)

        shown = await page.request.get(await report.locator(".gallery img").evaluate("image => image.src"))
        assert GPS in Image.open(io.BytesIO(photo())).getexif()
        assert GPS not in Image.open(io.BytesIO(await shown.body())).getexif()
        for response in (shown, await page.request.get(report.url)):
            assert response.headers["cache-control"] == "no-store"
            assert "noindex" in response.headers["x-robots-tag"]

        console.allow("status of 404")
        assert (await report.goto(f"{report.url}x")).status == 404
        await expect(report.locator("main")).not_to_contain_text("Heron Marsh")
        await page.close()
    assert "level=error" not in demo.output
    assert [each.name for each in demo.data_dir.iterdir()] == ["demo"] and not (tmp_path / "real.db").exists()
    assert demo.data_dir.stat().st_mode & 0o777 == 0o700
