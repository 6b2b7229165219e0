"""Providers' sample webhooks, signed and posted twice to a running `frontdesk serve`.

Each body has a channel and a simulated provider to itself. Two things in it are changed: its times are moved up
to now, for the 24-hour window, and its media URLs point at a loopback stranger, who must never be called.

Outcomes come from the samples' `expected.json` and, for the rest, from `webhook_outcomes/`. Those have the same
form, but give a text by its place in the body (`text_at`), and may expect a `takeover`, or a `reply` other than
the model's. They may add these keys to a labelled sample.
"""

import asyncio
import json
import re
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from sqlalchemy import func, select

from evals import REFERENCE
from frontdesk import Assistant
from frontdesk.store import conversations, messages, schema
from frontdesk.store.database import Store
from frontdesk.testing import ServerProcess
from frontdesk.testing.script import Script
from frontdesk.testing.simulator import Simulator
from frontdesk.testing.simulator.messenger import Messenger
from frontdesk.testing.simulator.provider import Files, WebhookService
from frontdesk.testing.simulator.telegram import Telegram
from frontdesk.testing.simulator.whatsapp import Kapso, WhatsApp
from frontdesk.web.webhooks import MAX_WEBHOOK_BYTES

PAYLOADS = REFERENCE / "payloads"
OUTCOMES = Path(__file__).with_name("webhook_outcomes")
MEDIA_HOST = b"https://media.example.invalid"
TIMES = re.compile(rb'("(?:timestamp|time|watermark|date)":\s*"?)(\d{10})')
MEDIA_IDS = re.compile(r'"id":\s*"(7\d{14})"')
PICTURE = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
DOCUMENT = b"%PDF-1.4\n%%EOF\n"

assistant = Assistant(instructions="Repeat what you are told.")


@dataclass
class Provider:
    folder: str
    service: type[WebhookService]
    """It also needs `settings`, and `sent`: what it accepted, each with a `recipient` and a `text`."""
    post: Callable[["Sample"], Awaitable[int]] = lambda sample: sample.service.post(sample.body)


def post_with_media(sample):
    """WhatsApp names a file by an id, which its API must know."""
    sample.service.media |= dict.fromkeys(MEDIA_IDS.findall(sample.body.decode()), sample.file)
    return sample.service.post(sample.body)


def post_as_kapso(sample):
    """Kapso names the event in a header: the label gives it, or else the file's name does."""
    event, named, _ = sample.path.name.partition("__")
    by_name = {"X-Webhook-Event": f"whatsapp.{event}"} if named and event != "meta" else {}
    sample.service.headers = sample.expected.get("headers", by_name)
    return post_with_media(sample)


def post_with_files(sample):
    """Only the file that the label names can be fetched, so a thumbnail in its place is noticed."""
    labels = sample.expected.get("messages", [])
    sample.service.media |= {each["media_id"]: sample.file[0] for each in labels if "media_id" in each}
    return sample.service.post(sample.body)


PROVIDERS = [
    Provider("messenger", Messenger),
    Provider("whatsapp_cloud", WhatsApp, post_with_media),
    Provider("kapso", Kapso, post_as_kapso),
    Provider("telegram", Telegram, post_with_files),
]


@dataclass
class Sample:
    provider: Provider
    path: Path
    expected: dict
    service: WebhookService
    body: bytes

    @property
    def file(self):
        """A picture that is sent as a file counts as a picture, so a document needs bytes of its own."""
        kinds = [each.get("kind") for each in self.expected.get("messages", [])]
        return (DOCUMENT, "application/pdf") if "document" in kinds else (PICTURE, "image/gif")

    @property
    def channel(self):
        return re.sub(r"\W", "-", str(self.path.relative_to(PAYLOADS)))


def main(quick):
    with tempfile.TemporaryDirectory() as folder:
        checks = asyncio.run(run(Path(folder)))
    for name, problems in checks:
        for problem in problems:
            print(f"{name}: {problem}")
    passed = sum(not problems for _, problems in checks)
    print(f"{passed} of {len(checks)} checks passed")
    return passed == len(checks)


