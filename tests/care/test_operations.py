import asyncio
import json
import logging
import sqlite3
from pathlib import Path

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from frontdesk import Assistant, Turn
from frontdesk.testing import ServerProcess
from frontdesk.testing.script import Call, Fail, Script
from frontdesk.testing.simulator import Simulator
from frontdesk.web import app
from tests.engine import rosa
from tests.fixtures import OPENAI

TOKEN = "planted-metrics-token"

careless = Assistant(instructions="Help.", languages=("en",))


@careless.tool
async def slip(turn: Turn) -> None:
    """Lets the customer's words reach a library's log, a warning and two exceptions."""
    import warnings

    async def abandoned():
        raise KeyError(turn.text)

    warnings.warn(turn.text, stacklevel=1)
    asyncio.get_running_loop().call_exception_handler({"message": f"Lost {turn.text}"})
    asyncio.create_task(abandoned())  # noqa: RUF006
    logging.getLogger("shop").warning("the shop's own %s", "line")
    raise ValueError(turn.text)


async def get(url, **headers):
    async with aiohttp.ClientSession() as http, http.get(url, headers=headers) as response:
        return response.status, await response.text()


async def test_the_log_is_structured_and_holds_no_secret_and_no_message(tmp_path):
    async with Simulator() as sim:
        page = sim.messenger
        sim.telegram.polled()
        config = {
            "alerts": sim.alerts.url,
            "metrics_token": TOKEN,
            "assistants": {"it": {"use": f"{__name__}:careless", "model": OPENAI}},
            "channels": {
                "page": {**page.settings, "assistant": "it", "quiet_seconds": 0},
                "bot": {**sim.telegram.settings, "assistant": "it"},
            },
        }
        logs = {"FRONTDESK_LOG_LEVEL": "debug", "FRONTDESK_LOG_FORMAT": "json"}
        environment = sim.environment | logs | {"PYTHONPATH": str(Path(__file__).parents[2])}
        sim.model.script = Script(
            Fail(500, message="planted by the provider"),
            Call("slip"),
            Call("hand_off", reason="planted reason"),
        )
        sim.alerts.faults.add(Fail(500, message="planted by the alert service"))
        page.faults.add(Fail(503, message="try later"))
        async with ServerProcess(tmp_path, config, environment=environment) as server:
            page.webhook_url = f"{server.url}/webhooks/page"
            await page.post(page.text("ana", "planted words"))
            await page.wait_for("ana", timeout=60)
            await sim.alerts.wait_for(timeout=60)
            await get(
                f"{page.webhook_url}?hub.mode=subscribe&hub.verify_token={page.settings['verify_token']}"
            )
            await get(f"{server.url}/r/planted-link")
            await get(f"{server.url}/metrics", Authorization=f"Bearer {TOKEN}")
            reader, writer = await asyncio.open_connection("127.0.0.1", int(server.url.rpartition(":")[2]))
            writer.write(b"planted nonsense\r\n\r\n")
            await reader.read()
            writer.close()

    lines = [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]
    assert {"tool_failed", "retrying", "job_failed", "the shop's own line"} <= {
        line["event"] for line in lines
    }
    assert {"asyncio", "uvicorn.error", "py.warnings"} <= {line.get("logger") for line in lines}
    assert "Traceback" not in server.output
    assert page.webhook_url in server.output
    assert "bot, by polling" in server.output and "/webhooks/bot" not in server.output
    secrets = [page.settings[name] for name in ("app_secret", "verify_token", "access_token")]
    secrets.append(sim.telegram.settings["token"])
    for planted in ("planted", *secrets, sim.environment["OPENAI_API_KEY"], sim.alerts.url):
        assert planted not in server.output


async def test_metrics_are_off_without_a_token(open_rig):
    rig = await open_rig(rosa.assistant)
    assert (await get(f"{rig.url}/metrics", Authorization="Bearer "))[0] == 404


async def test_metrics_need_the_token_and_count_what_happened(open_rig, database_url):
    rig = await open_rig(
        rosa.assistant, model=OPENAI, database_url=database_url, site={"metrics_token": TOKEN}
    )
    rig.sim.model.script = Script(then=rosa.echo)
    await rig.customer().say("hello")
    for wrong in ({}, {"Authorization": "Bearer wrong"}):
        assert (await get(f"{rig.url}/metrics", **wrong))[0] == 401

    _, body = await get(f"{rig.url}/metrics", Authorization=f"Bearer {TOKEN}")

    values = {
        (sample.name.removeprefix("frontdesk_"), *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(body)
        for sample in family.samples
    }
    assert values["turn_seconds_count", "assistant", "committed", "model"] == 1
    assert values["model_seconds_count", "ok", OPENAI] == values["sends_total", "accepted", "page"] == 1
    assert values["webhook_seconds_count", "200", "page"] >= 1
    assert values["model_tokens_total", "assistant"] > 0
    assert (values["backlog", "turn"], values["store_up",]) == (0, 1)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
async def test_a_worker_serves_its_health_and_metrics_and_nothing_else(tmp_path, database_url):
    config = {
        "database_url": database_url,
        "metrics_token": TOKEN,
        "assistants": {"sara": {"use": "damage"}},
        "channels": {"web": {"type": "web", "assistant": "sara"}},
    }
    async with ServerProcess(tmp_path, config, command="worker") as worker:
        statuses = [(await get(f"{worker.url}/{path}"))[0] for path in ("healthz", "metrics", "chat/web")]
        _, body = await get(f"{worker.url}/metrics", Authorization=f"Bearer {TOKEN}")

    assert statuses == [200, 401, 404]
    assert "frontdesk_store_up 1" in body


async def test_health_fails_while_the_store_can_be_read_but_not_written(open_rig, database_url):
    rig = await open_rig(rosa.assistant, database_url=database_url)
    store, health = rig.desk.store, f"{rig.url}/healthz"
    assert await get(health) == (200, "ok")

    refuse, allow = {
        "sqlite": (
            "CREATE TRIGGER closed BEFORE INSERT ON counters BEGIN SELECT RAISE(ABORT, 'closed'); END",
            "DROP TRIGGER closed",
        ),
        "postgresql": (
            "ALTER TABLE counters ADD CONSTRAINT closed CHECK (false) NOT VALID",
            "ALTER TABLE counters DROP CONSTRAINT closed",
        ),
    }[store.engine.dialect.name]

    await store.write(lambda tx: tx.run(text(refuse)))
    assert (await get(health))[0] == 503

    await store.write(lambda tx: tx.run(text(allow)))
    assert (await get(health))[0] == 200


async def test_health_does_not_hang_with_the_store(open_rig, tmp_path, monkeypatch):
    monkeypatch.setattr(app, "_PATIENCE_SECONDS", 0.1)
    rig = await open_rig(rosa.assistant)
    other = sqlite3.connect(tmp_path / "data" / "frontdesk.db")
    other.execute("BEGIN IMMEDIATE")
    status, _ = await get(f"{rig.url}/healthz")
    other.close()
    assert status == 503
