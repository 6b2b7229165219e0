"""Problems and their alerts, when a timer expires, and when staff last acted."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "problems",
        sa.Column("assistant", sa.Text(), primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("subject", sa.Text(), primary_key=True),
        sa.Column("conversation_id", sa.Text()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.Column("failed_at", sa.Double(), nullable=False),
        sa.Column("ends_at", sa.Double()),
    )
    # A channel that is still at fault opens its problem with the next try of a held reply.
    op.execute("DELETE FROM facts WHERE name LIKE 'fault:%'")
    with op.batch_alter_table("jobs") as jobs:
        jobs.alter_column("conversation_id", existing_type=sa.Text(), nullable=True)
    op.add_column("timers", sa.Column("expires_at", sa.Double()))
    op.add_column("conversations", sa.Column("staff_at", sa.Double()))
    op.execute("UPDATE conversations SET staff_at = updated_at WHERE status IN ('handoff', 'takeover')")
    op.execute(
        "UPDATE conversations SET staff_at = coalesce((SELECT max(created_at) FROM messages "
        "WHERE conversation_id = conversations.id AND role IN ('staff', 'note')), staff_at) "
        "WHERE status = 'takeover' AND claimed_by IS NULL"
    )