async def run(folder):
    async with AsyncExitStack() as stack:
        shared = await stack.enter_async_context(Simulator())
        shared.model.script = Script(then=lambda request: f"Heard: {request.last_user_text}")
        stranger = shared.service(Files)
        samples = []
        for provider in PROVIDERS:
            for path, expected in labelled(provider):
                service = (await stack.enter_async_context(Simulator())).service(provider.service)
                body = path.read_bytes().replace(MEDIA_HOST, stranger.url.encode())
                samples.append(Sample(provider, path, expected, service, as_of_now(body)))
        environment = {**shared.environment, "PYTHONPATH": str(Path(__file__).parents[1])}
        server = ServerProcess(folder, configuration(samples), environment=environment)
        await stack.enter_async_context(server)
        store = await stack.enter_async_context(Store(server.data_dir))
        for sample in samples:
            sample.service.webhook_url = f"{server.url}/webhooks/{sample.channel}"

        async def footprint():
            async with asyncio.timeout(30):
                while await store.read(busy):  # noqa: ASYNC110 (the work is another process's)
                    await asyncio.sleep(0.05)
            return await store.read(row_counts), shared.model.count, [len(s.service.sent) for s in samples]

        checks, empty = [], await footprint()
        for folder, sample in {each.provider.folder: each for each in samples}.items():
            checks += [(f"{folder}, {name}", problems) async for name, problems in refusals(sample)]
        checks.append(("refused bodies", unless(await footprint() == empty, "something was stored")))

        first = [await sample.provider.post(sample) for sample in samples]
        once = await footprint()
        second = [await sample.provider.post(sample) for sample in samples]
        checks.append(("second delivery", unless(await footprint() == once, "it added something")))
        for sample, *statuses in zip(samples, first, second, strict=True):
            problems = unless(statuses == [200, 200], f"answered with {statuses}")
            checks.append((sample.channel, problems + await store.read(judge, sample)))
        checks.append(("media", [f"{path} was fetched from a stranger" for path in stranger.downloads]))
        checks.append(("log", [line for line in server.output.splitlines() if "level=error" in line]))
        for provider in PROVIDERS:
            print(f"{provider.folder}: {sum(each.provider is provider for each in samples)} bodies")
        return checks


def labelled(provider):
    """Each sample with its outcome. One that has none is an error, so that none is passed over."""
    theirs = PAYLOADS / "labelled" / provider.folder
    ours = OUTCOMES / f"{provider.folder}.json"
    added = json.loads(ours.read_bytes()).get("labelled", {})
    for folder, labels in ((PAYLOADS / provider.folder, ours), (theirs, theirs / "expected.json")):
        outcomes = json.loads(labels.read_bytes())["files"]
        outcomes = {name: outcome | added.get(name, {}) for name, outcome in outcomes.items()}
        yield from ((path, outcomes[path.name]) for path in sorted(folder.glob("*.json")) if path != labels)


def as_of_now(body):
    """Times are seconds or milliseconds, so only their first ten digits move. None is left over an hour old."""
    now = int(time.time())
    shift = now - max((int(match[2]) for match in TIMES.finditer(body)), default=0)
    return TIMES.sub(lambda match: b"%s%d" % (match[1], max(int(match[2]) + shift, now - 3600)), body)


def configuration(samples):
    """The samples reuse numbers and ids for different people, so each has a workspace to itself."""
    parrot = {"use": "evals.webhooks:assistant", "model": "openai:gpt-6.1-terra"}
    return {
        "assistants": {each.channel: {**parrot, "workspace": each.channel} for each in samples},
        "channels": {
            each.channel: {**each.service.settings, "assistant": each.channel, "quiet_seconds": 0}
            for each in samples
        },
    }


