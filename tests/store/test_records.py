from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from frontdesk import Between, Containing, Record, ToolError
from frontdesk.core.records import index_key, index_value
from frontdesk.core.staging import Records
from frontdesk.store import facts, records, schema
from frontdesk.store.transaction import Conflict
from tests.databases import store_changes


class Booking(Record):
    indexes = ("day", "tags")

    name: str
    day: date = date(2027, 1, 1)
    tags: tuple[str, ...] = ()


def view(store, owner="ana", workspace="default"):
    return Records(records.Reader(store, records.Scope(workspace, "rosa", owner)), owner, datetime.now(UTC))


async def commit(store, staged):
    def both(tx):
        records.check_unchanged(tx, staged.seen.values())
        store_changes(tx, records.Scope("default", "rosa"), staged.changes.values(), "test")

    await store.write(both)


async def stored(store, *bookings):
    staged = view(store)
    for booking in bookings:
        staged.add(booking)
    await commit(store, staged)
    return bookings


async def test_queries_show_staged_writes_over_stored_records(store):
    first, second, _ = await stored(
        store, *(Booking(name=f"n{n}", day=date(2027, 1, n), tags=("a",)) for n in (1, 2, 3))
    )
    staged = view(store)
    staged.delete(await staged.get(Booking, first.id))
    staged.update(await staged.get(Booking, second.id), tags=("b", "c"))
    staged.add(Booking(name="n4", day=date(2027, 1, 4), tags=("a",)))

    async def check(records):
        assert [each.name for each in await records.find(Booking)] == ["n2", "n3", "n4"]
        assert [each.name for each in await records.find(Booking, limit=2)] == ["n3", "n4"]
        assert [
            each.name for each in await records.find(Booking, day=Between(high=date(2027, 1, 3)), tags="a")
        ] == ["n3"]
        assert await records.count(Booking, tags="a") == 2
        assert await records.count_by(Booking, "tags") == {"a": 2, "b": 1, "c": 1}
        assert await records.get(Booking, first.id) is None

    await check(staged)
    await commit(store, staged)
    await check(view(store))


async def test_records_can_be_ordered_by_an_index_and_searched_for_text(store):
    tagged = {"late": ("a", "x 10%"), "early": ("a", "m", "z"), "gone": ("n",), "none": ()}
    *_, gone, _ = await stored(store, *(Booking(name=name, tags=tags) for name, tags in tagged.items()))
    staged = view(store)
    staged.delete(await staged.get(Booking, gone.id))
    staged.add(Booking(name="middle", tags=("p 100",)))

    async def check(records):
        async def names(**query):
            return [each.name for each in await records.find(Booking, **query)]

        assert await names(tags=Between("b"), order_by="tags") == ["early", "middle", "late"]
        assert await names(tags=Between("b"), order_by="tags", limit=2) == ["early", "middle"]
        assert await records.count(Booking, tags=Between("b")) == 3
        assert await names(tags=Containing(("10",))) == ["late", "middle"]
        assert await names(tags=Containing(("0%", "a"))) == ["late"]

    await check(staged)
    await commit(store, staged)
    await check(view(store))
    assert await view(store, owner="ben").find(Booking, order_by="tags") == []


async def test_nobody_else_can_read_or_write_a_record(store):
    [booking] = await stored(store, Booking(name="Ana"))
    for other in (view(store, owner="ben"), view(store, workspace="elsewhere")):
        assert await other.get(Booking, booking.id) is None
        assert await other.count_by(Booking, "day") == {}
        with pytest.raises(ToolError):
            other.update(booking, name="Ben")


async def test_a_commit_fails_if_a_record_that_was_only_read_has_changed(store):
    [booking] = await stored(store, Booking(name="Ana"))
    slow, quick = view(store), view(store)
    await slow.find(Booking)
    slow.add(Booking(name="late"))
    quick.update(await quick.get(Booking, booking.id), name="Anna")
    await commit(store, quick)

    with pytest.raises(Conflict):
        await commit(store, slow)
    assert [each.name for each in await view(store).find(Booking)] == ["Anna"]


