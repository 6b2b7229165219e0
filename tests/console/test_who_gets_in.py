"""Walks whatever routes the application has, so a new page is covered without being named here."""

import itertools
import re

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import select
from starlette.routing import compile_path

from frontdesk.store import schema
from frontdesk.web.app import create_app
from tests.console.scene import PHONE, Repair, fill, open_shop

SECRET = "zebulon"
HOSTILE = f"=1+1 {SECRET} \"'><x-evil onload=alert(1)></x-evil> {{{{ 7*7 }}}} [a](javascript:alert(1))"
# These have their own keys: a signature, a visitor's secret, a password or a token.
PUBLIC = re.compile(r"/$|/(healthz|metrics|static|webhooks|chat|r|sign-in)\b")


@pytest.fixture
async def rig(open_rig):
    return await open_shop(open_rig)


@pytest.fixture
async def pages(rig, visit):
    """Every address that the workspace's admin can reach by links and forms, with its answer to a GET."""
    path = await fill(rig, HOSTILE)
    admin = await visit(rig, "ana@example.org", "admin")
    await admin.post(f"{path}/messages", text=HOSTILE, kind="note")
    await admin.post(f"{path}/messages", text=HOSTILE)
    await admin.post(
        "/console/access", email=f"{SECRET}@example.org", name=HOSTILE[:99], role="agent", password="x" * 10
    )
    await rig.wait(15)
    answers, ahead = {}, ["/console"]
    while ahead:
        address = ahead.pop()
        answers[address] = answer = await admin.get(address)
        if answer.headers["Content-Type"].startswith("text/html"):
            found = (tag.get(key, "") for tag in answer.page.find_all() for key in ("href", "src", "action"))
            ours = {re.split("[?#]", each)[0] for each in found if each.startswith("/")}
            ahead += sorted(each for each in ours - {*answers, *ahead} if not PUBLIC.match(each))
    return answers


async def requests(rig, pages):
    """The method and address of each route, with real ids in it. Also those ids."""
    conversation, [record] = await rig.conversation(PHONE), await rig.records(Repair)
    [image] = [
        each.media_id
        for said in await rig.transcript(PHONE)
        for each in said.attachments
        if each.kind == "image"
    ]
    ids, names = [conversation.id, record.id, image], ["assistant", "web", "Repair"]
    known = {"assistant": ["assistant"], "kind": ["Repair"], "number": ["0"], "filename": ["a.ics"]}
    found = []
    for route in iter_route_contexts(create_app(rig.desk).routes):
        pattern, template, parameters = compile_path(route.path)
        seen = [address for address in pages if pattern.fullmatch(address)]
        ids += [value for each in seen for value in pattern.fullmatch(each).groups() if len(value) == 20]
        guesses = itertools.product(
            *(ids[:3] if name.endswith("id") else known.get(name, names) for name in parameters)
        )
        addresses = seen[:2] or [
            template.format(**dict(zip(parameters, each, strict=True))) for each in guesses
        ]
        found += itertools.product(sorted(route.methods or ["GET"]), addresses)
    return sorted(found, key=lambda request: request[1] == "/sign-out"), set(ids)


async def attempt(client, method, address, form):
    options = {"data": {**form, "csrf": client.csrf}} if method == "POST" else {"params": {"q": "zebul"}}
    async with client.http.request(method, address, allow_redirects=False, **options) as response:
        is_stream = response.content_type == "text/event-stream"
        return response, await (response.content.readuntil(b"\n\n") if is_stream else response.read())


def everything(tx):
    tables = (schema.conversations, schema.messages, schema.people, schema.records, schema.accounts)
    return [sorted(map(repr, tx.run(select(table)))) for table in tables]


async def test_no_route_gives_or_changes_what_is_not_theirs(rig, pages, visit):
    walk, ids = await requests(rig, pages)
    assert {"/console/events", "/console/access"} <= {address for _, address in walk}
    conversation, failed = await rig.conversation(PHONE), (await rig.transcript(PHONE))[-3]
    form = {"text": "hi", "seen": "99", "message": str(failed.id), "other": conversation.id, "role": "admin"}
    clients = {
        "stranger": await visit(rig),
        "member": await visit(rig, "member@example.org"),
        "outsider": await visit(rig, "outsider@example.org", "admin", workspace="other"),
    }
    before = await rig.desk.store.read(everything)

    for (who, client), (method, address) in itertools.product(clients.items(), walk):
        response, body = await attempt(client, method, address, form)
        place = f"{who}: {method} {address} gave {response.status}"
        assert response.status < 500 and not response.content_type.startswith(("image", "audio")), place
        assert not any(each.encode() in body for each in (SECRET, PHONE, "ana@example.org")), place
        if PUBLIC.match(address):
            continue
        if who == "stranger":
            assert response.status == 303 and response.headers["Location"].startswith("/sign-in"), place
        elif who == "member" and address.startswith("/console"):
            assert response.status == 403, place
        elif ids & set(address.split("/")):
            assert response.status in (403, 404), place

    assert await rig.desk.store.read(everything) == before

    # Nor can another site make their own admin post.
    admin = await visit(rig, "ana@example.org")
    admin.csrf = ""
    for method, address in walk:
        if method == "POST" and not PUBLIC.match(address):
            assert (await attempt(admin, method, address, form))[0].status == 403, address


async def test_markup_stays_text_on_every_page(pages):
    shown = {
        address: answer for address, answer in pages.items() if "text/html" in answer.headers["Content-Type"]
    }
    assert sum(HOSTILE in answer.text for answer in shown.values()) >= 5
    for address, answer in shown.items():
        assert answer.status == 200, address
        assert "default-src 'self'" in answer.headers["Content-Security-Policy"], address
        assert "unsafe" not in answer.headers["Content-Security-Policy"], address
        inline = "x-evil, [onload], [href^=javascript], [style], style, script:not([src], [type='application/json'])"
        assert answer.page.select(inline) == [], address
    [page] = [answer for answer in pages.values() if answer.body.startswith(b"<script>")]
    assert page.headers["Content-Type"] == "application/octet-stream"
    assert page.headers["Content-Disposition"].startswith("attachment")


async def test_an_event_stream_is_of_one_workspace_and_ends_with_its_session(rig, visit):
    ana = await visit(rig, "ana@example.org", "agent")
    outsider = await visit(rig, "bo@example.org", "agent", workspace="other")
    async with ana.http.get("/console/events") as ours, outsider.http.get("/console/events") as theirs:
        await rig.customer(PHONE).say("a person")
        assert b'"waiting":1' in await ours.content.readuntil(b"Needs a person")
        await ana.post("/sign-out")
        await rig.customer("15550100002").say("a person")
        assert b'"waiting":2' not in await ours.read()
        rig.desk.live.close()
        assert set((await theirs.read()).split()) == {
            b"event:",
            b"changed",
            b"data:",
            b'{"waiting":0,"problems":"","notices":[]}',
        }
