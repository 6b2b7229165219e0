"""`frontdesk doctor`, against the simulator."""

import asyncio
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest
from sqlalchemy import inspect
from typer.testing import CliRunner

from frontdesk.channels.messenger import Messenger
from frontdesk.cli import app
from frontdesk.core.errors import ConfigError
from frontdesk.store.database import Store
from frontdesk.store.migrate import migrate, revision_of
from frontdesk.testing.script import CutOff, Fail, Script
from frontdesk.testing.simulator import Simulator

SHOP = '[assistants.shop]\ninstructions = "Help."\n'


@pytest.fixture
def doctor(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    async def run(toml, status):
        await asyncio.to_thread(Path("frontdesk.toml").write_text, toml)
        result = await asyncio.to_thread(CliRunner().invoke, app, ["doctor"], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return " ".join(result.output.split())

    return run


@pytest.fixture
async def sim():
    async with Simulator() as sim:
        with mock.patch.dict(os.environ, sim.environment):
            yield sim


def channel(name, settings):
    return f'[channels.{name}]\nassistant = "shop"\n' + "".join(
        f'{key} = "{value}"\n' for key, value in settings.items()
    )


async def test_a_sound_set_up_passes_for_one_small_request_and_nothing_is_made(doctor, sim, tmp_path):
    asked = []
    sim.model.script = Script(lambda request: asked.append(request.body) or CutOff())
    top = f'site_url = "https://desk.example/"\nalerts = "{sim.alerts.url}"\n'
    model = 'model = "openai:gpt-6.1-terra"\n'
    channels = channel("page", sim.messenger.settings) + channel("site", {"type": "web"})
    channels += channel(
        "bot", {key: value for key, value in sim.telegram.settings.items() if key != "webhook_secret"}
    )
    printed = await doctor(top + SHOP + model + SHOP.replace("shop", "other") + model + channels, 0)
    assert "Webhook URL: https://desk.example/webhooks/page" in printed
    assert "by polling It needs no webhook." in printed
    assert "/webhooks/bot" not in printed
    assert "Chat page: https://desk.example/chat/site" in printed
    assert "ok model openai:gpt-6.1-terra" in printed
    assert "warning" not in printed
    assert [body["max_output_tokens"] for body in asked] == [16]
    assert sim.rejections == []
    assert [path.name for path in tmp_path.iterdir()] == ["frontdesk.toml"]


async def test_every_problem_is_found_in_one_run_with_its_fix_and_no_secret(doctor, sim):
    sim.model.script = Script(
        Fail(401, message=sim.model.api_key), Fail(404), Fail(429, "insufficient_quota")
    )
    toml = (
        f'knowledge.embedder = "no/such-model"\n{SHOP}knowledge = "faq"\n'
        'model = ["openai:a", "openai:b", "openai:c"]\n[assistants.broken]\nuse = "absent:assistant"\n'
    )
    printed = await doctor(toml + channel("page", {**sim.messenger.settings, "access_token": "hush"}), 1)
    for finding in (
        "problem assistant broken: frontdesk.toml: assistants.broken.use",
        "(HTTP 401). Check OPENAI_API_KEY",
        "(HTTP 404). Check the model's name",
        "out of credit",
        "Check knowledge.embedder",
        "set access_token. Webhook URL: http://127.0.0.1:8000/webhooks/page",
        "warning site_url",
        "warning alerts",
        "Problems to fix: 6.",
    ):
        assert finding in printed
    assert "hush" not in printed
    assert sim.model.api_key not in printed


async def test_a_text_that_could_not_be_filled_in_is_a_problem(doctor):
    printed = await doctor(f'{SHOP}texts.en.greeting = "Hi {{name}}!"\n', 1)
    assert (
        "problem assistant shop: frontdesk.toml: assistants.shop.texts.en.greeting: nothing fills" in printed
    )


@pytest.mark.parametrize("error", [ConfigError, KeyError])
async def test_a_secret_that_an_error_quotes_is_not_printed(doctor, sim, monkeypatch, error):
    monkeypatch.setattr(Messenger, "check", mock.AsyncMock(side_effect=error("Malformed token hush")))
    settings = {**sim.messenger.settings, "access_token": "hush"}
    printed = await doctor(SHOP + 'model = "guided"\n' + channel("page", settings), 1)
    assert "problem channel page" in printed
    assert "hush" not in printed


async def test_the_database_is_described_and_never_migrated(doctor, database_url, tmp_path, monkeypatch):
    monkeypatch.setenv("FRONTDESK_DATABASE_URL", database_url or "")
    store = Store(tmp_path / "data", database_url)
    assert "at the first start" in await doctor(SHOP, 0)
    store.data_dir.mkdir()
    assert inspect(store.engine).get_table_names() == []
    migrate(store.engine, "0001")
    assert "will be migrated at the next start" in await doctor(SHOP, 0)
    with store.engine.begin() as connection:
        assert revision_of(connection) == "0001"
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    assert "Upgrade Frontdesk" in await doctor(SHOP, 1)
    store.engine.dispose()


async def test_a_file_that_is_not_ours_is_left_as_it_was(doctor, tmp_path):
    file = tmp_path / "other.db"
    with closing(sqlite3.connect(file)) as other:
        other.execute("CREATE TABLE notes (text)")
    before = file.read_bytes()
    await doctor(f'database_url = "sqlite:///other.db"\n{SHOP}', 0)
    assert file.read_bytes() == before
    file.write_text("These are someone's notes. " * 40)
    assert "file is not a database. Correct the path" in await doctor(
        f'database_url = "sqlite:///other.db"\n{SHOP}', 1
    )
    assert "Cannot write in" in await doctor(f'data_dir = "other.db"\n{SHOP}', 1)
