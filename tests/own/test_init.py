"""`frontdesk init`. The tutorial's test runs what it writes."""

import os
import re
import shutil
from pathlib import Path
from unittest import mock

import pytest
from typer.testing import CliRunner

from frontdesk.cli import app
from frontdesk.config import load_config
from frontdesk.engine.desk import Desk


@pytest.fixture
def init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):
        yield lambda *arguments: CliRunner().invoke(app, ["init", *arguments])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("template", ["config", "damage", "leads", "perm"])
def test_what_it_writes_loads_with_its_example_env_and_with_every_option_turned_on(init, template):
    assert "frontdesk chat rosa-1" in init("new/shop", "--template", template, "--name", "rosa-1").stdout
    file, env = Path("new/shop/frontdesk.toml"), Path("new/shop/.env")
    shutil.copy("new/shop/.env.example", env)
    assert Desk(load_config(file)).deployments["rosa-1"].model_names == []

    file.write_text(re.sub(r"(?m)^# (?=\[|\w+ = )", "", file.read_text()))
    os.environ.update(dict.fromkeys(re.findall(r"(?m)^(\w+)=", env.read_text()), "123456:made-up"))
    assert list(Desk(load_config(file)).lines) == ["web", "telegram", "whatsapp"]


@pytest.mark.parametrize("mine", ["frontdesk.toml", "assistant.py", "test_assistant.py"])
def test_it_writes_nothing_rather_than_replace_a_file(init, tmp_path, mine):
    Path(mine).write_text("mine")
    assert f"would replace {mine}" in str(init("--template", "python").exception)
    assert contents(tmp_path) == {tmp_path / mine: b"mine"}


def test_made_up_documents_are_not_mixed_with_real_ones(init, tmp_path):
    Path("knowledge").mkdir()
    for mine in ("knowledge/prices.md", ".gitignore", ".env.example"):
        Path(mine).write_text("mine")
    before = contents(tmp_path)
    assert "Kept your knowledge" in init().stdout
    added = contents(tmp_path).items() - before.items()
    assert {path.name for path, _ in added} == {"frontdesk.toml", "conversations.yaml"}


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--template", "sara"], "Choose from: config, python, damage, leads, perm"),
        (["--name", "my shop"], "letters, digits"),
    ],
)
def test_a_mistake_is_named(init, tmp_path, arguments, error):
    assert error in str(init(*arguments).exception)
    assert contents(tmp_path) == {}
