import re

import pytest
from playwright.async_api import expect

from frontdesk.admin import accounts
from frontdesk.testing.script import Call, Output, Script
from tests.browser.chatting import say
from tests.browser.conftest import console, open_page  # noqa: F401
from tests.fixtures import OPENAI

PASSWORD = "correct horse battery"
DUE_SOON = ["Copperleaf Health", "Alder Robotics", "Evergreen Optics", "Driftwood Freight"]


def retell(request):
    """A model that asks the tool too, and then repeats the first line of each case that it was given ahead."""
    if request.output_schema or request.tool_required:
        return Output(rulings=[{"sentence": number, "verdict": "supported"} for number in range(1, 6)])
    if not request.results:
        return Call("find_cases", due_within_days=31)
    [given] = [text for _, text in request.messages if text.startswith("<context>")]
    cases = re.findall(
        r'"id":(\d+),"label":"([^",]+)[^"]*","text":"([^"\\]+?\)|You have no[^"\\]+?)\.', given
    )
    return " ".join(f"{name}: {line} [{id}].".removeprefix("Your cases: ") for id, name, line in cases)


@pytest.mark.parametrize("model", ["guided", OPENAI])
async def test_a_member_asks_what_is_due_and_another_gets_none_of_it(open_firm, open_page, model):  # noqa: F811
    firm = await open_firm(model=model)
    firm.rig.sim.model.script = Script(then=retell)
    hashed = await accounts.hash_password(PASSWORD)
    everyone = "|".join(case.employer_name for case in firm.samples)

    for name, cases, expected in (("kim", firm.samples, DUE_SOON), ("lee", (), [])):
        await firm.member(name, cases, hashed)
        page = await open_page(f"{firm.rig.url}/sign-in?next=/chat/web")
        await page.get_by_label("Email").fill(f"{name}@firm.test")
        await page.get_by_label("Password").fill(PASSWORD)
        await page.get_by_role("button", name="Sign in").click()
        await page.wait_for_url("**/chat/web")
        reply = await say(page, "What is due in the next 30 days?")
        await expect(reply).to_contain_text("March 10, 2027 (in 9 days)" if cases else "You have no cases")
        assert list(dict.fromkeys(re.findall(everyone, await page.content()))) == expected
