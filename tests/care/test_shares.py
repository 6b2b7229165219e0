"""One visitor cannot spoil it for the rest: open files, storage and the model's budget."""

import asyncio
import io
import sys
from datetime import timedelta
from types import SimpleNamespace

import aiohttp
import pytest
from PIL import Image
from sqlalchemy import select, update

from frontdesk.config import Retention
from frontdesk.store import backup, erasure, media, retention, schema
from frontdesk.testing.process import ServerProcess
from frontdesk.testing.script import Script
from frontdesk.web import open_files
from tests.care.visitors import Visitor
from tests.engine import rosa
from tests.fixtures import OPENAI, photo

SHELTER, CAFE, LIBRARY = "192.0.2.7", "198.51.100.9", "203.0.113.4"
NO_ROOM = "I can't keep any more"
MORNING = 1_900_047_600


def heavy(megabytes):
    """A JPEG may have anything after its end."""
    return photo().ljust(int(megabytes * 2**20), b"\0")


def files(rig):
    return [
        each.name for place in ("media/*/*", "resized/*/*/*") for each in rig.desk.store.data_dir.glob(place)
    ]


def titles(rig):
    return [each.title.partition(": ")[2] for each in rig.sim.alerts.received]


# Open files


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can read another process's limits")
async def test_the_server_raises_its_limit_on_open_files(tmp_path):
    import resource

    config = {
        "assistants": {"a": {"instructions": "Help."}},
        "channels": {"web": {"type": "web", "assistant": "a"}},
    }
    server = ServerProcess(tmp_path, config)
    server.program = ["sh", "-c", 'ulimit -Sn 256; ulimit -Hn 900; exec "$@"', "sh", *server.program]
    async with server:
        assert resource.prlimit(server.pid, resource.RLIMIT_NOFILE) == (900, 900)


async def test_past_half_the_open_files_a_chat_polls_and_holds_no_connection(open_rig, monkeypatch):
    monkeypatch.setattr(open_files, "limit", lambda: 6)
    rig = await open_rig(rosa.assistant)
    visitors = [await Visitor.arrive(rig.url, SHELTER) for _ in range(4)]
    async with aiohttp.ClientSession() as browser:
        streams = [await browser.get(each.url + "/events", headers=each.headers) for each in visitors]
        assert [each.headers.get("Connection") for each in streams] == [None, None, None, "close"]

        await visitors[3].say("we are on fire")
        events = await visitors[3].poll()
        assert '"text":"Get out."' in events and events.endswith("event: later\ndata: 3\n\n")
        assert "Get out." in await rig.customer().say("it is on fire")


async def test_a_newcomer_behind_a_limited_address_can_tell_of_a_danger_and_read_the_advice(open_rig):
    rig = await open_rig(rosa.assistant, start=MORNING, site={"limits": {"requests_per_minute": 1}})
    _, ana = [await Visitor.arrive(rig.url, SHELTER) for _ in range(2)]
    assert (await ana.say("hello")).status == 429
    assert "Too many requests" in await ana.poll()
    assert (await ana.say("we are on fire")).status == 204
    assert '"text":"Get out."' in await ana.poll()


# Storage


async def test_a_person_has_a_daily_share_of_storage(open_rig, database_url):
    rig = await open_rig(rosa.assistant, database_url=database_url, site={"limits": {"files_mb_per_day": 5}})
    ana, ben = [await Visitor.arrive(rig.url, SHELTER) for _ in range(2)]
    for _ in range(2):  # The second is the page's retry, and is not counted again.
        assert (await ana.say("roof", heavy(2), heavy(2), id="1")).status == 204
    refused = await ana.say("wall", heavy(2))
    assert refused.status == 422 and NO_ROOM in await refused.text()
    assert len(files(rig)) == 2

    assert (await ana.say("just words")).status == (await ben.say("mine", heavy(2))).status == 204
    await rig.wait(timedelta(hours=25))
    assert (await ana.say("wall", heavy(2))).status == 204


