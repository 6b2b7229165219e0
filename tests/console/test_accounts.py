import asyncio
import json
import sys
from datetime import timedelta

import pytest

from frontdesk import Assistant, FrontdeskError, Record, Turn, open_owner
from frontdesk.admin import accounts
from frontdesk.store.accounts import named

PASSWORD = "año de nieves 77"


class Note(Record):
    text: str


assistant = Assistant(instructions="Keep notes.", records=[Note])


@assistant.before_turn
async def tell(turn: Turn) -> None:
    turn.say(f"{turn.person.email} has {await turn.records.count(Note)} notes")


@pytest.fixture
async def rig(open_rig):
    return await open_rig(assistant)


async def add(rig, email="ana@example.org"):
    hashed = await accounts.hash_password(PASSWORD)
    return await rig.desk.store.write(accounts.add, "default", email, "member", "", hashed, by="test")


async def frontdesk(*arguments, input=""):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(sys.executable, "-m", "frontdesk", *arguments, **pipes)
    out, err = await process.communicate(input.encode())
    return process.returncode, (out + err).decode()


async def chat_headers(client):
    secret = (await client.get("/chat/web")).page.select_one("[name=account-secret]")["content"]
    return {"Authorization": f"Bearer {secret}"}


async def say(client, headers):
    return (await client.ask("POST", "/chat/web/messages", data={"text": "hello"}, headers=headers)).status


async def test_an_account_made_by_a_script_signs_in_until_it_is_removed(rig, visit):
    assert (await frontdesk("account", "add", "Ana@Example.org", input=f"{PASSWORD}\r\n"))[0] == 0
    [listed] = json.loads((await frontdesk("account", "list", "--json"))[1])
    assert (listed["email"], listed["role"]) == ("ana@example.org", "member")

    ana = await visit(rig)
    answer = await ana.post("/sign-in", email=" ANA@example.org", password=PASSWORD, next="/account")
    assert answer.path == "/account"
    assert (await frontdesk("account", "remove", "ana@example.org"))[0] == 0
    assert not await ana.signed_in()


async def test_there_is_no_account_without_a_good_password_and_email(rig):
    status, said = await frontdesk("account", "add", "ana@example.org")
    assert status == 1 and "at least 10 characters" in said
    with pytest.raises(FrontdeskError, match="not an email"):
        await add(rig, "ana")
    await add(rig)
    with pytest.raises(FrontdeskError, match="already has an account"):
        await add(rig, "ANA@example.org")


async def test_guessing_is_throttled_even_all_at_once(open_rig, database_url, visit):
    rig = await open_rig(assistant, database_url=database_url)
    await add(rig)
    client = await visit(rig)
    guesses = [client.post("/sign-in", email="ana@example.org", password=f"guess {n}") for n in range(8)]
    assert sorted(answer.status for answer in await asyncio.gather(*guesses)) == [401] * 5 + [429] * 3
    assert (await client.post("/sign-in", email="ana@example.org", password=PASSWORD)).status == 429
    await rig.wait(timedelta(minutes=16))
    await client.post("/sign-in", email="ana@example.org", password=PASSWORD)
    assert await client.signed_in()


async def test_the_cookie_is_guarded_and_sign_in_never_leads_to_another_site(rig, visit):
    await add(rig)
    rig.desk.site_url = "https://desk.example"
    form = {"email": "ana@example.org", "password": PASSWORD, "next": "//elsewhere.example"}
    answer = await (await visit(rig)).ask("POST", "/sign-in", data=form, allow_redirects=False)
    assert answer.headers["Location"] == "/"
    cookie = answer.headers["Set-Cookie"]
    assert cookie.startswith("__Host-") and {"HttpOnly", "Secure", "SameSite=lax"} <= set(cookie.split("; "))


async def test_a_link_works_once_and_a_session_expires(rig, visit):
    link, first, second = await rig.sign_in("ana@example.org"), await visit(rig), await visit(rig)
    await first.get(link)
    assert (await second.get(link)).status == 410
    assert (await second.post("/sign-in", email="ana@example.org", password="")).status == 401
    assert await first.signed_in() and not await second.signed_in()
    await rig.wait(timedelta(days=15))
    assert not await first.signed_in()


async def test_forms_need_our_own_page(rig, visit):
    ana = await visit(rig, "ana@example.org")
    assert (await ana.post("/sign-out", csrf="")).status == 403
    for path in ("/sign-out", "/sign-in"):
        for foreign in ({"Origin": "https://elsewhere.example"}, {"Sec-Fetch-Site": "same-site"}):
            assert (await ana.ask("POST", path, data={"csrf": ana.csrf}, headers=foreign)).status == 403
    headers = await chat_headers(ana)
    cookies = {each.key: each.value for each in ana.http.cookie_jar}
    await ana.post("/sign-out")
    assert (await ana.ask("POST", "/chat/web/messages", headers=headers, cookies=cookies)).status == 401


async def test_a_new_password_signs_other_devices_out(rig, visit):
    await add(rig)
    laptop, phone = await visit(rig, "ana@example.org"), await visit(rig, "ana@example.org")
    assert (await laptop.post("/account", current="wrong", new="a longer password")).status == 422
    assert "is changed" in (await laptop.post("/account", current=PASSWORD, new="a longer password")).text
    assert await laptop.signed_in() and not await phone.signed_in()
    await phone.post("/sign-in", email="ana@example.org", password="a longer password")
    assert await phone.signed_in()


async def test_an_account_is_one_person_in_commands_the_terminal_and_the_web(rig, visit, tmp_path):
    (tmp_path / "notes.py").write_text(
        f"from runpy import run_path\nassistant = run_path({__file__!r})['assistant']"
    )
    config = tmp_path / "frontdesk.toml"
    config.write_text('[assistants.assistant]\nuse = "notes:assistant"')
    with pytest.raises(FrontdeskError, match="frontdesk account add"):
        async with open_owner("assistant", "ana@example.org", config):
            pass
    ana = await visit(rig, "ana@example.org")
    async with open_owner("assistant", "Ana@example.org", config) as owner:
        owner.records.add(Note(text="mine"))

    arguments = ("chat", "assistant", "--as", "ana@example.org", "--config", str(config))
    assert "ana@example.org has 1 notes" in (await frontdesk(*arguments, input="hello\n"))[1]
    headers = await chat_headers(ana)
    async with ana.http.get("/chat/web/events", headers=headers) as stream:
        await say(ana, headers)
        await asyncio.wait_for(stream.content.readuntil(b"ana@example.org has 1 notes"), 10)

        await rig.desk.store.write(lambda tx: accounts.remove(tx, named(tx, "ana@example.org"), by="test"))
        successor = await visit(rig, "ana@example.org")
        assert await say(ana, headers) == 401

    headers = await chat_headers(successor)
    async with successor.http.get("/chat/web/events", headers=headers) as stream:
        await say(successor, headers)
        await asyncio.wait_for(stream.content.readuntil(b"ana@example.org has 0 notes"), 10)


async def test_an_account_of_another_workspace_is_only_a_visitor(rig, visit):
    other = await visit(rig, "bo@example.org", "admin", workspace="other")
    assert await chat_headers(other) == {"Authorization": "Bearer "}
    assert await say(other, {"Authorization": f"Bearer account.{other.csrf}"}) == 401
