"""Pruning, for as long as the desk is open."""

import asyncio

import structlog

from frontdesk.config import Retention
from frontdesk.core.clock import HOUR, MINUTE
from frontdesk.engine.failures import whereabouts
from frontdesk.store.database import Store, StoreError
from frontdesk.store.retention import prune
from frontdesk.store.scratch import remove_leftovers

log = structlog.get_logger()

_FIRST_AFTER = 5 * MINUTE
"""After a long stop, a catch-up still needs the old record of what was delivered."""
_EVERY = 6 * HOUR


async def keep_pruning(store: Store, keep: Retention) -> None:
    await asyncio.to_thread(remove_leftovers, store.engine, store.data_dir)
    await asyncio.sleep(_FIRST_AFTER)
    while True:
        try:
            await asyncio.to_thread(remove_leftovers, store.engine, store.data_dir)
            if removed := await prune(store, keep):
                log.info("pruned", **removed)
        except (StoreError, OSError) as error:
            log.error("prune_failed", **whereabouts(error))
        await asyncio.sleep(_EVERY)
