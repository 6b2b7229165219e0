"""When each forgotten person was forgotten."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "forgotten",
        sa.Column("alias_hash", sa.Text(), primary_key=True),
        sa.Column("through", sa.Double(), nullable=False),
    )
