"""The wheel, with no extras."""

import subprocess
import zipfile

import aiohttp

from frontdesk.testing import ServerProcess
from tests.console.conftest import Client
from tests.docs.pages import ROOT


async def test_the_wheel_is_whole_runs_the_demo_and_says_how_to_add_an_extra(installed, tmp_path):
    source = ROOT / "src"
    files = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    packed = set(zipfile.ZipFile(installed.wheel).namelist())
    assert {name for name in files - packed if "__pycache__" not in name} == set()
    assert "frontdesk/py.typed" in packed

    demo = ServerProcess(tmp_path / "demo", environment=installed.environment)
    demo.program = [installed.bin / "frontdesk", "demo"]
    async with demo, aiohttp.ClientSession(demo.url, cookie_jar=aiohttp.CookieJar(unsafe=True)) as http:
        browser = Client(http)
        await browser.get(demo.output.rpartition(demo.url)[2].split()[0])
        assert "(sample)" in (await browser.get("/console")).text
        assert "recovery-en.md" in (await browser.get("/console/knowledge/damage", q="mold")).text
        for path in ("/chat/perm", "/static/chat.js", "/console/records/damage/Report/map"):
            assert (await browser.get(path)).status == 200, path
    assert "level=error" not in demo.output

    def refusal(*arguments, **variables):
        command, environment = ["frontdesk", *arguments], installed.environment | variables
        done = subprocess.run(command, capture_output=True, text=True, cwd=demo.folder, env=environment)
        assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
        return done.stderr

    for name in ("menu.pdf", "menu.docx"):
        (demo.folder / name).write_text("Never opened.")
    install = f"extra: {installed.python} -m pip install"
    assert refusal("knowledge", "add", "shop", "menu.pdf", "menu.docx").count(f"{install} 'mammoth") == 2
    said = refusal("account", "list", FRONTDESK_DATABASE_URL="postgresql:///never_opened")
    assert f"{install} 'procrastinate" in said and "psycopg" in said
