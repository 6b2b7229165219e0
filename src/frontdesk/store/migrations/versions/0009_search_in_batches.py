"""SQLite's full-text index takes new messages in batches, and no longer by a trigger."""

from alembic import op

revision = "0009"
down_revision = "0008"

INDEXED = "old.id <= (SELECT through FROM search_progress)"
REMOVE = (
    "INSERT INTO search_messages (search_messages, rowid, text) "
    f"SELECT 'delete', old.id, old.text WHERE {INDEXED};"
)
ADD = f"INSERT INTO search_messages (rowid, text) SELECT new.id, new.text WHERE {INDEXED};"
LAST_ID = "(SELECT coalesce(max(id), 0) FROM messages)"
# SQLite gives the highest ids out again once their rows are gone.
STEP_BACK = f"UPDATE search_progress SET through = {LAST_ID} WHERE through > {LAST_ID};"


def upgrade() -> None:
    if op.get_bind().dialect.name != "sqlite":
        return
    for trigger in ("search_added", "search_removed", "search_changed"):
        op.execute(f"DROP TRIGGER {trigger}")
    op.execute(f"CREATE TABLE search_progress AS SELECT {LAST_ID} AS through")
    op.execute(f"CREATE TRIGGER search_removed AFTER DELETE ON messages BEGIN {REMOVE} {STEP_BACK} END")
    op.execute(f"CREATE TRIGGER search_changed AFTER UPDATE OF text ON messages BEGIN {REMOVE} {ADD} END")
