"""What the lanes share when something goes wrong."""

import traceback

from frontdesk.core.clock import DAY, MINUTE
from frontdesk.store.database import StoreError

GIVE_UP_AFTER = DAY


def backoff(attempts: int, *, longest: float = 5 * MINUTE) -> float:
    """Seconds until the next try. These waits are kept in the store, so they outlive the process."""
    return float(min(0.5 * 2 ** min(attempts, 20), longest))


def error_location(error: BaseException) -> dict[str, str]:
    """An error for the log: its type and place. Its message could quote a customer."""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    place = " < ".join(f"{frame.filename}:{frame.lineno}" for frame in reversed(frames))
    return {"error": str(error) if isinstance(error, StoreError) else type(error).__name__, "place": place}
