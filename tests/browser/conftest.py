import shutil

import pytest
from playwright.async_api import async_playwright, expect

expect.set_options(timeout=20_000)


class Console:
    """The errors that pages logged or threw."""

    def __init__(self):
        self.errors = []
        self.allowed = []

    def allow(self, *fragments):
        """Chromium logs every failed request. Name those that the test causes: `"status of 404"`."""
        self.allowed += fragments

    def watch(self, context):
        context.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        context.on("weberror", lambda event: self.errors.append(str(event.error)))


@pytest.fixture
def console():
    console = Console()
    yield console
    assert [error for error in console.errors if not any(each in error for each in console.allowed)] == []


@pytest.fixture
async def open_page(console):
    """Opens a URL as a new visitor, with Playwright's context options. Any console error fails the test.

    Ask for it after `open_rig`, so that its pages close before their server does.
    """
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)

        async def open(url, **options):
            context = await browser.new_context(**{"locale": "en-US", **options})
            console.watch(context)
            page = await context.new_page()
            await page.goto(url)
            return page

        yield open
        await browser.close()
