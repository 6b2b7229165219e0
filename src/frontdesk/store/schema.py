"""The tables. Times are seconds since the epoch. A change here needs a revision in `migrations/versions`."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
    text,
)


class Words(TypeDecorator[str]):
    """Text from outside. PostgreSQL refuses the NUL character."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "")


Serial = BigInteger().with_variant(Integer, "sqlite")
Key = Text().with_variant(Text(collation="C"), "postgresql")
"""Text that sorts the same in both databases."""


def required(name: str, type: Any = Text) -> Column[Any]:
    return Column(name, type, nullable=False)


metadata = MetaData()

people = Table(
    "people",
    metadata,
    Column("id", Text, primary_key=True),
    required("workspace"),
    Column("name", Words),
    Column("phone", Text),
    Column("email", Text),
    required("created_at", Double),
)

aliases = Table(
    "aliases",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("alias", Text, primary_key=True),
    required("person_id"),
    Index("aliases_person", "person_id"),
)

ATTENDED = "urgent OR status = 'takeover' OR handoff_reason IS NOT NULL OR claimed_by IS NOT NULL"
"""The few conversations that concern staff. A query has to repeat this to use their index."""

# People who were erased. If a provider delivers a message of theirs from before `through`, it is dropped.
forgotten = Table(
    "forgotten", metadata, Column("alias_hash", Text, primary_key=True), required("through", Double)
)

conversations = Table(
    "conversations",
    metadata,
    Column("id", Text, primary_key=True),
    required("workspace"),
    required("assistant"),
    required("channel"),
    required("person_id"),
    required("address"),
    required("version", Integer),
    required("arrivals", Integer),
    required("restarts", Integer),
    required("status"),
    Column("language", Text),
    required("state", JSON),
    required("hazards", JSON),
    Column("summary", Words),
    required("summary_through", BigInteger),
    required("opted_out", Boolean),
    required("unread", Integer),
    Column("handoff_reason", Words),
    Column("claimed_by", Text),
    Column("window_opened_at", Double),
    required("created_at", Double),
    required("updated_at", Double),
    Column("urgent", Boolean, nullable=False, server_default=false()),
    Column("tries", Integer, nullable=False, server_default="0"),
    Column("staff_at", Double),
    Column("restored", Boolean, nullable=False, server_default=false()),
    Column("network", Text),
    CheckConstraint("status IN ('bot', 'closed', 'handoff', 'takeover')", "conversations_status"),
    UniqueConstraint("person_id", "channel", "assistant", name="conversations_one_per_channel"),
    Index("conversations_latest", "workspace", "updated_at", "id", "status", "assistant", "channel"),
    Index(
        "conversations_attended",
        *("workspace", "updated_at", "id"),
        sqlite_where=text(ATTENDED),
        postgresql_where=text(ATTENDED),
    ),
)

_OPEN = text("due_at IS NOT NULL")
_TROUBLED = text("error IS NOT NULL")

# The transcript. Its rows with a `due_at` wait for a turn (from the customer) or for a send (to them).
messages = Table(
    "messages",
    metadata,
    Column("id", Serial, primary_key=True),
    required("conversation_id"),
    required("role"),
    required("status"),
    required("text", Words),
    Column("extras", Text),
    Column("external_id", Text),
    Column("webhook_id", BigInteger),
    Column("turn_id", Text),
    required("created_at", Double),
    Column("sent_at", Double),
    Column("due_at", Double),
    required("urgent", Boolean),
    required("part", Integer),
    required("parts", Integer),
    required("attempts", Integer),
    required("doubts", Integer),
    Column("error", Words),
    CheckConstraint("role IN ('customer', 'assistant', 'staff', 'note')", "messages_role"),
    CheckConstraint(
        "status = 'retracted' OR CASE role WHEN 'customer' THEN status IN ('waiting', 'answered') ELSE status "
        "IN ('queued', 'sending', 'unknown', 'sent', 'delivered', 'read', 'unconfirmed', 'failed', 'cancelled') END",
        "messages_status",
    ),
    CheckConstraint(f"({_OPEN}) = (status IN ('waiting', 'queued', 'sending', 'unknown'))", "messages_due"),
    CheckConstraint("0 <= part AND part < parts", "messages_part"),
    Index("messages_conversation", "conversation_id", "id"),
    Index("messages_external", "external_id"),
    Index("messages_open", "conversation_id", "due_at", sqlite_where=_OPEN, postgresql_where=_OPEN),
    Index(
        "messages_troubled", "conversation_id", "status", sqlite_where=_TROUBLED, postgresql_where=_TROUBLED
    ),
)

# What each channel has already delivered to us.
seen = Table(
    "seen",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    required("created_at", Double),
    sqlite_with_rowid=False,
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Serial, primary_key=True),
    required("channel"),
    required("body", Words),
    required("created_at", Double),
)

turns = Table(
    "turns",
    metadata,
    Column("id", Text, primary_key=True),
    required("conversation_id"),
    required("outcome"),
    required("mode"),
    required("started_at", Double),
    required("seconds", Double),
    required("tokens", Integer),
    required("cost", Double),
    required("steps", JSON),
    Index("turns_conversation", "conversation_id", "started_at"),
)

