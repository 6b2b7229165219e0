"""An anonymous visitor to the web chat, as if through a proxy on this machine."""

import aiohttp

from frontdesk.core.ids import digest


class Visitor:
    @classmethod
    async def arrive(cls, site, address):
        self = cls()
        self.url, self.headers = f"{site}/chat/web", {"X-Forwarded-For": address} if address else {}
        async with aiohttp.request("POST", self.url + "/visitors", headers=self.headers) as response:
            secret = (await response.json())["secret"]
        self.headers["Authorization"], self.name = f"Bearer {secret}", f"visitor {digest(secret)[:6]}"
        return self

    async def say(self, text, *photos, **fields):
        form = aiohttp.FormData({"text": text, **fields})
        for photo in photos:
            form.add_field("photo", photo, filename="photo")
        async with aiohttp.request(
            "POST", self.url + "/messages", headers=self.headers, data=form
        ) as response:
            await response.read()
            return response

    async def get(self, path):
        async with aiohttp.request("GET", self.url + path, headers=self.headers) as response:
            return await response.read()

    async def poll(self):
        """The events of a stream that the server ends."""
        return (await self.get("/events")).decode()

    async def heard(self, rig):
        await rig.settle()
        return [each.text for each in await rig.transcript(self.name) if each.role == "assistant"]
