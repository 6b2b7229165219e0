import pytest

from frontdesk import Assistant

PASSWORD = "a long enough password"


@pytest.fixture
async def rig(open_rig):
    return await open_rig(Assistant(instructions="Help."))


async def test_an_admin_manages_accounts_and_the_trail_shows_it(rig, visit):
    admin, bo = await visit(rig, "ana@example.org", "admin"), await visit(rig)
    await admin.post("/console/access", email="bo@example.org", name="Bo", role="agent", password=PASSWORD)
    assert (
        await bo.post("/sign-in", email="bo@example.org", password=PASSWORD)
    ).path == "/console/conversations"
    assert (await bo.get("/console/access")).status == 403

    page = (await admin.get("/console/access")).page
    path = page.select_one("form[action$='/role']")["action"].removesuffix("/role")
    assert "now has the member role" in (await admin.post(f"{path}/role", role="member")).text
    assert (await bo.get("/console")).status == 403
    await admin.post(f"{path}/password", password=PASSWORD * 2)
    assert not await bo.signed_in()
    await admin.post(f"{path}/remove")

    rows = (await admin.get("/console/audit")).page.select("td:first-child")
    assert [" ".join(row.text.split()) for row in reversed(rows)] == [
        "ana@example.org signed in",
        "ana@example.org added the agent bo@example.org",
        "bo@example.org signed in",
        "ana@example.org gave the member role to bo@example.org",
        "ana@example.org changed the password of bo@example.org",
        "ana@example.org removed the member bo@example.org",
    ]


async def test_a_bad_account_is_refused_with_the_reason(rig, visit):
    admin = await visit(rig, "ana@example.org", "admin")
    good = {"email": "bo@example.org", "role": "agent", "password": PASSWORD}
    for change, reason in [
        ({"role": "owner"}, "Choose a role"),
        ({"password": "short"}, "at least 10"),
        ({"email": "ana@example.org"}, "already has an account"),
    ]:
        answer = await admin.post("/console/access", **good | change)
        assert answer.status == 422 and reason in answer.text
