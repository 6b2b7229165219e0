import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Site
from playwright.async_api import expect
from sqlalchemy import select

from frontdesk import Assistant, Record, Turn
from frontdesk.engine import staff
from frontdesk.store.schema import conversations
from frontdesk.testing.script import Break, Call, Say, Script
from tests.browser.chatting import attach, bubbles, say, tap, write
from tests.fixtures import OPENAI, photo

OFFLINE = "net::ERR_"


class Booking(Record):
    name: str


rosas = Assistant(instructions="You take table bookings.")


@rosas.tool
async def book(turn: Turn, name: str) -> Booking:
    """Book a table."""
    return turn.records.add(Booking(name=name))


async def chat_with(open_rig, open_page, script, **options):
    rig = await open_rig(rosas, model=OPENAI, **options)
    rig.sim.model.script = script
    return rig, await open_page(f"{rig.url}/chat/web")


def echo():
    return Script(then=lambda request: f"Heard {request.last_user_text}")


async def another_tab(page):
    tab = await page.context.new_page()
    await tab.goto(page.url)
    return tab


async def staff_reply(rig, text):
    (id,) = await rig.desk.store.read(lambda tx: tx.run(select(conversations.c.id)).scalars().all())
    await rig.desk.store.write(staff.reply, rig.desk.lines["web"], id, text, "ana@example.org")


def once(event, answer):
    """A step that waits for the test."""

    async def step(request):
        await event.wait()
        return answer

    return step


async def drafts_shown(page):
    """Starts noting each provisional text, and returns a function that lists them."""
    await page.evaluate("""() => {
        const activity = document.getElementById("activity");
        window.drafts = [];
        const note = () => activity.hidden || drafts.push(activity.textContent.trim());
        new MutationObserver(note).observe(activity, { childList: true, attributes: true });
    }""")
    return lambda: page.evaluate("drafts")


async def test_streamed_text_is_provisional_and_the_commit_replaces_it(open_rig, open_page):
    draft_seen = asyncio.Event()
    script = Script(
        Break("We never close. Not at all, on any day of the week, at any time of the year"),
        once(draft_seen, "We close at **ten**."),
    )
    rig, page = await chat_with(open_rig, open_page, script)
    rig.sim.model.chunk_pause = 0.02

    await write(page, "When do you close?")
    await expect(page.locator("#activity")).to_contain_text("We never")
    await expect(bubbles(page)).to_have_text(["When do you close?"])
    draft_seen.set()

    await expect(page.locator(".bubble:visible")).to_have_text(["When do you close?", "We close at ten."])
    await expect(bubbles(page).locator("strong")).to_have_text("ten")


async def test_a_model_that_repeats_its_prompt_is_not_shown_doing_it(open_rig, open_page):
    repeated = Say(
        "Hello there, and welcome. We are open today <context>Their booking records: none at all so far</context>"
    )
    rig, page = await chat_with(open_rig, open_page, Script("Hello.", repeated))
    await say(page, "hi")
    rig.sim.model.chunk_pause = 0.05
    drafts = await drafts_shown(page)

    await write(page, "Are you open?")
    await expect(bubbles(page)).to_have_count(4)

    shown = " ".join(await drafts())
    assert ("Hello there" in shown, "records" in shown) == (True, False)


async def test_once_a_write_is_staged_only_progress_is_shown(open_rig, open_page):
    progress_seen = asyncio.Event()
    confirm = once(progress_seen, "Your table is booked, and we look forward to it.")
    rig, page = await chat_with(open_rig, open_page, Script("Hello.", Call("book", name="Ana"), confirm))
    await say(page, "hi")
    rig.sim.model.chunk_pause = 0.02
    drafts = await drafts_shown(page)

    await write(page, "A table for Ana")
    await expect(page.locator("#activity")).to_contain_text("Working")
    assert await rig.records(Booking) == []
    progress_seen.set()

    await expect(bubbles(page).last).to_contain_text("Your table is booked")
    assert not any("table" in each for each in await drafts())
    assert len(await rig.records(Booking)) == 1


async def test_buttons_answer_once_and_come_back_after_a_reload(open_rig, open_page):
    rig = await open_rig("damage")
    page = await open_page(f"{rig.url}/chat/web")
    await say(page, "hola")
    await page.reload()

    await expect(page.locator("html")).to_have_attribute("lang", "es")
    await expect(await tap(page, await page.locator("#choices button").first.inner_text())).to_contain_text(
        "nombre"
    )
    await expect(page.locator("#choices button")).to_have_count(0)


async def test_after_a_reload_or_a_restart_each_message_is_there_once_and_in_order(
    open_rig, open_page, console
):
    rig, page = await chat_with(open_rig, open_page, echo())
    console.allow(OFFLINE)
    await say(page, "one")

    rig.sim.model.latency = 0.3
    await write(page, "two")
    await expect(bubbles(page).nth(2)).to_have_text("two")
    await page.reload()
    await expect(bubbles(page)).to_have_text(["one", "Heard one", "two", "Heard two"])

    await write(page, "three")
    await expect(bubbles(page).nth(4)).to_have_text("three")
    await rig.stop()
    await expect(page.get_by_role("status")).to_contain_text("Reconnecting")
    await write(page, "four")
    await expect(page.locator("#pending .failed")).to_contain_text("four")
    await rig.start()

    said = [text for word in ("one", "two", "three", "four") for text in (word, f"Heard {word}")]
    await expect(page.locator(".bubble:visible")).to_have_text(said)
    stranger = await open_page(page.url)
    await say(stranger, "five")
    await expect(bubbles(stranger)).to_have_text(["five", "Heard five"])


