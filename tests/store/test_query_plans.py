"""What a turn or a sweep costs must not grow with the store."""

import re

from sqlalchemy import event

from frontdesk.store import schema
from frontdesk.testing.script import Call, Script
from tests.fixtures import OPENAI, photo

# It holds only what is still to be answered or sent.
SMALL_INDEX = "messages_open"


async def test_no_query_of_a_turn_or_a_sweep_scans_a_table(open_rig):
    rig = await open_rig("damage", model=OPENAI)
    details = {"name": "Rosa Delgado", "address": "77 Heron Marsh Rd, Baytown TX", "residence_type": "house"}
    rig.sim.model.script = Script(Call("start_damage_report", details=details), then="Noted.")
    engine, queries = rig.desk.store.engine, {}

    def note(connection, cursor, statement, parameters, context, many):
        queries[statement] = parameters[0] if many else parameters

    event.listen(engine, "before_cursor_execute", note)
    rosa = rig.customer()
    for message in (rosa.page.text(rosa.id, "I smell gas"), rosa.page.photo(rosa.id, photo(), "the roof")):
        await rig.sim.messenger.post(message)
        await rig.settle()
    await rosa.say("person")
    event.remove(engine, "before_cursor_execute", note)

    scans = []
    with engine.connect() as connection:
        for statement, parameters in queries.items():
            for *_, step in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", parameters):
                scanned = re.match(r"SCAN (\w+)", step)
                if scanned and scanned[1] in schema.metadata.tables and SMALL_INDEX not in step:
                    scans.append((step, statement))
    assert len(queries) > 30
    assert scans == []