async def test_an_address_and_visitors_as_a_whole_leave_storage_for_the_rest(open_rig, database_url):
    rig = await open_rig(
        rosa.assistant, database_url=database_url, site={"limits": {"storage_gb": 20 / 1024}}
    )

    async def uploads(address, count):
        return [
            (await (await Visitor.arrive(rig.url, address)).say("", heavy(3))).status for _ in range(count)
        ]

    assert await uploads(SHELTER, 4) == [204, 204, 204, 422]
    assert await uploads(CAFE, 3) == [204, 204, 422]
    await rig.customer().show(heavy(3))
    assert len(files(rig)) == 6

    said = await rig.customer().show(heavy(3))
    assert NO_ROOM in said and "send it again" not in said and len(files(rig)) == 6
    assert titles(rig) == ["Storage is nearly full", "Storage is full"]

    await erasure.forget(rig.desk.store, (await rig.conversation("200")).person_id, "a test")
    assert NO_ROOM not in await rig.customer("ben").show(heavy(3))
    await rig.wait(60)
    assert titles(rig)[2:] == ["Resolved: Storage is full"]


async def test_a_burst_of_downloads_cannot_pass_a_persons_share(open_rig, database_url):
    rig = await open_rig(rosa.assistant, database_url=database_url, site={"limits": {"files_mb_per_day": 5}})
    ana = rig.customer()
    said = await ana.send(*(ana.provider.photo(ana.id, heavy(2), None) for _ in range(5)))
    assert said.count(NO_ROOM) == 1 and len(files(rig)) == 2 and titles(rig) == []


@pytest.mark.parametrize(
    ("content", "declared", "name", "kind"),
    [
        (photo(), "application/octet-stream", "scan", "image"),
        (b"no photo", "image/jpeg", "roof.jpg", "document"),
    ],
    ids=["photo", "document"],
)
async def test_what_is_sent_as_a_file_is_kept_as_what_it_is(open_rig, content, declared, name, kind):
    rig = await open_rig(rosa.assistant, channel="telegram")
    ana = rig.customer()
    await ana.send(ana.provider.document(ana.id, content, declared, name))
    [attachment] = (await rig.transcript(ana.id))[0].attachments
    assert (attachment.kind, [attachment.media_id]) == (kind, files(rig))


async def test_files_never_fill_the_disk(open_rig, monkeypatch):
    rig = await open_rig(rosa.assistant)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(total=50 * 2**30, free=2**30))
    assert (await (await Visitor.arrive(rig.url, CAFE)).say("", photo())).status == 422


@pytest.mark.parametrize("refused", [photo(), b"not a photo"], ids=["no room", "damaged"])
async def test_advice_does_not_depend_on_a_photo_being_taken(open_rig, refused):
    rig = await open_rig(rosa.assistant, site={"limits": {"files_mb_per_day": 0}})
    ana = await Visitor.arrive(rig.url, CAFE)
    assert (await ana.say("we are on fire", refused)).status == 422
    assert "Get out." in await ana.heard(rig)
    assert "URGENT" in rig.sim.alerts.received[0].title and not files(rig)


async def test_files_from_before_the_quota_are_counted(open_rig):
    rig = await open_rig(rosa.assistant)
    await rig.customer().show(photo())
    await rig.desk.store.write(lambda tx: tx.run(update(schema.media).values(size=None)))
    assert await rig.desk.store.write(media.recount) == 0
    await retention.prune(rig.desk.store, Retention())
    assert await rig.desk.store.read(media.total_size) == len(photo())


