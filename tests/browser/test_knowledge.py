from playwright.async_api import expect

from tests.browser import accessibility
from tests.browser.accessibility import LAPTOP, PHONE
from tests.knowledge.relief import CURFEW, relief_desk


async def test_the_page_follows_uploads_removals_and_answers(open_rig, open_page, console):
    console.allow("status of 4")
    rig = await relief_desk(open_rig)
    await rig.customer().say(CURFEW)
    page = await open_page(await rig.sign_in("ana@example.org", "admin"), viewport=LAPTOP)
    page.on("dialog", lambda dialog: dialog.accept())
    await page.goto(f"{rig.url}/console/knowledge/assistant?q=tarps")
    lists, found = page.locator("#knowledge"), page.get_by_label("Passages found")

    await page.get_by_role("button", name="Add sources").click()
    files = {"tarps.md": b"Tarps are at the library.", "broken.pdf": b"not a PDF"}
    await page.get_by_label("Files").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    )
    await page.get_by_role("button", name="Add", exact=True).click()
    await expect(page.get_by_role("alert").filter(has_text="broken.pdf")).to_be_visible()
    await expect(found).to_contain_text("at the library")
    await page.keyboard.press("Escape")
    await page.get_by_label("Remove tarps.md").click()
    await expect(lists).not_to_contain_text("tarps.md")
    await accessibility.check(page)

    await page.set_viewport_size(PHONE)
    await page.get_by_role("button", name="Answer", exact=True).click()
    await page.locator("textarea[name=answer]").fill("Yes, from 9 pm.")
    await accessibility.check(page)
    await page.get_by_role("button", name="Add to knowledge").click()
    await expect(lists).to_contain_text("None so far")
    await expect(lists).to_contain_text(f"Answer to “{CURFEW}”")
    assert "from 9 pm" in await rig.customer().say("any curfew tonight?")
