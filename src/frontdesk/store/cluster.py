"""PostgreSQL only: Procrastinate's tables, and notifications between processes."""

from collections.abc import Collection
from pathlib import Path

from procrastinate.schema import SchemaManager
from sqlalchemy import text

from frontdesk.core.errors import ConfigError
from frontdesk.store.connections import lock_schema
from frontdesk.store.transaction import Transaction, Work

CHANNEL = "frontdesk"

_NOTIFY = text(f"SELECT pg_notify('{CHANNEL}', each) FROM unnest(CAST(:payloads AS text[])) each")
_INSTALLED = text("SELECT obj_description(to_regclass('procrastinate_jobs'), 'pg_class')")
_LOCKS = text("SELECT DISTINCT lock FROM procrastinate_jobs WHERE status IN ('todo', 'doing')")
_HELD_BY = text("SELECT id FROM procrastinate_jobs WHERE status = 'doing' AND worker_id = :worker")
_LIVE = "procrastinate_workers WHERE last_heartbeat > now() - :seconds * interval '1 second'"
_WORKERS = text(f"SELECT count(*) FROM {_LIVE}")
_HOLD_WAITING = text(
    "SELECT lock FROM procrastinate_jobs WHERE status = 'todo' AND lock = ANY(:locks) FOR SHARE SKIP LOCKED"
)
_REMOVE_ABANDONED = text(f"""
    DELETE FROM procrastinate_jobs WHERE id IN (
        SELECT id FROM procrastinate_jobs
        WHERE status = 'doing' AND (id = ANY(:lost) OR NOT EXISTS (SELECT FROM {_LIVE} AND id = worker_id))
        FOR UPDATE SKIP LOCKED
    ) RETURNING args->>'lane', args->>'id'
""")
_PAUSED_SENDS = text("""
    SELECT conversation_id FROM (
        SELECT DISTINCT ON (conversation_id) conversation_id, due_at FROM messages
        WHERE due_at IS NOT NULL AND role <> 'customer' ORDER BY conversation_id, urgent DESC, id
    ) first WHERE due_at > :now
""")


def install_queue(tx: Transaction) -> None:
    """Create or upgrade Procrastinate's schema. It records no version, so we keep one in a table's comment."""
    lock_schema(tx.connection)
    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    installed = tx.run(_INSTALLED).scalar()
    if installed is None:
        scripts = [SchemaManager.get_schema()]
    elif installed > migrations[-1].name:
        raise ConfigError(
            f"The job queue has schema {installed}, from a newer Procrastinate. Upgrade Frontdesk."
        )
    else:
        scripts = [path.read_text("utf-8") for path in migrations if path.name > installed]
    if scripts:
        for script in (*scripts, f"COMMENT ON TABLE procrastinate_jobs IS '{migrations[-1].name}'"):
            tx.driver.execute(script)  # SQLAlchemy would take each % for a parameter.


def notify(tx: Transaction, payloads: list[str]) -> None:
    """Delivered to every listening process if, and when, this commits."""
    tx.run(_NOTIFY, payloads=payloads)


def queued_locks(tx: Transaction) -> set[str]:
    return set(tx.run(_LOCKS).scalars())


def hold_waiting(tx: Transaction, locks: list[str]) -> set[str]:
    """Which of these locks a job is waiting for. It cannot start until we commit, so it will see what we wrote."""
    return set(tx.run(_HOLD_WAITING, locks=locks).scalars()) if locks else set()


def remove_abandoned(tx: Transaction, lost: Collection[int], silent_seconds: float) -> list[Work]:
    """Delete the `lost` jobs, and those of workers that have gone silent."""
    return [Work(*row) for row in tx.run(_REMOVE_ABANDONED, lost=list(lost), seconds=silent_seconds)]


def paused_sends(tx: Transaction) -> set[str]:
    """The conversations whose next send has to wait, and with it those behind."""
    return set(tx.run(_PAUSED_SENDS, now=tx.now).scalars())


def jobs_held_by(tx: Transaction, worker_id: int | None) -> set[int]:
    return set(tx.run(_HELD_BY, worker=worker_id).scalars())


def live_workers(tx: Transaction, within_seconds: float) -> int:
    return int(tx.run(_WORKERS, seconds=within_seconds).scalar_one())
