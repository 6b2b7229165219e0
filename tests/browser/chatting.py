"""What a visitor does on the chat page."""

from playwright.async_api import expect


def bubbles(page):
    """The stored messages."""
    return page.locator("#log .bubble")


async def write(page, text):
    await page.get_by_role("textbox").fill(text)
    await page.get_by_role("textbox").press("Enter")


async def attach(page, content, name="roof.jpg"):
    async with page.expect_file_chooser() as chooser:
        await page.locator("#attach").click()
    await (await chooser.value).set_files({"name": name, "mimeType": "image/jpeg", "buffer": content})


async def say(page, text):
    """Write, wait for the reply, and return it."""
    return await _reply_to(page, write(page, text))


async def tap(page, label):
    return await _reply_to(page, page.get_by_role("button", name=label, exact=True).click())


async def _reply_to(page, action):
    replies = page.locator("#log .bubble.assistant")
    before = await replies.count()
    await action
    await expect(replies).to_have_count(before + 1)
    return replies.nth(before)
