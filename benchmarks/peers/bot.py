"""A peer behind the least that a Messenger bot needs: check the signature, answer 200, run the agent, send.

Run in the peer's environment as `python -m benchmarks.peers.bot PEER`. Each gets uvloop, the SDK's aiohttp
transport, prompts sent as `extra_body`, and rarer garbage collection.
"""

import asyncio
import gc
import hmac
import json
import sys
import tomllib
from pathlib import Path

import aiohttp
import openai
import uvloop
from aiohttp import web
from openai.resources.chat import AsyncCompletions

from benchmarks.peers import stacks


class Completions(AsyncCompletions):
    async def create(self, *, messages, tools, extra_body=None, **rest):
        # The SDK walks its typed arguments item by item, but not `extra_body`.
        bulk = {"messages": messages, "tools": tools}
        return await super().create(messages=[], **rest, extra_body=bulk | (extra_body or {}))


async def serve(peer):
    page = tomllib.loads(Path("frontdesk.toml").read_text())["channels"]["page"]  # noqa: ASYNC240
    send_url = f"{page['base_url']}/me/messages?access_token={page['access_token']}"
    client = openai.AsyncOpenAI(http_client=openai.DefaultAioHttpClient())
    client.chat.completions = Completions(client)
    reply_to = await getattr(stacks, peer)(client, "history.db")

    async def answer(customer, text):
        message = {"text": await reply_to(customer, text)}
        body = {"recipient": {"id": customer}, "messaging_type": "RESPONSE", "message": message}
        async with session.post(send_url, json=body) as response:
            await response.read()

    async def webhook(request):
        body = await request.read()
        signature = "sha256=" + hmac.new(page["app_secret"].encode(), body, "sha256").hexdigest()
        if not hmac.compare_digest(signature, request.headers.get("X-Hub-Signature-256", "")):
            return web.Response(status=401)
        for entry in json.loads(body)["entry"]:
            for event in entry["messaging"]:
                turns.create_task(answer(event["sender"]["id"], event["message"]["text"]))
        return web.Response()

    async with aiohttp.ClientSession(raise_for_status=True) as session, asyncio.TaskGroup() as turns:
        runner = web.ServerRunner(web.Server(webhook, access_log=None))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
        gc.collect()
        gc.freeze()
        gc.set_threshold(20_000)
        print(f"{peer} is running at http://127.0.0.1:{runner.addresses[0][1]}", flush=True)
        await asyncio.Event().wait()


uvloop.run(serve(sys.argv[1]))
