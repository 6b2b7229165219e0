"""The database refuses a message or a conversation in a state that cannot be."""

from alembic import op

revision = "0013"
down_revision = "0012"

CHECKS = {
    "conversations": {"conversations_status": "status IN ('bot', 'closed', 'handoff', 'takeover')"},
    "messages": {
        "messages_role": "role IN ('customer', 'assistant', 'staff', 'note')",
        "messages_status": (
            "status = 'retracted' OR CASE role WHEN 'customer' THEN status IN ('waiting', 'answered') ELSE status "
            "IN ('queued', 'sending', 'unknown', 'sent', 'delivered', 'read', 'unconfirmed', 'failed', 'cancelled') END"
        ),
        "messages_due": "(due_at IS NOT NULL) = (status IN ('waiting', 'queued', 'sending', 'unknown'))",
        "messages_part": "0 <= part AND part < parts",
    },
}


def upgrade() -> None:
    # A provider's notice of failure could name a part that the message does not have.
    op.execute("UPDATE messages SET part = 0 WHERE part < 0")
    op.execute("UPDATE messages SET parts = part + 1 WHERE part >= parts")
    # SQLite adds a constraint by rebuilding the table, which drops the search index's triggers.
    database, triggers = op.get_bind(), []
    if database.dialect.name == "sqlite":
        listed = "SELECT sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'messages'"
        triggers = list(database.exec_driver_sql(listed).scalars())
    for table, checks in CHECKS.items():
        with op.batch_alter_table(table) as batch:
            for name, condition in checks.items():
                batch.create_check_constraint(name, condition)
    for trigger in triggers:
        op.execute(trigger)