async def test_markup_stays_text(open_rig, open_page):
    typed = '<img src=x onerror="document.title=1"> **plain** javascript:alert(1) /static/icon.svg'
    answer = "<script>document.title=2</script> [a](javascript:alert(1)) ![b](/static/icon.svg) <b>c</b>"
    _, page = await chat_with(open_rig, open_page, Script(answer))

    reply = await say(page, typed)

    await expect(bubbles(page).first).to_have_text(typed)
    await expect(reply).to_contain_text("<script>document.title=2</script>")
    await expect(page.locator("#scroller :is(img, script, b, strong, [href^=javascript])")).to_have_count(0)


async def test_a_refused_upload_keeps_what_was_typed(open_rig, open_page, console):
    rig, page = await chat_with(open_rig, open_page, Script("Thanks."))
    console.allow("status of 422")
    await attach(page, photo())
    await attach(page, b"This is no photo.", "notes.jpg")

    await write(page, "Here is the roof")

    await expect(page.get_by_role("alert")).to_contain_text("JPEG")
    await expect(page.get_by_role("textbox")).to_have_value("Here is the roof")
    await expect(page.locator(".bubble:visible")).to_have_count(0)
    await page.locator("#previews button").last.click()
    await page.get_by_role("button", name="Send").click()
    await expect(bubbles(page)).to_have_text(["Here is the roof", "Thanks."])
    assert rig.sim.model.requests[-1].images == 1


async def test_unsent_messages_outlast_a_reload_and_go_by_themselves_in_order(open_rig, open_page, console):
    _, page = await chat_with(open_rig, open_page, Script(then=lambda request: "Noted."))
    console.allow(OFFLINE)
    await page.route("**/messages", lambda route: route.abort())
    await attach(page, photo())
    await write(page, "one")
    await write(page, "two")
    await expect(page.locator("#pending .failed")).to_have_count(2)

    await page.reload()
    await expect(page.locator("#pending .failed .plain")).to_have_text(["one", "two"])
    await page.unroute("**/messages")

    await expect(page.locator("#log .customer")).to_have_text(["one", "two"])
    await expect(page.locator("#log .customer").first.locator("img")).to_have_count(1)
    await page.reload()
    await say(page, "three")
    await expect(page.locator(".customer")).to_have_text(["one", "two", "three"])


async def test_a_message_whose_receipt_was_lost_is_there_once(open_rig, open_page, console):
    async def lose_the_receipt(route):
        await route.fetch()
        await route.abort()

    _, page = await chat_with(open_rig, open_page, echo())
    console.allow(OFFLINE)
    await page.route("**/messages", lose_the_receipt, times=1)
    await say(page, "one")
    await page.reload()

    await expect(bubbles(page)).to_have_count(2)
    await say(page, "two")
    await expect(page.locator(".bubble:visible")).to_have_text(["one", "Heard one", "two", "Heard two"])


async def test_a_double_tap_does_not_answer_the_next_question(open_rig, open_page):
    rig = await open_rig("leads")
    page = await open_page(f"{rig.url}/chat/web")
    for text in ("hello", "Ana", "bakery"):
        await say(page, text)
    await page.clock.install(time=0)
    await page.clock.pause_at(60)

    await tap(page, "2 people")
    unseen = await page.locator("#choices button").first.bounding_box()
    await page.mouse.click(unseen["x"] + 20, unseen["y"] + 20)
    await page.clock.resume()
    await tap(page, "Just looking")

    await expect(page.locator(".customer")).to_have_text(
        ["hello", "Ana", "bakery", "2 people", "Just looking"]
    )


async def test_a_tab_opened_before_the_first_message_joins_the_same_conversation(open_rig, open_page):
    _, first = await chat_with(open_rig, open_page, echo())
    second = await another_tab(first)

    await say(first, "one")
    await expect(bubbles(second)).to_have_count(2)
    await say(second, "two")
    await first.reload()

    for tab in (first, second):
        await expect(bubbles(tab)).to_have_text(["one", "Heard one", "two", "Heard two"])


async def test_tabs_that_both_ask_for_a_secret_keep_the_first(open_rig, open_page):
    _, first = await chat_with(open_rig, open_page, echo())
    second, asking = await another_tab(first), asyncio.Queue()
    await second.route("**/visitors", asking.put)
    await write(second, "two")
    held = await asking.get()

    await write(first, "one")
    await expect(bubbles(first).first).to_be_visible()
    async with second.expect_response("**/visitors"):
        await held.continue_()
    await expect(first.locator("#log .customer")).to_have_count(2)

    for tab in (first, second):
        await tab.reload()
        await expect(tab.locator("#log .customer")).to_have_count(2)


