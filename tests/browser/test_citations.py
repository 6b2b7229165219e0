from playwright.async_api import expect

from tests.browser.chatting import say
from tests.citations.assistants import clerk
from tests.fixtures import OPENAI


async def test_each_citation_opens_its_source(open_rig, open_page):
    rig = await open_rig(clerk, model=OPENAI)
    rig.sim.model.script.add("The permit expires on 2027-06-30 [2]. The permit expires on 2027-03-05 [1].")
    reply = await say(await open_page(f"{rig.url}/chat/web"), "When do my permits expire?")
    await expect(reply.locator("summary")).to_have_text(["1. Birch Bakery", "2. Acme Tools"])
    await reply.get_by_role("button", name="2. Acme Tools").first.click()
    await expect(reply.locator("details").get_by_text("The permit expires on 2027-03-05.")).to_be_visible()
    await expect(reply.locator("details").get_by_text("The permit expires on 2027-06-30.")).to_be_hidden()
