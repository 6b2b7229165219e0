"""Which network a visitor writes from, how large each file is, and which digest an alert is in."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("conversations", sa.Column("network", sa.Text()))
    op.add_column("media", sa.Column("size", sa.BigInteger()))
    op.create_index("media_sizes", "media", ["created_at", "size"])
    op.add_column("jobs", sa.Column("digest", sa.Text()))
