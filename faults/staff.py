"""A member of staff, at the console over HTTP. Whatever fails, they try again."""

import re
import subprocess
import sys
import time
from collections import Counter

from aiohttp import ClientTimeout

from faults.evidence import Takeover

_ACCOUNT = {"email": "staff@example.org", "password": "only for the fault run"}
_INBOX = "/console/conversations"
_ALL_READ = "1000000"
"""The console refuses a hand-back by staff who have not seen the customer's every message."""


def add_account(folder):
    command = [sys.executable, "-m", "frontdesk", "account", "add", _ACCOUNT["email"], "--role=agent"]
    subprocess.run(
        command, cwd=folder, input=_ACCOUNT["password"], text=True, check=True, capture_output=True
    )


class Staff:
    def __init__(self, servers, evidence):
        self._servers, self._evidence = servers, evidence
        self._cookies = {}

    async def sign_in(self):
        response = await self._servers.insist(
            "POST", "/sign-in", statuses=Counter(), wanted=303, data=_ACCOUNT
        )
        self._cookies = {name: cookie.value for name, cookie in response.cookies.items()}
        self._csrf = re.search(r'name="csrf" content="(\w+)"', await self._ask("GET", _INBOX))[1]

    async def open(self, words):
        """Search for a conversation and read it. Gives its path."""
        path = re.search(rf"{_INBOX}/\w+", await self._ask("GET", _INBOX, params={"q": words}))[0]
        await self._ask("GET", path)
        return path

    async def take_over(self, seen, path, *, saying=None):
        """With the button, or by replying."""
        seen.takeover = Takeover("in the console", asked_at=time.time())
        await (self.reply(seen, path, saying) if saying else self._post(f"{path}/take-over"))
        seen.takeover.done_at = time.time()

    async def reply(self, seen, path, text):
        await self._post(f"{path}/messages", kind="reply", text=text, key=text)
        seen.takeover.replies.append(text)

    async def hand_back(self, seen, path):
        seen.takeover.hand_back_asked_at = time.time()
        await self._post(f"{path}/hand-back", seen=_ALL_READ)
        seen.takeover.hand_back_done_at = time.time()

    async def _post(self, path, **form):
        await self._ask(
            "POST", path, data={**form, "csrf": self._csrf}, headers={"X-Requested-With": "fetch"}
        )

    async def _ask(self, method, path, **request):
        # With no timeout, because a request left with a frozen server could take effect after a later one.
        response = await self._servers.insist(
            method,
            path,
            statuses=self._evidence.console_statuses,
            cookies=self._cookies,
            timeout=ClientTimeout(),
            **request,
        )
        return await response.text()