# The rest of the outbox: alerts, effects and downloads. They need no order, and are deleted when done.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("conversation_id", Text),
    required("kind"),
    required("data", JSON),
    required("attempts", Integer),
    required("created_at", Double),
    Column("due_at", Double),
    Column("error", Words),
    Column("digest", Text),
    Index("jobs_conversation", "conversation_id"),
    Index("jobs_due", "due_at"),
)

timers = Table(
    "timers",
    metadata,
    Column("conversation_id", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    required("due_at", Double),
    required("data", JSON),
    required("follow_up", Boolean),
    Column("expires_at", Double),
    Index("timers_due", "due_at"),
)

media = Table(
    "media",
    metadata,
    Column("id", Text, primary_key=True),
    required("conversation_id"),
    required("status"),
    Column("content_type", Text),
    required("created_at", Double),
    Column("size", BigInteger),
    Index("media_conversation", "conversation_id"),
    Index("media_sizes", "created_at", "size"),
)

records = Table(
    "records",
    metadata,
    Column("id", Text, primary_key=True),
    required("workspace"),
    required("assistant"),
    required("kind"),
    required("owner"),
    required("version", Integer),
    required("data"),
    required("created_at", Double),
    required("updated_at", Double),
    Column("deleted_at", Double),
    Index("records_owner", "owner", "workspace", "assistant", "kind", "deleted_at", "created_at"),
    Index("records_kind", "workspace", "assistant", "kind", "deleted_at", "created_at"),
)

# A row for each value of each index that a record type declares.
record_keys = Table(
    "record_keys",
    metadata,
    Column("record_id", Text, primary_key=True),
    Column("index_name", Text, primary_key=True),
    Column("key", Key, primary_key=True),
    required("owner"),
    Index("record_keys_lookup", "index_name", "owner", "key", "record_id"),
    Index("record_keys_everyone", "index_name", "key", "record_id"),
    sqlite_with_rowid=False,
)

record_changes = Table(
    "record_changes",
    metadata,
    Column("record_id", Text, primary_key=True),
    Column("version", Integer, primary_key=True),
    required("actor"),
    Column("fields", JSON),
    required("created_at", Double),
)

links = Table(
    "links",
    metadata,
    Column("token_hash", Text, primary_key=True),
    required("record_id"),
    required("conversation_id"),
    required("expires_at", Double),
    Index("links_record", "record_id"),
)

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("period", Text, primary_key=True),
    required("value", Double),
)

problems = Table(
    "problems",
    metadata,
    Column("assistant", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("conversation_id", Text),
    required("state"),
    required("title", Words),
    required("detail", Words),
    required("since", Double),
    required("failed_at", Double),
    Column("ends_at", Double),
)

# Small named values that belong to the installation, such as its secret.
facts = Table("facts", metadata, Column("name", Text, primary_key=True), required("value", JSON))

accounts = Table(
    "accounts",
    metadata,
    Column("id", Text, primary_key=True),
    required("workspace"),
    required("email", Words),
    required("role"),
    Column("name", Words),
    Column("password_hash", Text),
    required("created_at", Double),
    UniqueConstraint("email", name="accounts_one_per_email"),
)

# Signed-in browsers, and one-time links that have not been used yet.
sessions = Table(
    "sessions",
    metadata,
    Column("token_hash", Text, primary_key=True),
    required("account_id"),
    required("kind"),
    required("expires_at", Double),
)

sign_in_attempts = Table(
    "sign_in_attempts",
    metadata,
    Column("id", Serial, primary_key=True),
    required("email_hash"),
    required("address", Words),
    required("created_at", Double),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Serial, primary_key=True),
    required("workspace"),
    required("actor", Words),
    required("action"),
    required("subject", Words),
    Column("path", Words),
    required("created_at", Double),
    Index("audit_workspace", "workspace", "id"),
)

knowledge_namespaces = Table(
    "knowledge_namespaces",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("namespace", Text, primary_key=True),
    required("version"),
)

knowledge_websites = Table(
    "knowledge_websites",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("namespace", Text, primary_key=True),
    Column("url", Text, primary_key=True),
    required("follow_links", Boolean),
    required("private_ok", Boolean),
    required("max_pages", Integer),
    Column("configured_by", Text),
    required("details", JSON),
    required("sources", JSON),
    required("problem", Words),
    Column("read_at", Double),
    required("due_at", Double),
)

# A source is written unseen, over many short transactions, and then made live in place of its last edition.
knowledge_sources = Table(
    "knowledge_sources",
    metadata,
    Column("edition", Text, primary_key=True),
    required("workspace"),
    required("namespace"),
    required("name", Key),
    required("live", Boolean),
    Column("location", Text),
    required("fingerprint"),
    required("passages", Integer),
    required("added_at", Double),
    Index(
        "knowledge_sources_live",
        "workspace",
        "namespace",
        "name",
        unique=True,
        sqlite_where=text("live"),
        postgresql_where=text("live"),
    ),
)

knowledge_passages = Table(
    "knowledge_passages",
    metadata,
    Column("edition", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    required("id"),
    required("source"),
    required("digest"),
    required("body"),
    Index("knowledge_passages_id", "id"),
    Index("knowledge_passages_digest", "digest"),
)

knowledge_vectors = Table(
    "knowledge_vectors",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    required("vector", LargeBinary),
)

unanswered = Table(
    "unanswered",
    metadata,
    Column("conversation_id", Text, primary_key=True),
    Column("turn_id", Text, primary_key=True),
)
