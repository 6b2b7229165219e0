"""Every Python block in the manual runs, and every TOML block loads."""

import re
import sys
import tomllib
from types import ModuleType

import pytest
from typer.testing import CliRunner

from frontdesk import open_owner
from frontdesk.cli import app
from frontdesk.config import load_config
from frontdesk.engine.desk import Desk
from frontdesk.store import accounts
from frontdesk.store.database import Store
from frontdesk.testing.script import Call, Script
from frontdesk.web.console import routes
from tests.console.conftest import visit  # noqa: F401
from tests.docs.pages import PAGES, ROOT, blocks

# Their blocks are whole files, which test_tutorial.py and channels/test_contract.py write out and run.
OTHERS = [page for page in PAGES if page.name not in ("tutorial.md", "channels.md")]


def as_module(page):
    module = sys.modules[f"manual_{page.stem}"] = ModuleType(f"manual_{page.stem}")
    for block in blocks(page):
        if block.language == "python":
            exec(compile("\n" * block.line + block.code, page, "exec"), vars(module))
    return module


MANUAL = {page.stem: as_module(page) for page in OTHERS}
for stem, module in MANUAL.items():
    globals().update(
        {f"{name}_in_{stem}": test for name, test in vars(module).items() if name[:5] == "test_"}
    )


def configurations():
    for page in OTHERS:
        before = ""
        for block in blocks(page):
            if block.language == "toml" and "in the texts" not in block.lead:
                before = before + block.code if block.code.startswith("[[") else block.code
                yield pytest.param(before, id=f"{page.name}:{block.line}")


@pytest.mark.parametrize("text", list(configurations()))
def test_a_configuration_loads(text, tmp_path, monkeypatch):
    table = tomllib.loads(text)
    named = {channel["assistant"] for channel in table.get("channels", {}).values()}
    for name in named - table.get("assistants", {}).keys():
        text += f"[assistants.{name}]\ninstructions = 'Help.'\n"
    for name in [*re.findall(r"\$\{(\w+)\}", text), "OPENAI_API_KEY", "GEMINI_API_KEY"]:
        monkeypatch.setenv(name, "json://127.0.0.1" if name.endswith("URL") else "123456:made-up-secret")
    (tmp_path / "knowledge").mkdir()
    (tmp_path / "frontdesk.toml").write_text(text)
    assert Desk(load_config(tmp_path / "frontdesk.toml")).lines.keys() == table.get("channels", {}).keys()


def test_the_readmes_assistant_books_after_a_yes(converse):
    readme = MANUAL["README"]
    chat = converse(
        readme.assistant, model=Script(Call("book", name="Ana", day="2030-05-01"), then="Booked.")
    )
    assert chat.say("A table, please") == "Book a table for Ana on 2030-05-01?"
    assert chat.records(readme.Booking) == []
    chat.say("yes")
    assert [each.name for each in chat.records(readme.Booking)] == ["Ana"]


def test_the_script_on_the_testing_page_prints_what_it_shows(tmp_path, monkeypatch):
    script, session = [each.code for each in blocks(ROOT / "docs" / "testing.md")][:2]
    command, shown = session.split("\n", 1)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests" / "reports.yaml").write_text(script)
    assert CliRunner().invoke(app, command.removeprefix("$ frontdesk ")).stdout == shown


async def test_the_view_and_the_console_page_are_drawn(open_rig, visit, monkeypatch):  # noqa: F811
    views = MANUAL["views"]
    monkeypatch.setattr(routes, "PAGES", (*routes.PAGES, MANUAL["CONTRIBUTING"]))

    @views.assistant.before_turn
    async def book(turn):
        turn.records.add(views.Booking(name="Ana", day="2030-05-01", room="garden"))

    rig = await open_rig(views.assistant)
    await rig.customer().say("Hello")
    staff = await visit(rig, "rosa@example.org", "agent")
    listed = (await staff.get("/console/records/assistant/Booking")).text
    assert all(words in listed for words in ("Rooms", "Ana garden", "My shift"))
    await staff.post("/console/shift")
    assert "went on duty" in (await staff.get("/console/shift")).text


async def test_a_command_gives_an_account_a_record(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "frontdesk.toml").write_text("[assistants.shop]\ninstructions = 'Help.'")
    async with Store(tmp_path / "data", None) as store:
        await store.write(accounts.add, "default", "ana@example.org", "member", None, None)
    await MANUAL["accounts"].give_voucher("ana@example.org")
    async with open_owner("shop", "ana@example.org") as ana:
        assert [each.dollars for each in await ana.records.find(MANUAL["accounts"].Voucher)] == [10]
