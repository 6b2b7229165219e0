"""SQLite's full-text index takes new messages in batches, and no longer by a trigger."""

from alembic import op

revision = "0009"
down_revision = "0008"

INDEXED = "WHEN old.id <= (SELECT through FROM search_progress)"
ADD = "INSERT INTO search_messages (rowid, text) VALUES (new.id, new.text);"
REMOVE = "INSERT INTO search_messages (search_messages, rowid, text) VALUES ('delete', old.id, old.text);"
LAST_ID = "(SELECT coalesce(max(id), 0) FROM messages)"
# SQLite gives the highest ids out again once their rows are gone.
STEP_BACK = f"UPDATE search_progress SET through = {LAST_ID} WHERE through > {LAST_ID};"


def upgrade() -> None:
    if op.get_bind().dialect.name != "sqlite":
        return
    for trigger in ("search_added", "search_removed", "search_changed"):
        op.execute(f"DROP TRIGGER {trigger}")
    op.execute(f"CREATE TABLE search_progress AS SELECT {LAST_ID} AS through")
    op.execute(
        f"CREATE TRIGGER search_removed AFTER DELETE ON messages {INDEXED} BEGIN {REMOVE} {STEP_BACK} END"
    )
    op.execute(
        f"CREATE TRIGGER search_changed AFTER UPDATE OF text ON messages {INDEXED} BEGIN {REMOVE} {ADD} END"
    )
