import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Site
from playwright.async_api import expect

from frontdesk.testing.script import Fail, Script
from tests.browser import accessibility
from tests.browser.accessibility import LAPTOP, PHONE
from tests.browser.chatting import bubbles, say
from tests.console import scene

LEAD = (
    "Hello",
    "I'm Eli",
    "Surf school",
    "me and my brother",
    "We copy every booking by hand",
    "One calendar",
)


async def at_the_console(rig, open_page, **options):
    page = await open_page(await rig.sign_in("ana@example.org", "admin"), **{"viewport": LAPTOP, **options})
    await page.get_by_role("link", name="The console").click()
    return page


async def test_a_lead_is_handed_off_answered_and_handed_back(open_rig, open_page, console):
    rig = await open_rig("leads")
    page = await at_the_console(rig, open_page)
    await expect(page.get_by_text("No open conversations")).to_be_visible()
    await accessibility.check(page)
    await page.evaluate("""() => {
        window.notices = [];
        window.Notification = class { static permission = "granted"; constructor(_, { body }) { notices.push(body); } };
    }""")

    eli = rig.customer()
    for text in LEAD:
        await eli.say(text)
    row = page.locator(".conversation")
    await expect(row).to_contain_text("Needs a person")
    await expect(page).to_have_title("(1) Inbox · Frontdesk")
    assert await page.evaluate("notices") == ["Needs a person"]
    await row.click()
    await expect(page.locator("#about")).to_contain_text("Surf school")
    await expect(row).not_to_contain_text("unread")

    box = page.get_by_role("textbox", name="Message")
    await page.get_by_text("Private note").click()
    await box.fill("Offer a trial")
    await page.reload()
    await page.get_by_role("button", name="Add note").click()
    await expect(page.locator(".message.note")).to_contain_text("Offer a trial")
    await page.get_by_text("Reply", exact=True).click()
    await box.fill("Hi Eli, this is Ana.")
    await box.press("Enter")
    await expect(page.locator(".message.staff .state")).to_have_text("Sent")
    assert eli.received[-1].text == "Hi Eli, this is Ana."

    # A tab that was offline keeps its draft, and catches up.
    console.allow("ERR_INTERNET_DISCONNECTED", "ERR_NETWORK_CHANGED")
    await page.context.set_offline(True)
    assert await eli.say("Can we talk tomorrow?") == ""
    await box.fill("Tomorrow works.")
    await box.press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("did not answer")
    await page.context.set_offline(False)
    await expect(page.locator(".message.customer").last).to_contain_text("Can we talk tomorrow?")
    await box.press("Enter")
    await expect(page.locator(".message.staff .state")).to_have_text(["Sent", "Sent"])

    await page.get_by_role("button", name="Hand back").click()
    await expect(page.get_by_role("button", name="Take over")).to_be_visible()
    assert await eli.say("One more thing") != ""
    assert not any("trial" in each.text for each in eli.received)


async def test_full_pages_are_accessible_on_a_laptop_and_in_the_dark_on_a_phone(open_rig, open_page):
    rig = await scene.open_shop(open_rig)
    path = await scene.fill(rig, "The kettle is on fire")
    page = await at_the_console(rig, open_page)
    why = f"{path}/turns/{(await rig.traces(scene.PHONE))[0].id}"
    for address in (
        path,
        why,
        f"{path}/turns",
        f"{path}/link",
        "/console/audit",
        "/console/widget",
        "/account",
    ):
        await page.goto(rig.url + address)
        await accessibility.check(page)

    await page.set_viewport_size(PHONE)
    await page.emulate_media(color_scheme="dark")
    for address in ("/sign-in", "/", why, path, "/console"):
        await page.goto(rig.url + address)
        await accessibility.check(page)
    await page.get_by_role("button", name="Menu").click()
    await page.get_by_role("link", name="Access").click()
    await page.get_by_role("button", name="Add an account").click()
    await page.get_by_label("Email").fill("bo@example.org")
    await page.get_by_label("Password").fill("a long password")
    await accessibility.check(page)
    await page.get_by_role("button", name="Add", exact=True).click()
    await expect(page.get_by_role("table")).to_contain_text("bo@example.org")

    await page.get_by_role("button", name="Menu").click()
    await page.get_by_role("button", name="Sign out").click()
    await page.get_by_role("heading", name="Sign in").wait_for()
    await page.goto(rig.url + path)  # As from an alert.
    await page.get_by_label("Email").fill("bo@example.org")
    await page.get_by_label("Password").fill("a long password")
    await page.get_by_role("button", name="Sign in").click()
    await expect(page.locator("#banners")).to_contain_text("Urgent: Fire")

    await rig.wait(25 * 3600)
    await page.reload()
    await page.get_by_role("button", name="Send a template").click()
    await page.get_by_label("{{item}}").fill("kettle")
    await accessibility.check(page)
    await page.get_by_role("button", name="Send template").click()
    await expect(page.locator(".message.staff")).to_contain_text("Your kettle is ready.")


