"""The commands, run as a user runs them."""

import csv
import io
import json
import subprocess
import sys

import pytest

from frontdesk import ConfigError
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
    opening = ["hola", "Empezar un reporte", "=José Peña()", "12 Calle Ocho, Katy TX"]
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
    assert (row["name"], row["status"], row["photos"]) == ("=José Peña()", "completed", 1)
    assert not any(isinstance(value, list | dict) for value in row.values())
    [cells] = csv.DictReader(io.StringIO(frontdesk("export", "damage")))
    assert (cells["name"], cells["longitude"]) == ("'=José Peña()", "-95.8")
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
        (SARA + "modle = 'x'", "assistants.sara.modle: unknown key"),
        (SARA + "settings.evnt = 'x'", "assistants.sara.settings.evnt: unknown key"),
        (SARA + "texts.en.greting = 'x'", "assistants.sara.texts.en.greting: unknown key"),
        (SARA + "model = 'openai:gpt-6-luna'", "set OPENAI_API_KEY"),
        (SARA + "alerts = 'nonsense://hush'", "URL 1 for sara"),
        (SARA.replace("damage", "damages"), "assistants.sara.use"),
        (PAGE, "channels.page.app_secret: required, but missing"),
        (PAGE + "app_secret = ''", "channels.page.app_secret"),
        (PAGE + "app_secret = '${NOT_SET}'", "channels.page.app_secret needs NOT_SET"),
        (PAGE.replace('"sara"', '"sarah"'), "there is no [assistants.sarah]"),
    ],
)
async def test_a_configuration_error_names_its_key_and_no_secret(tmp_path, toml, error):
    (tmp_path / "frontdesk.toml").write_text(toml)
    with pytest.raises(ConfigError) as raised:
        await Desk(load_config(tmp_path / "frontdesk.toml")).__aenter__()
    assert error in str(raised.value)
    assert "hush" not in str(raised.value)


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "frontdesk", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "perm" in done.stdout
    assert "typer" in loaded
    assert loaded.isdisjoint({"aiohttp", "asyncio", "pydantic", "rich", "sqlalchemy", "structlog", "yaml"})
