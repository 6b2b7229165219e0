import asyncio

import pytest

from frontdesk.store import accounts, erasure, people, schema
from frontdesk.testing.script import Call, Script
from tests.care.filled import ANA, BEN, command, everything, files_in, fill
from tests.engine import rosa

# A new table either has a column that `erasure.theirs` follows, or is added here with the reason.
WITHOUT_A_LINK = {
    "webhooks": "searched for their ids",
    "audit": "loses their name",
    "forgotten": "hashes",
    "seen": "hashes",
    "sign_in_attempts": "hashes and network addresses, for a day",
    "counters": "totals",
    "facts": "the installation's own",
    "knowledge_namespaces": "the business's own",
    "knowledge_sources": "the business's own",
    "knowledge_passages": "the business's own",
    "knowledge_vectors": "the business's own",
    "knowledge_websites": "the business's own",
}


def test_every_table_is_accounted_for():
    unlinked = {name for name, table in schema.metadata.tables.items() if erasure.theirs(table, "") is None}
    assert unlinked == set(WITHOUT_A_LINK)


async def forget(rig, address):
    await erasure.forget(rig.desk.store, (await rig.conversation(address)).person_id, "a test")


async def assert_no_trace_of_ana(rig):
    for name, rows in (await rig.desk.store.read(everything)).items():
        assert "zanzibar" not in repr(rows) and ANA not in repr(rows), name


async def test_nothing_of_theirs_is_left_and_everything_of_the_others_is(open_rig, database_url, tmp_path):
    rig = await fill(open_rig, database_url)
    number, ana, ben = rig.customer().provider, await rig.conversation(ANA), await rig.conversation(BEN)
    said = number.text(ANA, "zanzibar again")
    await rig.customer(ANA).send(said)
    edit = number.edit(ANA, said, "zanzibar, edited")
    shared = number.body(said, edit, number.text(BEN, "me too"))
    await rig.customer(BEN).send(shared)
    kept = await rig.desk.store.read(erasure.count, ben.person_id)
    where = {"folder": tmp_path, "database_url": database_url}

    asked = await command("forget", "+1 (555) 010-0001", answer="n\n", status=1, **where)
    assert "1 conversation, 9 messages, 1 record, 1 file" in asked and "Nothing was removed" in asked
    await command("forget", "+1 (555) 010-0001", answer="y\n", **where)

    await assert_no_trace_of_ana(rig)
    left = repr(await rig.desk.store.read(everything))
    assert ana.id not in left and ana.person_id not in left
    assert await rig.desk.store.read(erasure.count, ben.person_id) == kept
    on_disk = b"".join(file.read_bytes() for file in (tmp_path / "data").rglob("*") if file.is_file())
    assert b"anzibar" not in on_disk and len(files_in(tmp_path / "data")) == 1

    await rig.wait(60)
    late = number.text(ANA, "zanzibar, delayed", at=rig.clock.now() - 3600)
    await rig.customer(BEN).send(number.body(said, edit, late, number.text(BEN, "something new")))
    await assert_no_trace_of_ana(rig)
    assert await rig.customer(ANA).say("hello") == "You said hello"
    await rig.customer(ANA).send(late, number.edit(ANA, said, "zanzibar, edited again"))
    assert [each.text for each in await rig.transcript(ANA)] == ["hello", "You said hello"]


async def test_kapsos_catch_up_does_not_bring_them_back(open_rig):
    rig = await fill(open_rig, None, "kapso")
    await forget(rig, ANA)
    await rig.desk.store.write(lambda tx: tx.run(schema.seen.delete()))

    await rig.desk.pollers["kapso"].poll()

    await assert_no_trace_of_ana(rig)
    assert len((await rig.desk.store.read(everything))["seen"]) > 0


async def test_a_turn_under_way_stores_nothing(open_rig, database_url):
    rig = await fill(open_rig, database_url)
    gate = rosa.Gate(Call("book", name="zanzibar", day="2030-06-01"))
    rig.sim.model.script = Script(gate, then=rosa.echo)

    replied, _ = await asyncio.gather(rig.customer(ANA).say("zanzibar"), gate.during(forget(rig, ANA)))

    assert replied == ""
    await assert_no_trace_of_ana(rig)


async def test_a_person_is_found_by_what_an_operator_has(open_rig, database_url, tmp_path):
    rig = await fill(open_rig, database_url)
    store, ana = rig.desk.store, await rig.conversation(ANA)
    rig.sim.model.script = Script(
        Call("book", name="Ana@Example.org, 0812-3456-789", day="2030-05-01"), then=rosa.echo
    )
    await rig.customer(ANA).say("another")
    booking = (await rig.records(rosa.Booking))[0]

    async def found(given):
        return [
            (match.person.id, bool(match.guess)) for match in await store.read(erasure.find_people, given)
        ]

    console = f"{rig.url}/console/conversations/{ana.id}"
    for given in (ANA, f" +{ANA} ", "001 555 010 0001", f"whatsapp:+{ANA}", ana.id, console, booking.id):
        assert await found(given) == [(ana.person_id, False)], given
    for given in ("(555) 010-0001", "ana@example.org", "+62 812 3456 789"):
        assert await found(given) == [(ana.person_id, True)], given
    for given in ("", "%", "1", "0001", "a@example.org", "zanzibar"):
        assert await found(given) == [], given

    refused = await command(
        "forget", "555 010 0001", "--yes", folder=tmp_path, database_url=database_url, status=1
    )
    assert ana.person_id in refused and await rig.transcript(ANA)


@pytest.mark.parametrize(("role", "kept"), [("member", False), ("admin", True)])
async def test_a_member_loses_their_account_and_staff_keep_theirs(store, role, kept):
    account = await store.write(accounts.add, "default", "ana@example.org", role, None, None)
    await store.write(people.identify, "default", account.sender)
    [match] = await store.read(erasure.find_people, "ANA@example.org")

    await erasure.forget(store, match.person.id, "a test")

    assert bool(await store.read(accounts.find, "ana@example.org")) == kept
