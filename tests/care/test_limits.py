import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import aiohttp
import pytest

from frontdesk.core.clock import HOUR
from frontdesk.engine import staff
from frontdesk.testing.script import Script
from tests.care.filled import command
from tests.care.oversized import FILES
from tests.engine import rosa
from tests.fixtures import OPENAI

ON_THE_MINUTE = 1_900_000_020


@pytest.fixture
def limited(open_rig):
    async def start(database_url=None, **limits):
        rig = await open_rig(
            rosa.assistant,
            model=OPENAI,
            database_url=database_url,
            start=ON_THE_MINUTE,
            site={"limits": limits},
        )
        rig.sim.model.script = Script(then=rosa.echo)
        return rig

    return start


async def test_a_loop_with_another_bot_is_stopped_once_and_loses_nothing(limited, database_url):
    rig = await limited(database_url, replies_per_hour=3)
    bot = rig.customer("bot")
    replies = [await bot.say(f"line {number}") for number in range(2)]
    await rig.restart()
    replies += [await bot.say(f"line {number}") for number in range(2, 7)]

    assert replies[:3] == [f"You said line {number}" for number in range(3)]
    assert "pausing" in replies[3] and replies[4:] == ["", "", ""]
    assert sum(each.role == "customer" for each in await rig.transcript("bot")) == 7
    assert (await rig.conversation("bot")).handoff_reason == "too many messages"
    assert len(await rig.sim.alerts.wait_for()) == 1
    assert await bot.say("it is on fire") == "Get out."
    assert await rig.customer("ana").say("hello") == "You said hello"

    await rig.wait(HOUR)
    assert await bot.say("later") == "You said later"


async def test_an_auto_responder_is_stopped_sooner_and_staff_can_release_the_brake(limited):
    rig = await limited(repeats=2)
    bot = rig.customer("bot")
    replies = [await bot.say(text) for text in ["Thanks!", "Press 1"] * 3]
    assert ["pausing" in reply for reply in replies] == [False] * 4 + [True, False]

    await rig.desk.store.write(staff.hand_back, (await rig.conversation("bot")).id)
    assert await bot.say("Thanks!") == "You said Thanks!"


async def test_a_flood_never_reaches_the_model_and_stop_still_works(limited):
    rig = await limited(messages_per_minute=5)
    ana = rig.customer("ana")
    assert "pausing" in await ana.say(*"abcdef")
    assert len(ana.received) == 1
    await ana.say("STOP")
    assert (await rig.conversation("ana")).opted_out


async def test_the_limits_can_be_lifted_and_never_hold_the_terminal(limited, tmp_path):
    rig = await limited(enabled=False, replies_per_hour=1)
    assert [await rig.customer().say("a") for _ in range(3)] == ["You said a"] * 3

    (tmp_path / "cli").mkdir()
    (tmp_path / "cli" / "frontdesk.toml").write_text("limits.replies_per_hour = 1")
    printed = await command("chat", "damage", "--json", folder=tmp_path / "cli", answer="menu\n" * 3)
    assert len(printed.splitlines()) == 3 and "pausing" not in printed


async def ask(rig, address, path="/", method="GET", secret="", **rest):
    """As if through a proxy on this machine."""
    headers = {"Authorization": f"Bearer {secret}"} | ({"X-Forwarded-For": address} if address else {})
    async with aiohttp.request(method, rig.url + path, headers=headers, **rest) as response:
        await response.read()
        return response


async def statuses(rig, address, times, *request):
    return [(await ask(rig, address, *request)).status for _ in range(times)]


async def test_an_address_is_limited_for_a_minute_across_servers(limited, database_url):
    one, other = [await limited(database_url, requests_per_minute=6) for _ in range(2)]
    assert await statuses(one, "2001:db8::1", 4) == [200] * 4
    assert await statuses(other, "2001:db8::2", 3) == [200, 200, 429]
    assert int((await ask(other, "2001:db8::1")).headers["Retry-After"]) <= 60
    assert await statuses(other, "2001:db8:1::1", 1) + await statuses(other, None, 8) == [200] * 9

    other.clock.advance(60)
    assert await statuses(other, "2001:db8::1", 1) == [200]


async def test_signed_webhooks_and_emergencies_pass_the_limit_of_their_address(limited):
    rig, shelter = await limited(requests_per_minute=3), "192.0.2.7"
    secret = (await (await ask(rig, shelter, "/chat/web/visitors", "POST")).json())["secret"]
    assert await statuses(rig, shelter, 3, "/webhooks/page", "POST") == [401, 401, 429]

    page = rig.sim.messenger
    page.open_window("ana")
    body = page.body(page.text("ana", "hello"))
    headers = {**page.sign(body), "X-Forwarded-For": shelter}
    async with aiohttp.request("POST", page.webhook_url, data=body, headers=headers) as response:
        assert response.status == 200
    for said, status in (("hello", 429), ("we are on fire", 204), ("still on fire", 204), ("hello", 429)):
        response = await ask(rig, shelter, "/chat/web/messages", "POST", secret, data={"text": said})
        assert response.status == status


async def test_a_large_body_counts_as_many_requests(limited):
    rig = await limited(requests_per_minute=10)
    secret = (await (await ask(rig, None, "/chat/web/visitors", "POST")).json())["secret"]
    await ask(rig, "192.0.2.7", "/chat/web/messages", "POST", secret, data={"text": "a" * 950_000})
    assert await statuses(rig, "192.0.2.7", 1) == [429]


async def test_the_model_is_asked_a_few_things_at_once_in_the_order_they_came(open_rig):
    rig = await open_rig(rosa.assistant, model=OPENAI, model_concurrency=2)
    page, asked, arrived, answer = rig.sim.messenger, [], asyncio.Semaphore(0), asyncio.Semaphore(0)

    async def slowly(request):
        asked.append(request.last_user_text[-1])
        arrived.release()
        await answer.acquire()
        return rosa.echo(request)

    rig.sim.model.script = Script(then=slowly)
    for name in "abcde":
        await page.post(page.text(name, name))
        await rig.desk.store.write(lambda tx: None)
    for done in range(4):
        for _ in range(1 if done else 2):
            await asyncio.wait_for(arrived.acquire(), 30)
        await asyncio.sleep(0.05)
        assert len(asked) == done + 2
        answer.release()
    answer.release()
    await rig.settle()

    assert asked[2:] == ["c", "d", "e"]
    assert [page.sent_to(name)[0].text for name in "abcde"] == [f"You said {name}" for name in "abcde"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_each_oversized_file_is_refused_under_a_memory_cap():
    done = subprocess.run(
        [sys.executable, "-m", "tests.care.oversized"],
        capture_output=True,
        check=True,
        cwd=Path(__file__).parents[2],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    said = {name: refusal for name, refusal, _ in map(json.loads, done.stdout.splitlines())}
    assert {name: said[name] for name, (_, reason) in FILES.items() if reason not in str(said[name])} == {}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_a_sound_file_that_memory_cannot_hold_is_not_called_damaged(tmp_path):
    with (tmp_path / "huge.md").open("wb") as huge:
        huge.truncate(197_000_000)
    (tmp_path / "dense.md").write_text("- x\n" * 1_000_000)
    done = subprocess.run(
        [
            "prlimit",
            f"--data={300 * 2**20}",
            sys.executable,
            "-m",
            "frontdesk",
            "knowledge",
            "add",
            "shop",
            ".",
        ],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    said = " ".join((done.stdout + done.stderr).split())
    assert "larger than 40 MB" in said and "more than is available" in said
    assert "damaged" not in said
