"""PostgreSQL only: Procrastinate's tables, and notifications between processes."""

from pathlib import Path

from procrastinate.schema import SchemaManager
from sqlalchemy import text

from frontdesk.store.connections import lock_schema
from frontdesk.store.transaction import Transaction

CHANNEL = "frontdesk"

_NOTIFY = text(f"SELECT pg_notify('{CHANNEL}', :payload)")
_INSTALLED = text("SELECT obj_description(to_regclass('procrastinate_jobs'), 'pg_class')")
_LOCKS = text("SELECT DISTINCT lock FROM procrastinate_jobs WHERE status IN ('todo', 'doing')")
_HELD_BY = text("SELECT id FROM procrastinate_jobs WHERE status = 'doing' AND worker_id = :worker")
_WORKERS = text(
    "SELECT count(*) FROM procrastinate_workers WHERE last_heartbeat > now() - :seconds * interval '1 second'"
)


def install_queue(tx: Transaction) -> None:
    """Create or upgrade Procrastinate's schema. It records no version, so we keep one in a table's comment."""
    lock_schema(tx.connection)
    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    installed = tx.run(_INSTALLED).scalar()
    if installed is None:
        scripts = [SchemaManager.get_schema()]
    else:
        scripts = [path.read_text("utf-8") for path in migrations if path.name > installed]
    if scripts:
        for script in (*scripts, f"COMMENT ON TABLE procrastinate_jobs IS '{migrations[-1].name}'"):
            tx.driver.execute(script)  # SQLAlchemy would take each % for a parameter.


def notify(tx: Transaction, payload: str) -> None:
    """Delivered to every listening process if, and when, this commits."""
    tx.run(_NOTIFY, payload=payload)


def queued_locks(tx: Transaction) -> set[str]:
    return set(tx.run(_LOCKS).scalars())


def jobs_held_by(tx: Transaction, worker_id: int | None) -> set[int]:
    return set(tx.run(_HELD_BY, worker=worker_id).scalars())


def live_workers(tx: Transaction, within_seconds: float) -> int:
    return int(tx.run(_WORKERS, seconds=within_seconds).scalar_one())
