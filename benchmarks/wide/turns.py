"""From a customer's message to the first reply that reaches them. The model answers at once."""

import asyncio
import io
import json
import random
from contextlib import asynccontextmanager

from PIL import Image
from sqlalchemy import select

from benchmarks import prompts
from benchmarks.wide import prose, stock
from benchmarks.wide.feature import Features
from benchmarks.wide.stock import CASES, LEADS, MESSAGES, REPORTS, SECTIONS, Amount
from frontdesk.store.schema import messages
from frontdesk.testing.script import Script

FEATURES = Features(served=True)
feature = FEATURES.add

PHOTO = Amount(1200, "thousand pixels")
TEXT = Amount(400, "characters")
_UNFINISHED = select(messages.c.id).where(messages.c.due_at.is_not(None)).limit(1)


async def say(site, provider, channel, customer, event):
    body, before = provider.body(event), len(provider.sent_to(customer))
    async with site.timed():
        await site.fetch(f"/webhooks/{channel}", body, headers=provider.sign(body))
        await provider.wait_for(customer, before + 1, timeout=60)
    while await site.store.read(lambda tx: tx.run(_UNFINISHED).first()):  # noqa: ASYNC110
        await asyncio.sleep(0.005)


def channel(name, type):
    @feature(f"{name}: webhook to reply", MESSAGES, stock.conversations)
    async def run(site):
        provider, customer = site.sim.providers[type], str(next(site.numbers))
        await say(site, provider, type, customer, provider.text(customer, "halo"))


def conversation(name, assistant, amount, needs, turns):
    """`turns` has each message, followed by the model's steps if there is a model."""

    @feature(name, amount, *needs)
    async def run(site):
        page, customer = site.sim.messenger, str(next(site.numbers))
        for text, *steps in turns:
            script = site.sim.model.script = Script(*steps)
            await say(site, page, f"{assistant}_page", customer, page.text(customer, text))
            assert not (script.steps or script.unanswered), f"{assistant} left its script at {text!r}"


def guided(turns):
    return [[text] for text, *_ in turns]


channel("Messenger", "messenger")
channel("WhatsApp", "whatsapp")
channel("Kapso", "kapso")
channel("Telegram", "telegram")
_REPORT = [["hello"], ["Report damage"], ["Omar Reyes"], ["77 Heron Lane, Dickinson TX"], ["281 555 0142"]]
conversation("A leads turn, guided", "leads", LEADS, [stock.leads], guided(prompts.SARAH))
conversation("A leads turn, on Gemini", "leads_model", MESSAGES, [stock.conversations], prompts.SARAH)
conversation("A damage turn, guided", "damage", REPORTS, [stock.reports], _REPORT)
conversation("A damage turn, on OpenAI", "damage_model", MESSAGES, [stock.conversations], prompts.SARA)
conversation("A PERM answer, guided", "perm", MESSAGES, [stock.conversations], guided(prompts.PERM))
conversation("A PERM answer, on OpenAI", "perm_model", MESSAGES, [stock.conversations], prompts.PERM)
_QUESTIONS = [[prose.question(random.Random(seed))] for seed in range(5)]
conversation("An answer from documents, guided", "manuals", SECTIONS, [stock.manuals], _QUESTIONS)


@feature("A damage turn, on a long message", TEXT)
async def long_message(site):
    page, customer, dice = site.sim.messenger, str(next(site.numbers)), random.Random(11)
    text = " ".join(prose.rule(dice) for _ in range(100))[: site.count(TEXT)]
    await say(site, page, "damage_page", customer, page.text(customer, text))


@feature("A damage turn, on a photo", PHOTO, once=True)
async def photo(site):
    page, customer, file = site.sim.messenger, str(next(site.numbers)), io.BytesIO()
    side = int((1000 * site.count(PHOTO)) ** 0.5)
    grain = Image.frombytes("RGB", (side // 8, side // 8), random.Random(12).randbytes(3 * (side // 8) ** 2))
    grain.resize((side, side)).save(file, "JPEG")
    await say(site, page, "damage_page", customer, page.photo(customer, file.getvalue()))


@feature("Web chat: message to reply", MESSAGES, stock.conversations)
async def web_chat(site):
    secret = json.loads(await site.fetch("/chat/leads_web/visitors", {}))["secret"]
    async with _chatting(site, "leads_web", secret) as ask:
        await ask("halo")


@feature("Web chat: questions about one's cases", CASES, stock.caseload, once=True)
async def ask_about_cases(site):
    async with _chatting(site, "perm_web", f"account.{site.csrf}") as ask:
        with site.slowest():
            for text in ("Case summary", "What is due in the next 30 days?", "What is overdue?"):
                await ask(text)
            assert "F-000042" in await ask("Show my F-000042 case")


@asynccontextmanager
async def _chatting(site, channel, secret):
    headers = {"Authorization": f"Bearer {secret}"}
    async with site.http.get(f"/chat/{channel}/events", headers=headers, raise_for_status=True) as events:

        async def next_from(role):
            async for line in events.content:
                if line.startswith(b'data: {"id"') and (message := json.loads(line[5:]))["role"] == role:
                    return message["text"]
            raise AssertionError("The event stream ended.")

        async def ask(text):
            await asyncio.sleep(0.05)  # Nobody types within a frame of the stream.
            async with site.timed():
                await site.fetch(f"/chat/{channel}/messages", {"text": text}, headers=headers)
                await next_from("customer")
                return await next_from("assistant")

        yield ask
