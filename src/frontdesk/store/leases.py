"""Work that only one process may do at a time. A lease is a fact, and lapses unless it is renewed."""

from sqlalchemy import text

from frontdesk.store import facts
from frontdesk.store.transaction import Transaction

_LONGEST = 60
"""A lease that runs for longer dates from before the clock was set back."""
_LOCK = text(
    "INSERT INTO facts (name, value) VALUES (:name, '{}') ON CONFLICT (name) DO UPDATE SET name = :name"
)


def hold(tx: Transaction, name: str, holder: str, seconds: float) -> bool:
    """Take or renew a lease, unless someone else has it. Holding it for 0 seconds gives it up."""
    fact = f"lease:{name}"
    tx.run(_LOCK, name=fact)
    lease = facts.get(tx, fact)
    if lease and lease["holder"] != holder and tx.now < lease["until"] <= tx.now + _LONGEST:
        return False
    facts.put(tx, fact, {"holder": holder, "until": tx.now + seconds})
    return True