@pytest.mark.parametrize("removal", ["forget", "retention", "restore"])
async def test_a_size_of_a_photo_is_made_once_and_goes_with_it(open_rig, monkeypatch, tmp_path, removal):
    rig = await open_rig(rosa.assistant)
    store = rig.desk.store
    backup.back_up(store.engine, store.data_dir, tmp_path / "before.zip")
    ana = await Visitor.arrive(rig.url, CAFE)
    Image.new("RGB", (2000, 1000), "teal").save(webp := io.BytesIO(), "WEBP")
    await ana.say("roof", webp.getvalue())
    await rig.settle()
    [id], opened, really_open = files(rig), [], Image.open
    monkeypatch.setattr(Image, "open", lambda *given, **more: opened.append(1) or really_open(*given, **more))

    shown = await asyncio.gather(*(ana.get(f"/photos/{id}") for _ in range(6)))
    assert {really_open(io.BytesIO(each)).size for each in shown} == {(1600, 800)}
    assert len(opened) == 1 and files(rig) == [id, "1600.jpg"]

    if removal == "forget":
        await erasure.forget(rig.desk.store, (await rig.conversation(ana.name)).person_id, "a test")
    elif removal == "restore":
        await rig.stop()
        backup.restore(store.engine, store.data_dir, tmp_path / "before.zip", replace=True)
    else:
        rig.clock.advance(timedelta(days=2).total_seconds())
        await retention.prune(rig.desk.store, Retention(messages_days=1))
    assert files(rig) == []


# The model's budget


@pytest.fixture
def budgeted(open_rig):
    """A day's budget is 10,000 tokens, and a turn costs 500."""

    async def start(tokens=10_000, **options):
        rig = await open_rig(
            rosa.assistant, model=OPENAI, start=MORNING, daily_budget={"tokens": tokens}, **options
        )
        rig.sim.model.script = Script(then=rosa.echo)
        return rig

    def count_usage(trace, usage):
        trace.tokens += 500

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("frontdesk.engine.budget.count_usage", count_usage)
        yield start


async def has_the_model(rig, visitor):
    await visitor.say("hello")
    reply = (await visitor.heard(rig))[-1]
    assert reply, "Guided mode answers too."
    return reply == "You said hello"


async def test_a_person_past_their_share_is_guided_until_tomorrow_and_nobody_else_is(budgeted, database_url):
    rig = await budgeted(database_url=database_url)
    ana, ben = [await Visitor.arrive(rig.url, SHELTER) for _ in range(2)]
    assert [await has_the_model(rig, ana) for _ in range(3)] == [True, True, False]
    assert await has_the_model(rig, ben)
    cy = rig.customer("cy")
    assert [await cy.say("hello") == "You said hello" for _ in range(3)] == [True, True, False]
    assert "Get out." in await cy.say("it is on fire")

    await rig.restart()
    assert not await has_the_model(rig, ana)
    await rig.wait(timedelta(days=1))
    assert await has_the_model(rig, ana)


async def test_new_identities_spend_only_their_addresss_share_and_visitors_only_theirs(
    budgeted, database_url
):
    rig = await budgeted(tokens=5000, database_url=database_url)

    async def newcomers(address, count):
        return [await has_the_model(rig, await Visitor.arrive(rig.url, address)) for _ in range(count)]

    assert await newcomers(SHELTER, 8) == [True] * 7 + [False]
    assert await newcomers(CAFE, 1) + await newcomers(LIBRARY, 1) + await newcomers(None, 1) == [
        True,
        False,
        False,
    ]
    assert await rig.customer().say("hello") == "You said hello"

    assert [title.partition(" spent")[0] for title in titles(rig)] == [
        "One network address has",
        "Anonymous visitors have",
    ]

    def everything(tx):
        return str([tx.run(select(table)).all() for table in schema.metadata.sorted_tables])

    assert SHELTER not in await rig.desk.store.read(everything)


async def test_a_crowd_cannot_outrun_its_share_by_writing_all_at_once(budgeted, monkeypatch):
    monkeypatch.setattr("frontdesk.engine.budget.AT_ONCE_FROM_AN_ADDRESS", 1)
    rig, all_written = await budgeted(tokens=5000), asyncio.Event()

    async def slowly(request):
        await all_written.wait()
        return rosa.echo(request)

    rig.sim.model.script = Script(then=slowly)
    for _ in range(20):
        await (await Visitor.arrive(rig.url, SHELTER)).say("hello")
    all_written.set()
    await rig.settle()
    assert 7 <= rig.sim.model.count <= 9
    assert await rig.customer().say("hello") == "You said hello"
