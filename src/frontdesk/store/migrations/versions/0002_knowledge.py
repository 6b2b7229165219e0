"""Knowledge: sources, their passages, and vectors."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "knowledge_namespaces",
        sa.Column("workspace", sa.Text(), primary_key=True),
        sa.Column("namespace", sa.Text(), primary_key=True),
        sa.Column("version", sa.Text(), nullable=False),
    )
    op.create_table(
        "knowledge_sources",
        sa.Column("edition", sa.Text(), primary_key=True),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("location", sa.Text()),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("passages", sa.Integer(), nullable=False),
        sa.Column("added_at", sa.Double(), nullable=False),
    )
    op.create_index(
        "knowledge_sources_live",
        "knowledge_sources",
        ["workspace", "namespace", "name"],
        unique=True,
        sqlite_where=sa.text("live"),
        postgresql_where=sa.text("live"),
    )
    op.create_table(
        "knowledge_passages",
        sa.Column("edition", sa.Text(), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_index("knowledge_passages_id", "knowledge_passages", ["id"])
    op.create_index("knowledge_passages_digest", "knowledge_passages", ["digest"])
    op.create_table(
        "knowledge_vectors",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("model", sa.Text(), primary_key=True),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
    )
