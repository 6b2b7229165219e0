"""Whether a conversation came from a backup, and its person has not written since."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column(
        "conversations", sa.Column("restored", sa.Boolean(), nullable=False, server_default=sa.false())
    )
