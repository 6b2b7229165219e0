from contextlib import AsyncExitStack
from dataclasses import dataclass

import aiohttp
import pytest
from bs4 import BeautifulSoup


@dataclass
class Answer:
    status: int
    headers: dict
    path: str
    body: bytes

    @property
    def page(self):
        return BeautifulSoup(self.body, "html.parser")

    @property
    def text(self):
        return " ".join(self.page.get_text(" ").split())


class Client:
    """A browser without scripts."""

    def __init__(self, http):
        self.http = http
        self.csrf = ""

    async def ask(self, method, path, **options):
        async with self.http.request(method, path, **options) as response:
            return Answer(response.status, response.headers, response.url.path, await response.read())

    async def get(self, path, **params):
        return await self.ask("GET", path, params=params)

    async def post(self, path, **form):
        return await self.ask("POST", path, data={"csrf": self.csrf, **form})

    async def signed_in(self):
        found = (await self.get("/account")).page.select_one("[name=csrf]")
        self.csrf = found["value"] if found else ""
        return bool(found)


@pytest.fixture
async def visit():
    """Opens a client, signed in if given an email."""
    async with AsyncExitStack() as clients:

        async def start(rig, email=None, role="member", **options):
            http = aiohttp.ClientSession(rig.url, cookie_jar=aiohttp.CookieJar(unsafe=True))
            client = Client(await clients.enter_async_context(http))
            if email:
                await client.get(await rig.sign_in(email, role, **options))
                assert await client.signed_in()
            return client

        yield start
