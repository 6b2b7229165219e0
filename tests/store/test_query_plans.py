"""What a turn or a sweep costs must not grow with the store."""

import re

from frontdesk.store import schema
from frontdesk.testing.script import Call, Script
from tests.fixtures import OPENAI, photo

# It holds only what is still to be answered or sent.
SMALL_INDEX = "messages_open"
GROWING = schema.metadata.tables.keys() - {"problems", "knowledge_websites"}


async def test_no_query_of_a_turn_or_a_sweep_scans_a_table(open_rig):
    rig = await open_rig("damage", model=OPENAI)
    details = {"name": "Rosa Delgado", "address": "77 Heron Marsh Rd, Baytown TX", "residence_type": "house"}
    rig.sim.model.script = Script(Call("save_report", report=None, details=details), then="Noted.")
    store, queries = rig.desk.store, set()
    transaction = store.transaction

    def noting(connection):
        connection.connection.driver_connection.set_trace_callback(queries.add)
        return transaction(connection)

    store.transaction = noting
    rosa = rig.customer()
    for message in (
        rosa.provider.text(rosa.id, "I smell gas"),
        rosa.provider.photo(rosa.id, photo(), "the roof"),
    ):
        await rig.sim.messenger.post(message)
        await rig.settle()
    await rosa.say("person")

    scans = []
    with store.engine.connect() as connection:
        for statement in [
            each for each in queries if not each.startswith("--")
        ]:  # SQLite's own are comments.
            for *_, step in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}"):
                scanned = re.match(r"SCAN (\w+)", step)
                if scanned and scanned[1] in GROWING and SMALL_INDEX not in step:
                    scans.append((step, statement))
    assert len(queries) > 30
    assert scans == []