async def refusals(sample):
    service, body = sample.service, sample.body
    cut, huge = body[: len(body) // 2], body + b" " * MAX_WEBHOOK_BYTES
    forged = {name: f"{value[:-4]}oops" for name, value in service.sign(body).items()}
    for name, data, headers, statuses in (
        ("no signature", body, {}, (401, 403)),
        ("wrong signature", body, forged, (401, 403)),
        ("malformed JSON", cut, service.sign(cut), (400,)),
        ("oversized body", huge, service.sign(huge), (413,)),
        ("oversized body of no stated length", in_chunks(huge), service.sign(huge), (413,)),
    ):
        async with service.sim.client.post(service.webhook_url, data=data, headers=headers) as response:
            yield name, unless(response.status in statuses, f"answered with {response.status}")


async def in_chunks(body):
    for start in range(0, len(body), 2**16):
        yield body[start : start + 2**16]


def judge(tx, sample):
    """What is wrong, going by what the store holds and what the provider was sent."""
    expected, sent = sample.expected, sample.service.sent
    ids = select(schema.conversations.c.id).where(schema.conversations.c.channel == sample.channel)
    found = [conversations.get(tx, id) for id in tx.run(ids).scalars().all()]
    in_turns = select(schema.messages.c.id).where(schema.messages.c.turn_id.is_not(None))
    answered = set(tx.run(in_turns).scalars())
    heard = [
        (conversation, message)
        for conversation in found
        for message in messages.latest(tx, conversation.id, 100)
        if message.role == "customer" and message.id in answered
    ]
    heard.sort(key=lambda pair: pair[1].id)
    wanted = [] if expected["outcome"] == "turn or no turn" and not heard else expected.get("messages", [])
    if len(heard) != len(wanted):
        return [f"{len(heard)} messages reached the assistant, not {len(wanted)}"]

    taken_over = any(conversation.status == "takeover" for conversation in found)
    problems = unless(taken_over == expected.get("takeover", False), f"takeover is {taken_over}")
    problems += unless(heard or not sent, "something was sent")
    for (conversation, message), label in zip(heard, wanted, strict=True):
        replies = " ".join(each.text for each in sent if each.recipient == conversation.address)
        problems += unless(replies.startswith(expected.get("reply", "Heard:")), f"the reply is {replies!r}")
        problems += differences(conversation, message, label, json.loads(sample.body))
    return problems + sample.service.sim.rejections


def differences(conversation, message, label, payload):
    kind = "choice" if message.picked else message.attachments[0].kind if message.attachments else "text"
    seen = {
        "kind": kind,
        "message_id": message.external_id,
        "choice_id": message.picked,
        "attachments": len(message.attachments),
        "copied": any(each.media_id for each in message.attachments),
        "latitude": next((each.latitude for each in message.attachments), None),
        "longitude": next((each.longitude for each in message.attachments), None),
        "referral": (message.referral or {}).get("source_id"),
    }
    wrong = [f"{key} is {value!r}" for key, value in seen.items() if label.get(key) not in (None, value)]
    text = at(payload, label["text_at"]) if "text_at" in label else label.get("text")
    senders = label["sender_id"], label.get("sender_phone")
    return [
        *wrong,
        *unless((text or "") in message.text, f"text is {message.text!r}"),
        *unless(conversation.address.lstrip("+") in senders, f"sender is {conversation.address}"),
    ]


def at(payload, path):
    return reduce(lambda value, key: value[int(key) if key.isdigit() else key], path.split("."), payload)


def unless(condition, problem):
    return [] if condition else [problem]


def busy(tx):
    return tx.run(select(schema.messages.c.id).where(schema.messages.c.due_at.is_not(None))).first()


def row_counts(tx):
    """Not `facts` or `problems`, which the channels write as they start and poll, whatever is posted."""
    tables = {
        name: each for name, each in schema.metadata.tables.items() if name not in ("facts", "problems")
    }
    return {name: tx.run(select(func.count()).select_from(table)).scalar() for name, table in tables.items()}
