"""Larger SQLite stores, made by copying the rows that real turns wrote."""

import sqlite3
from contextlib import closing

WINDOW = 280
"""Messages in the prompt of a conversation that is at the history budget, and a few turns from a summary."""
LONG = 5000


def grow(file, kind, customers, messages):
    """Gives `customers` a history at the budget. A `long` store has more before it, and a `large` one beside it."""
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("PRAGMA cache_size = -500000")
        if kind == "large":
            _add_strangers(database, messages)
        addresses = ", ".join(f"'{each}'" for each in customers)
        theirs = f"conversation_id IN (SELECT id FROM conversations WHERE address IN ({addresses}))"
        each = _count(database, f"messages WHERE {theirs}") // len(customers)
        times = (LONG if kind == "long" else WINDOW) // each - 1
        _copy(database, "messages", times, ["external_id"], theirs, id="NULL")
        if kind == "long":
            database.execute(
                "UPDATE conversations SET summary = 'Their washing machine is waiting for a part.', "
                "summary_through = (SELECT id FROM messages WHERE conversation_id = conversations.id "
                f"ORDER BY id DESC LIMIT 1 OFFSET {WINDOW}) WHERE address IN ({addresses})"
            )


def _add_strangers(database, messages):
    times = messages // _count(database, "messages")
    _copy(database, "people", times, ["id"])
    _copy(database, "aliases", times, ["alias", "person_id"])
    _copy(database, "conversations", times, ["id", "person_id", "address"])
    _copy(database, "messages", times, ["conversation_id", "external_id", "turn_id"], id="NULL")
    _copy(database, "seen", times, ["key"])
    _copy(database, "turns", times, ["id", "conversation_id"], steps="'[]'")


def _count(database, rows):
    return database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


def _copy(database, table, times, renamed, where="true", **values):
    values |= {name: f"t.{name} || '-' || copy" for name in renamed}
    names = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
    database.execute(
        f"WITH RECURSIVE copies(copy) AS (SELECT 1 UNION ALL SELECT copy + 1 FROM copies WHERE copy < {times}), "
        f"originals AS MATERIALIZED (SELECT * FROM {table} WHERE {where} ORDER BY 1) "
        f"INSERT INTO {table} SELECT {', '.join(values.get(name, f't.{name}') for name in names)} "
        "FROM copies CROSS JOIN originals t"
    )
