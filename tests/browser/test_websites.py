from playwright.async_api import expect

from frontdesk.knowledge import public
from tests.browser import accessibility
from tests.browser.accessibility import PHONE
from tests.knowledge.site import page as web_page
from tests.knowledge.site import serving


async def test_an_admin_adds_a_website_and_sees_what_became_of_it(open_rig, open_page, console, monkeypatch):
    console.allow("status of 422")
    rig = await open_rig(None, instructions="Answer.", knowledge="shop")
    page = await open_page(await rig.sign_in("ana@example.org", "admin"), viewport=PHONE)
    await page.goto(f"{rig.url}/console/knowledge")
    async with serving() as site:
        site.update({"/": web_page("Shop", "Welcome.", "/down"), "/down": 503})
        await page.get_by_role("button", name="Add a website").click()
        await page.get_by_label("Address").fill(site.url)
        await page.get_by_role("button", name="Add website").click()
        await expect(page.get_by_text("it leads to a private address")).to_be_visible()

        monkeypatch.setattr(public, "is_public", lambda host: host == "127.0.0.1")
        await page.get_by_role("button", name="Add website").click()
        await expect(page.locator("#knowledge")).to_contain_text(site.url)
        await rig.desk.refresh_websites()
        await page.reload()
        await expect(page.locator("#knowledge")).to_contain_text("1 page")
        await expect(page.locator("#knowledge")).to_contain_text("HTTP 503")
        await accessibility.check(page)
