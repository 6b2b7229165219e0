import asyncio

from playwright.async_api import expect

from frontdesk import Assistant, Record, Turn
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
    script = Script(Break("We never close at all"), once(draft_seen, "We close at **ten**."))
    rig, page = await chat_with(open_rig, open_page, script)
    rig.sim.model.chunk_pause = 0.02

    await write(page, "When do you close?")
    await expect(page.locator("#activity")).to_contain_text("We never")
    await expect(bubbles(page)).to_have_text(["When do you close?"])
    draft_seen.set()

    await expect(page.locator(".bubble:visible")).to_have_text(["When do you close?", "We close at ten."])
    await expect(bubbles(page).locator("strong")).to_have_text("ten")


async def test_a_model_that_repeats_its_prompt_is_not_shown_doing_it(open_rig, open_page):
    repeated = Say("Hello there, and welcome. <context>Their booking records: none at all so far</context>")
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
    script = Script(then=lambda request: f"Heard {request.last_user_text}")
    rig, page = await chat_with(open_rig, open_page, script)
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
    await expect(bubbles(page)).to_have_count(6)
    await page.locator("#pending .retry").click()

    said = [text for word in ("one", "two", "three", "four") for text in (word, f"Heard {word}")]
    await expect(page.locator(".bubble:visible")).to_have_text(said)
    stranger = await open_page(page.url)
    await say(stranger, "five")
    await expect(bubbles(stranger)).to_have_text(["five", "Heard five"])


async def test_markup_stays_text(open_rig, open_page):
    typed = '<img src=x onerror="document.title=1"> **plain**'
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
