"""The commands, run as a user runs them."""

import csv
import io
import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from frontdesk import ConfigError
from frontdesk.cli import app
from frontdesk.config import load_config
from frontdesk.engine.desk import Desk
from tests.fixtures import photo


@pytest.fixture
def frontdesk(tmp_path):
    def run(*arguments, lines=(), status=0):
        command = [sys.executable, "-m", "frontdesk", *arguments]
        done = subprocess.run(
            command, input="\n".join(lines).encode(), capture_output=True, cwd=tmp_path, timeout=120
        )
        assert done.returncode == status, done.stderr.decode()
        return (done.stderr if status else done.stdout).decode("utf-8-sig")

    return run


def test_a_report_filed_in_the_terminal_is_exported_in_each_format(frontdesk, tmp_path):
    (tmp_path / "my roof.jpg").write_bytes(photo())
    opening = ["hola", "Empezar un reporte", "=José Peña", "12 Calle Ocho, Katy TX"]
    closing = ["Casa", "/pin 29.7, -95.8", "Se fue el techo", "/photo 'my roof.jpg'", "Terminar ahora", "sí"]
    printed = frontdesk("chat", "damage", "--as", "jose", "--json", lines=opening)
    replies = [json.loads(line) for line in printed.splitlines()]
    assert len(replies) == 4
    assert replies[-1] == {
        "text": "¿Qué tipo de lugar es?",
        "language": "es",
        "choices": ["Casa", "Apartamento", "Casa móvil", "Negocio"],
        "sources": [],
    }
    assert "/r/" in frontdesk("chat", "damage", "--as", "jose", lines=closing)

    [row] = json.loads(frontdesk("export", "damage", "--format", "json"))
    assert (row["name"], row["status"], row["photos"]) == ("=José Peña", "completed", 1)
    assert not any(isinstance(value, list | dict) for value in row.values())
    [cells] = csv.DictReader(io.StringIO(frontdesk("export", "damage")))
    assert (cells["name"], cells["longitude"]) == ("'=José Peña", "-95.8")
    [feature] = json.loads(frontdesk("export", "damage", "--format", "geojson"))["features"]
    assert feature["geometry"] == {"type": "Point", "coordinates": [-95.8, 29.7]}


def test_an_assistant_of_your_own_is_found_beside_the_configuration(frontdesk, tmp_path):
    shop = tmp_path / "shop"
    shop.mkdir()
    (shop / "rosa.py").write_text("from frontdesk import Assistant\nassistant = Assistant(instructions='Hi')")
    (shop / ".env").write_text("SHOP=Rosa's")
    (shop / "frontdesk.toml").write_text('[assistants.rosa]\nuse = "rosa:assistant"\ntitle = "${SHOP}"')

    assert "I'm Rosa's" in frontdesk("chat", "rosa", "--config", "shop/frontdesk.toml", lines=["hi"])
    assert frontdesk("chat", "rosa", status=1).startswith("Error: There is no assistant called 'rosa'")


SARA = '[assistants.sara]\nuse = "damage"\n'
PAGE = f"""{SARA}
[channels.page]
type = "messenger"
assistant = "sara"
page_id = 1
verify_token = "hush"
access_token = "hush"
"""


