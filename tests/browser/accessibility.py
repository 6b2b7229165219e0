from axe_playwright_python.async_playwright import Axe

LAPTOP = {"width": 1440, "height": 860}
PHONE = {"width": 390, "height": 800}


async def check(page):
    """Fails on what axe-core finds serious, and on a page that is wider than its window."""
    violations = (await Axe().run(page)).response["violations"]
    serious = [
        (each["id"], [node["html"][:200] for node in each["nodes"]])
        for each in violations
        if each["impact"] in ("serious", "critical")
    ]
    assert serious == [], page.url
    too_wide = (
        "[...document.querySelectorAll('html, main')].some((each) => each.scrollWidth > each.clientWidth)"
    )
    assert not await page.evaluate(too_wide), page.url
