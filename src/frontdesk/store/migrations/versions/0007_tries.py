"""How often a conversation's turn has been started."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("conversations", sa.Column("tries", sa.Integer(), nullable=False, server_default="0"))
