import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from frontdesk.config import KnowledgeConfig
from frontdesk.knowledge import public
from frontdesk.knowledge.library import Library
from frontdesk.store.database import Store
from tests.care.filled import command


@pytest.fixture
async def inside():
    """A server that only this machine should reach."""

    async def answer(request):
        server.asked += 1
        return web.Response(text="The safe's code is 1234.", content_type="text/markdown")

    async with RawTestServer(answer) as server:
        server.asked = 0
        yield server


@pytest.fixture
async def library(tmp_path):
    async with Store(tmp_path) as store, Library(store, tmp_path, KnowledgeConfig()) as library:
        yield library


async def test_a_private_address_is_not_fetched_by_number_or_by_name(library, inside):
    for host in ("127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"):
        [result] = await library.add("shop", [f"http://{host}:{inside.port}/"])
        assert "private address" in result.note or host.isdigit(), host
    assert inside.asked == 0


async def test_a_redirect_to_one_is_not_followed(library, inside, monkeypatch):
    asked = []

    async def redirect(request):
        asked.append(request.path)
        raise web.HTTPFound(inside.make_url("/"))

    monkeypatch.setattr(public, "is_public", lambda host: host == "127.0.0.2")
    async with RawTestServer(redirect, host="127.0.0.2") as outside:
        [result] = await library.add("shop", [str(outside.make_url("/page"))])
    assert (asked, inside.asked) == (["/page"], 0) and "private address" in result.note


async def test_the_operator_may_add_one_on_the_command_line(inside, tmp_path):
    await command("knowledge", "add", "shop", inside.make_url("/code.md"), folder=tmp_path)
    assert inside.asked == 1


def test_which_hosts_count_as_public():
    private = (
        "10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 :: ::1 fe80::1 fd00::1"
    )
    disguised = (
        "::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::a00:1 0x7f.1 127.1 localhost intranet nas.local"
    )
    assert [host for host in f"{private} {disguised}".split() if public.looks_public(host)] == []
    assert all(
        map(public.looks_public, ("93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822", "example.org"))
    )