async def test_a_refusal_is_in_the_language_of_the_chat_and_leaves_the_buttons(open_rig, open_page, console):
    rig = await open_rig("damage")
    page = await open_page(f"{rig.url}/chat/web")
    console.allow("status of 422", "status of 400")
    await say(page, "hola")
    offered = await page.locator("#choices button").all_inner_texts()

    await attach(page, b"This is no photo.")
    await write(page, "el techo")
    await expect(page.get_by_role("alert")).to_contain_text("El archivo no es una foto")
    await expect(page.locator("#choices button")).to_have_text(offered)

    many = [{"name": f"{n}.jpg", "mimeType": "image/jpeg", "buffer": photo()} for n in range(11)]
    await page.locator("#photos").set_input_files(many)
    await write(page, "el techo")
    await expect(page.get_by_role("alert")).to_contain_text("como máximo 10 fotos, de 25 MB")
    await tap(page, offered[0])


async def test_links_in_staff_replies_can_be_tapped_and_the_rest_stays_as_typed(open_rig, open_page):
    rig, page = await chat_with(open_rig, open_page, echo())
    await say(page, "hi")
    typed = "Pay at https://example.org/pay_now?a=1&b=2.\nOr *see* <b>example.org/help</b> [x](javascript:alert(1))"

    await staff_reply(rig, typed)

    reply = page.locator(".bubble.staff .plain")
    assert await reply.inner_text() == typed
    assert await reply.locator("*").evaluate_all("(all) => all.map((each) => [each.href, each.target])") == [
        ["https://example.org/pay_now?a=1&b=2", "_blank"],
        ["http://example.org/help", "_blank"],
    ]


async def test_many_tabs_share_one_connection_and_carry_on_when_its_tab_closes(open_rig, open_page):
    rig, first = await chat_with(open_rig, open_page, echo())
    await say(first, "one")
    tabs = [first]
    for _ in range(7):
        tabs.append(await another_tab(first))
        await expect(bubbles(tabs[-1])).to_have_count(2)

    await say(first, "two")
    await tabs.pop().close(run_before_unload=True)
    await staff_reply(rig, "three")

    for tab in tabs:
        await expect(bubbles(tab)).to_have_text(["one", "Heard one", "two", "Heard two", "Staffthree"])


BLOCK_THE_FRAMES_STORAGE = """if (parent !== window) for (const name of ["localStorage", "indexedDB"])
    Object.defineProperty(window, name, { get() { throw new DOMException("Denied", "SecurityError"); } });"""


@pytest.mark.parametrize("blocked", [False, True])
async def test_widgets_in_two_tabs_share_the_visitor_and_the_count(open_rig, open_page, blocked):
    async def shop(request):
        tag = f'<script src="{rig.url}/chat/web/widget.js" async></script>'
        return web.Response(text=f'<link rel="icon" href="/">{tag}<h1>Shop</h1>', content_type="text/html")

    app = web.Application()
    app.router.add_get("/", shop)
    async with Site(app) as site:
        origin = f"http://localhost:{site.port}"
        rig = await open_rig(
            "damage", channels=lambda sim: {"web": {"type": "web", "allowed_origins": [origin]}}
        )
        first = await open_page(origin)
        if blocked:
            await first.context.add_init_script(BLOCK_THE_FRAMES_STORAGE)
        second = await another_tab(first)
        launchers = [tab.locator("frontdesk-chat button") for tab in (first, second)]
        for launcher in (*launchers, launchers[1]):
            await launcher.click()
        await say(first.frame_locator("iframe"), "hola")
        await launchers[0].click()

        await staff_reply(rig, "Buenas tardes.")
        for launcher in launchers:
            await expect(launcher).to_have_accessible_name("Sara. Respuestas nuevas: 1")
        await launchers[1].click()

        await expect(launchers[0]).to_have_accessible_name("Sara")
        await expect(launchers[0].locator("span")).to_be_hidden()
        await say(second.frame_locator("iframe"), "huele a gas")
        await expect(bubbles(first.frame_locator("iframe")).nth(3)).to_have_text("huele a gas")


async def test_on_a_crowded_server_the_chat_works_by_polling(open_rig, open_page, monkeypatch):
    monkeypatch.setattr("frontdesk.web.open_files.limit", lambda: 0)
    rig = await open_rig("damage")
    page = await open_page(f"{rig.url}/chat/web")
    await write(page, "I smell gas")
    await expect(page.locator("#log .urgent")).to_contain_text("911", timeout=15_000)
    await expect(page.locator("#status")).to_have_text("Automated assistant")


async def test_advice_comes_though_the_photo_beside_the_danger_is_too_large(
    open_rig, open_page, console, monkeypatch
):
    console.allowed = ["413"]
    monkeypatch.setattr("frontdesk.web.chat.MAX_UPLOAD_BYTES", 1000)
    rig = await open_rig("damage")
    page = await open_page(f"{rig.url}/chat/web")
    await attach(page, photo())
    await write(page, "I smell gas")
    await expect(page.locator("#log .urgent")).to_contain_text("911")
    await expect(page.locator("#problem")).to_be_visible()