async def test_the_widget_works_on_an_allowed_site_and_on_no_other(open_rig, open_page, console):
    async def shop(request):
        tag = f'<script src="{rig.url}/chat/web/widget.js" async></script>'
        html = f'<html lang="en"><title>Shop</title><link rel="icon" href="/">{tag}<main><h1>Shop</h1></main>'
        policy = {"Content-Security-Policy": f"default-src 'self' {rig.url}"}
        return web.Response(text=html, content_type="text/html", headers=policy)

    app = web.Application()
    app.router.add_get("/", shop)
    async with Site(app) as site:
        # Under another name, the same loopback server is another site.
        allowed, other = f"http://localhost:{site.port}", f"http://127.0.0.1:{site.port}"
        rig = await open_rig(
            "leads", channels=lambda sim: {"web": {"type": "web", "allowed_origins": [allowed]}}
        )
        visitor = await open_page(allowed)
        launcher, chat = visitor.get_by_role("button", name="Sarah"), visitor.frame_locator("iframe")
        await launcher.click()
        await say(chat, "I want to talk to a person")
        await accessibility.check(visitor)
        await visitor.reload()

        page = await at_the_console(rig, open_page)
        await page.locator(".conversation").click()
        await page.get_by_role("textbox", name="Message").fill("Hello, this is Ana.")
        await page.get_by_role("button", name="Send").click()
        await expect(launcher).to_have_text("1")
        await launcher.click()
        await expect(bubbles(chat).last).to_contain_text("Hello, this is Ana.")
        await expect(launcher.locator("span")).to_be_hidden()

        console.allow("allowed_origins", "frame-ancestors")
        async with visitor.expect_console_message(
            lambda message: f"add {other} to allowed_origins" in message.text
        ):
            await visitor.goto(other)
        await expect(launcher).to_have_count(0)
        async with visitor.expect_console_message(lambda message: "frame-ancestors" in message.text):
            await visitor.set_content(f'<iframe src="{rig.url}/chat/web"></iframe>')


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE], ids=["laptop", "phone"])
async def test_a_problem_shows_on_every_page_until_it_is_over(open_rig, open_page, viewport):
    rig = await scene.open_shop(open_rig, site={"alerts": []})
    page = await at_the_console(rig, open_page, viewport=viewport)
    banner = page.get_by_role("region", name="Problems")
    await expect(page.get_by_text("Nobody is being told when")).to_be_visible()
    await expect(banner).to_be_hidden()

    customer = rig.customer(scene.PHONE)
    rig.sim.model.script = Script(then=Fail(401))
    customer.provider.faults.add(Fail(401, 190))
    await customer.say("hello")
    await expect(banner).to_contain_text("whatsapp cannot send")
    await expect(banner).to_contain_text("is failing")
    await expect(banner).to_contain_text("Nobody is being told")
    await accessibility.check(page)

    await page.goto(rig.url + await scene.path_of(rig, scene.PHONE))
    await expect(page.get_by_role("textbox", name="Message")).to_be_in_viewport()
    await banner.get_by_role("button", name="Try again now").click()
    await customer.provider.wait_for(scene.PHONE)
    rig.sim.model.script = Script("Hello.")
    await customer.say("hello again")
    await rig.settle()
    await expect(banner).to_be_hidden()