@pytest.mark.parametrize(
    ("toml", "error"),
    [
        ("site_ulr = 'x'", "site_ulr: unknown key"),
        ("[assistants", "frontdesk.toml: Expected ']'"),
        (SARA + "modle = 'x'", "assistants.sara.modle: unknown key. Did you mean model?"),
        (SARA + "settings.evnt = 'x'", "assistants.sara.settings.evnt: unknown key"),
        (SARA + "texts.en.greting = 'x'", "assistants.sara.texts.en.greting: unknown key"),
        (SARA + "model = 'openai:gpt-6-luna'", "set OPENAI_API_KEY"),
        (SARA + "alerts = 'nonsense://hush'", "URL 1 for sara"),
        (SARA.replace("damage", "damages"), "assistants.sara.use"),
        (SARA + "history_tokens = 'hush'", "assistants.sara.history_tokens: should be a whole number"),
        (SARA + "site_url = 'https://a.example'", "site_url: unknown key here. Move it to the top"),
        (SARA + "texts.en.greeting = 3", "assistants.sara.texts.en.greeting: should be text"),
        (SARA + "model = 'gpt-6'", "assistants.sara.model: 'gpt-6' should be"),
        (SARA + "model = 'opnai:gpt-6'", 'it should begin with "openai:"'),
        (SARA.replace('"damage"', "3"), "assistants.sara.use: should be text"),
        (SARA.replace("damage", "absent:assistant"), "No module named 'absent'. Write"),
        ("site_url = 'desk.example'", 'site_url: should be a URL, such as "https://'),
        ("database_url = 'postgresql://me:a@hush@db/desk'", "database_url: should be like"),
        (SARA + "model = 'google:gemini-3.5-flash-lite'", "set GEMINI_API_KEY"),
        (SARA + "api_key = 'hush'", "A model's key goes in .env"),
        (SARA + "daily_budget = 5", "daily_budget: should be a table, with keys such as dollars"),
        ("[assistants]\nuse = 'damage'", "written [assistants.NAME]"),
        ('data_dir = "C:\\Users"', "in 'single quotes'"),
        ('data_dir = "C:\\data"', "in 'single quotes'"),
        (PAGE + "app_secret = '$APP_SECRET'", "channels.page.app_secret: write a variable with braces"),
        ("folder = 'x'", "folder: unknown key"),
        (PAGE.replace("messenger", "mesenger"), "channels.page.type: 'mesenger' is not one of"),
        (PAGE + "app_secret = 'hush'\nquiet_second = 1", "unknown key. Did you mean quiet_seconds?"),
        (PAGE.replace("hush", "${NOT_SET}"), "frontdesk.toml: channels.page.access_token needs NOT_SET"),
        (PAGE, "channels.page.app_secret: required, but missing"),
        (PAGE + "app_secret = ''", "channels.page.app_secret"),
        (PAGE + "app_secret = '${NOT_SET}'", "channels.page.app_secret needs NOT_SET"),
        (PAGE.replace('"sara"', '"sarah"'), "there is no [assistants.sarah]"),
    ],
)
async def test_a_configuration_error_names_its_file_and_key_and_no_secret(tmp_path, toml, error):
    (tmp_path / "frontdesk.toml").write_text(toml)
    with pytest.raises(ConfigError) as raised:
        await Desk(load_config(tmp_path / "frontdesk.toml")).__aenter__()
    assert error in str(raised.value)
    assert all(line.startswith(f"{tmp_path / 'frontdesk.toml'}: ") for line in str(raised.value).splitlines())
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize("name", ["frontdesk.toml", ".env"])
def test_a_file_in_another_encoding_is_named(tmp_path, name):
    (tmp_path / name).write_text("a = 1", "utf-16")
    with pytest.raises(ConfigError, match=f"{name}: this is not UTF-8"):
        load_config(tmp_path / "frontdesk.toml")


@pytest.mark.parametrize(
    "command",
    [
        *("serve", "worker", "demo", "doctor", "chat sara", "test a.yaml", "export sara", "backup b.zip"),
        *("forget ana", "account list", "knowledge list"),
    ],
)
def test_every_command_reports_a_configuration_error(tmp_path, command):
    (tmp_path / "frontdesk.toml").write_text(SARA + "modle = 'x'")
    result = CliRunner().invoke(app, [*command.split(), "--config", str(tmp_path / "frontdesk.toml")])
    assert isinstance(result.exception, ConfigError)
    assert "frontdesk.toml: assistants.sara.modle" in str(result.exception)


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "frontdesk", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "perm" in done.stdout
    assert "typer" in loaded
    assert loaded.isdisjoint({"aiohttp", "asyncio", "pydantic", "rich", "sqlalchemy", "structlog", "yaml"})
