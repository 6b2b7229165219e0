"""Agno behind the least that a Messenger bot needs: check the signature, answer 200, run the agent, send."""

import asyncio
import hmac
import json
import socket
import tomllib
from pathlib import Path

import aiohttp
import openai
import uvloop
from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai import OpenAIChat
from aiohttp import web

from benchmarks import workload

PAGE = tomllib.loads(Path("frontdesk.toml").read_text())["channels"]["page"]
SEND_URL = f"{PAGE['base_url']}/me/messages?access_token={PAGE['access_token']}"


async def serve():
    agent = Agent(
        id="shop",
        model=OpenAIChat(id=workload.MODEL, http_client=openai.DefaultAioHttpClient()),
        db=SqliteDb(db_file="data/agno.db"),
        tools=workload.TOOLS,
        instructions=workload.INSTRUCTIONS,
        add_history_to_context=True,
        num_history_runs=50,
        telemetry=False,
    )

    async def answer(customer, text):
        run = await agent.arun(text, session_id=customer)
        body = {"recipient": {"id": customer}, "messaging_type": "RESPONSE", "message": {"text": run.content}}
        async with session.post(SEND_URL, json=body) as response:
            await response.read()

    async def webhook(request):
        body = await request.read()
        signature = "sha256=" + hmac.new(PAGE["app_secret"].encode(), body, "sha256").hexdigest()
        if not hmac.compare_digest(signature, request.headers.get("X-Hub-Signature-256", "")):
            return web.Response(status=401)
        for entry in json.loads(body)["entry"]:
            for event in entry["messaging"]:
                turns.create_task(answer(event["sender"]["id"], event["message"]["text"]))
        return web.Response()

    async with aiohttp.ClientSession() as session, asyncio.TaskGroup() as turns:
        runner = web.ServerRunner(web.Server(webhook, access_log=None))
        await runner.setup()
        listener = socket.create_server(("127.0.0.1", 0))
        await web.SockSite(runner, listener).start()
        print(f"Agno is running at http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        await asyncio.Event().wait()


uvloop.run(serve())
