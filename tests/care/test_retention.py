from frontdesk.config import Retention
from frontdesk.core.clock import DAY
from frontdesk.store import conversations, counters, retention, schema
from frontdesk.store.retention import prune
from tests.care.filled import ANA, BEN, everything, files_in, fill


async def test_by_default_only_what_the_business_does_not_need_is_pruned(open_rig, database_url, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 3)
    rig = await fill(open_rig, database_url)
    store = rig.desk.store
    await store.write(counters.add, "kept", "ever", 1)
    before = await store.read(everything)

    rig.clock.advance(8 * DAY)
    assert await prune(store, Retention()) == {"links": 2}
    rig.clock.advance(3650 * DAY)
    await prune(store, Retention())

    after = await store.read(everything)
    assert {name: after[name] for name in after if after[name] != before[name]} == {
        **{name: [] for name in ("links", "seen", "turns", "webhooks")},
        "counters": [
            ("kept", "ever", 1),
            ("media_bytes", "all", sum(map(len, files_in(store.data_dir).values()))),
        ],
    }


async def test_old_messages_go_with_their_traces_photos_and_summary_and_records_stay(open_rig, database_url):
    rig = await fill(open_rig, database_url)
    store, ana, ben = rig.desk.store, await rig.conversation(ANA), await rig.conversation(BEN)
    [bens_photo] = [each.media_id for message in await rig.transcript(BEN) for each in message.attachments]
    cite = schema.records.update().where(schema.records.c.owner == ben.person_id)
    await store.write(lambda tx: tx.run(cite.values(data=f'{{"name": "{bens_photo}", "day": "2030-05-01"}}')))
    await store.write(conversations.note, ana.id, summary="zanzibar", summary_through=2)
    rig.clock.advance(11 * DAY)
    await rig.customer(ANA).say("recent")

    await prune(store, Retention(messages_days=10))

    left = await store.read(everything)
    assert [each.text for each in await rig.transcript(ANA)] == ["recent", "You said recent"]
    assert [len(left[name]) for name in ("turns", "webhooks", "unanswered", "records")] == [1, 1, 0, 2]
    assert (await rig.conversation(ANA)).summary is None
    assert list(files_in(store.data_dir)) == [bens_photo]


async def test_people_who_have_gone_quiet_are_forgotten_if_the_business_asks(open_rig, database_url):
    rig = await fill(open_rig, database_url)
    rig.clock.advance(400 * DAY)
    await rig.customer(BEN).say("still here")

    await prune(rig.desk.store, Retention(people_days=365))

    left = await rig.desk.store.read(everything)
    assert "zanzibar" not in repr(left)
    assert "marmalade" in repr(left["records"]) and "marmalade" in repr(left["messages"])
