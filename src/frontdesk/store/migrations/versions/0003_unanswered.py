"""The turns whose question the sources did not answer."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "unanswered",
        sa.Column("conversation_id", sa.Text(), primary_key=True),
        sa.Column("turn_id", sa.Text(), primary_key=True),
    )
