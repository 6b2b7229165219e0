"""An index for walking everyone's records in order."""

from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_index("record_keys_everyone", "record_keys", ["index_name", "key", "record_id"])
