"""The references leave nothing out, and every link leads somewhere."""

import inspect
import re
from dataclasses import fields, is_dataclass
from importlib import import_module
from importlib.metadata import entry_points
from typing import get_args

import pytest
import typer
from pydantic import BaseModel

from frontdesk import api
from frontdesk.cli import app
from frontdesk.config import Config
from tests.docs.pages import PAGES, ROOT

# The engine's side of these classes, which an assistant has no use for.
THE_RUNTIMES = {
    "Assistant": {"record_types"},
    "Between": {"keys"},
    "Record": {"index_entries", "index_keys"},
    "Texts": {"compile"},
    "Turn": {"ask_consent", "draft", "undone_on_error"},
}


def missing(names, page, within=None):
    """Those that are nowhere in code type."""
    text = within or (ROOT / "docs" / page).read_text()
    return sorted(set(names) - set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", text)))))


def keys_of(annotation):
    if not get_args(annotation) and inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield name
            yield from keys_of(field.annotation)
    for each in get_args(annotation):
        yield from keys_of(each)


def members_of(cls):
    names = {*vars(cls), *vars(cls).get("__annotations__", ())}
    names |= {each.name for each in fields(cls)} if is_dataclass(cls) else set()
    return {name for name in names if not name.startswith(("_", "model_"))}


@pytest.mark.parametrize("module", ["api", "core.views", "channels", "testing"])
def test_every_public_name_is_in_the_api_reference(module):
    assert missing(import_module(f"frontdesk.{module}").__all__, "api.md") == []


def test_so_are_their_members():
    sections = re.split(r"(?m)^## ", (ROOT / "docs" / "api.md").read_text())
    absent = {}
    for name in api.__all__:
        if inspect.isclass(cls := getattr(api, name)):
            text = "".join(each for each in sections if re.search(rf"`{name}\b", each))
            names = members_of(cls) - THE_RUNTIMES.get(name, set())
            names |= set(inspect.signature(cls).parameters) if name == "Assistant" else set()
            absent[name] = missing(names, "api.md", text)
    assert {name: members for name, members in absent.items() if members} == {}


def test_every_setting_is_in_the_configuration_reference():
    channels = [each.load().Settings for each in entry_points(group="frontdesk.channels")]
    keys = {key for model in (Config, *channels) for key in keys_of(model)} - {"file", "folder"}
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.py") if "testing" not in path.parts)
    variables = re.findall(r'"(FRONTDESK_\w+|[A-Z_]+_(?:KEY|URL))"', source)
    assert missing({*keys, *variables}, "configuration.md") == []


@pytest.mark.parametrize("name", ["damage", "leads", "perm"])
def test_a_built_in_assistants_settings_are_on_its_page(name):
    settings = entry_points(group="frontdesk.assistants")[name].load().settings
    assert missing(settings.model_fields, f"{name}.md") == []


def test_every_command_is_listed():
    commands = typer.main.get_command(app).commands
    inner = [name for each in commands.values() for name in getattr(each, "commands", ())]
    assert missing([*commands, *inner], "commands.md") == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.+)", page.read_text())
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