async def test_history_holds_what_changed_until_the_record_is_deleted(store):
    [booking] = await stored(store, Booking(name="Ana\0"))
    staged = view(store)
    staged.update(await staged.get(Booking, booking.id), name="Anna")
    await commit(store, staged)
    assert [row.fields["name"] for row in await store.read(records.history, booking.id)] == ["Ana\0", "Anna"]

    staged = view(store)
    staged.delete(await staged.get(Booking, booking.id))
    await commit(store, staged)
    assert [(row.version, row.fields) for row in await store.read(records.history, booking.id)] == [(3, None)]


async def test_an_index_declared_later_covers_earlier_records(store, monkeypatch):
    await stored(store, Booking(name="Ana"))
    monkeypatch.setattr(Booking, "indexes", ("name",))
    await store.write(records.reindex, records.Scope("default", "rosa"), Booking)
    assert await view(store).count(Booking, name="Ana") == 1

    monkeypatch.setattr(Booking, "index_keys", lambda self, name: {self.name.lower()})
    monkeypatch.setattr(Booking, "index_version", 2)
    await store.write(records.reindex, records.Scope("default", "rosa"), Booking)
    assert await view(store).count(Booking, name="ana") == 1


@given(st.data(), st.sampled_from([st.floats(allow_nan=False), st.decimals(allow_nan=False)]))
def test_index_keys_sort_as_their_numbers_do(data, fractions):
    close = st.integers(-130, 130).map(lambda each: Decimal(each) / 4)
    numbers = data.draw(st.lists(st.integers() | fractions | close, min_size=2))
    for a, b in product(numbers, numbers):
        assert (index_key(a) < index_key(b), index_key(a) == index_key(b)) == (a < b, a == b)
    for each in numbers:
        assert index_key(index_value(Item, "price", index_key(each))) == index_key(each)


class Item(Record):
    indexes = ("price", "weight", "stock")

    price: Decimal = Decimal(0)
    weight: float | None = None
    stock: int = 0


async def test_numbers_are_found_sorted_and_counted_by_value(store):
    prices = [
        Decimal(each) for each in ("-100", "-1.23", "-1.2", "0.00001", "9.50", "10", "100", "5e11", "1e12")
    ]
    await stored(store, *(Item(price=each, weight=0.1, stock=int(each)) for each in reversed(prices)))
    staged = view(store)
    assert [each.price for each in await staged.find(Item, order_by="price")] == prices
    assert [each.stock for each in await staged.find(Item, order_by="stock")] == list(map(int, prices))
    assert [each.price for each in await staged.find(Item, price=Between(5, 20), order_by="price")] == [
        9.5,
        10,
    ]
    staged.add(Item(price=Decimal("9.5")))
    assert await staged.count_by(Item, "price", price=Between(9.5, 10)) == {Decimal("9.50"): 2, 10: 1}
    assert await staged.count_by(Item, "weight") == {0.1: 9}


async def test_indexes_with_keys_of_the_first_format_are_rebuilt(store):
    [item] = await stored(store, Item(price=Decimal("9.50"), stock=3))
    scope, keys = records.Scope("default", "rosa"), schema.record_keys

    def as_first_stored(tx):
        facts.put(tx, "indexes:default/rosa/Item/", ["price", "stock", "weight", "version 1"])
        for name, key in (("price", "9.50"), ("stock", "100000000003.0000")):
            tx.run(keys.update().where(keys.c.index_name == scope.index(Item, name)).values(key=key))

    await store.write(as_first_stored)
    await store.write(records.reindex, scope, Item)
    assert [each.id for each in await view(store).find(Item, price=Between(5, 20), stock=3)] == [item.id]
    assert await view(store).count_by(Item, "stock") == {3: 1}
