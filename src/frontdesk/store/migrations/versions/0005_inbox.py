"""The staff inbox: its indexes, and full-text search."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ATTENDED = sa.text("urgent OR status = 'takeover' OR handoff_reason IS NOT NULL OR claimed_by IS NOT NULL")
TROUBLED = sa.text("error IS NOT NULL")

ADD = "INSERT INTO search_messages (rowid, text) VALUES (new.id, new.text);"
REMOVE = "INSERT INTO search_messages (search_messages, rowid, text) VALUES ('delete', old.id, old.text);"
ACCENTED, PLAIN = "áàâäãåéèêëíìîïóòôöõúùûüñçýÿ", "aaaaaaeeeeiiiiooooouuuuncyy"

SEARCH = {
    "sqlite": [
        "CREATE VIRTUAL TABLE search_messages USING fts5(text, content='messages', content_rowid='id', "
        "tokenize='unicode61 remove_diacritics 2', columnsize=0)",
        f"CREATE TRIGGER search_added AFTER INSERT ON messages BEGIN {ADD} END",
        f"CREATE TRIGGER search_removed AFTER DELETE ON messages BEGIN {REMOVE} END",
        f"CREATE TRIGGER search_changed AFTER UPDATE OF text ON messages BEGIN {REMOVE} {ADD} END",
        "INSERT INTO search_messages (search_messages) VALUES ('rebuild')",
    ],
    "postgresql": [
        "CREATE FUNCTION search_fold(text) RETURNS text LANGUAGE sql IMMUTABLE "
        f"RETURN translate($1, '{ACCENTED}{ACCENTED.upper()}', '{PLAIN}{PLAIN}')",
        # The cost tells the planner to use the index, and not to work this out for row after row.
        # A function with no SET clause would be inlined, and its cost forgotten.
        "CREATE FUNCTION search_words(text) RETURNS tsvector LANGUAGE sql IMMUTABLE COST 10000 "
        "SET search_path = pg_catalog "
        "RETURN strip(to_tsvector('simple', "
        r"regexp_replace(search_fold(left($1, 100000)), '[!-/\:-@[-`{-~¡¿]', ' ', 'g')))",
        "CREATE INDEX search_messages ON messages USING gin (search_words(text))",
    ],
}


def upgrade() -> None:
    op.add_column(
        "conversations", sa.Column("urgent", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    latest = ["workspace", "updated_at", "id"]
    op.create_index("conversations_latest", "conversations", [*latest, "status", "assistant", "channel"])
    op.create_index(
        "conversations_attended", "conversations", latest, sqlite_where=ATTENDED, postgresql_where=ATTENDED
    )
    op.create_index(
        "messages_troubled",
        "messages",
        ["conversation_id", "status"],
        sqlite_where=TROUBLED,
        postgresql_where=TROUBLED,
    )
    for statement in SEARCH[op.get_bind().dialect.name]:
        op.execute(statement)
