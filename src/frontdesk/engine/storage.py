"""The quota on customers' files: for the site, and a share of it for each person and network address."""

import shutil
from collections.abc import Mapping
from typing import TYPE_CHECKING

import structlog

from frontdesk.core.clock import DAY
from frontdesk.core.draft import Alert
from frontdesk.engine import problems
from frontdesk.store import media
from frontdesk.store.conversations import Conversation
from frontdesk.store.transaction import Transaction

if TYPE_CHECKING:
    from frontdesk.engine.desk import Desk

log = structlog.get_logger()

_MB, _GB = 2**20, 2**30
_ADDRESS_SHARE = 0.5
_ANONYMOUS_SHARE = 0.8


def reserve(tx: Transaction, desk: "Desk", conversation: Conversation, sizes: Mapping[str, int]) -> bool:
    """Count files, by their ids, before they are written. False if they do not fit. Lock the conversation first."""
    known = media.get_all(tx, sizes)
    new = {id: size for id, size in sizes.items() if id not in known or not known[id].size}
    if new and (limit := _limit_passed(tx, desk, conversation, sum(new.values()))):
        log.warning("file_refused", conversation=conversation.id, limit=limit)
        if desk.metrics:
            desk.metrics.limited(limit)
        return False
    for id, size in new.items():
        if id not in known:
            media.add(tx, media.Media(id, conversation.id, "pending", None))
        media.set_size(tx, id, size)
    return True


def _limit_passed(tx: Transaction, desk: "Desk", conversation: Conversation, size: int) -> str | None:
    limits, network, since = desk.config.limits, conversation.network, tx.now - DAY
    used = media.total_size(tx)
    if used + size > _quota(desk, used) * _ANONYMOUS_SHARE:  # Some may have been deleted since.
        used = media.recount(tx)
    quota = _quota(desk, used)
    if limits.enabled:
        theirs = media.size_since(tx, since, person_id=conversation.person_id)
        if theirs + size > limits.files_mb_per_day * _MB:
            return "files_mb_per_day"
        if network and media.size_since(tx, since, network=network) + size > quota * _ADDRESS_SHARE:
            return "address_storage"
    deployment, for_visitors = (
        desk.deployments[conversation.assistant],
        limits.enabled and network is not None,
    )
    if used + size > quota * (_ANONYMOUS_SHARE if for_visitors else 1):
        whose = "Anonymous visitors'" if for_visitors else "Customers'"
        alert = Alert(
            "Storage is nearly full" if for_visitors else "Storage is full",
            f"{whose} files are refused: {used / _GB:.1f} GB of {max(quota, 0) / _GB:.1f} GB is in use. "
            "Raise storage_gb under [limits], free some of the disk, or set messages_days under [retention].",
        )
        problems.report(tx, deployment, "storage", "visitors" if for_visitors else "", alert)
        return "storage_gb"
    problems.worked(deployment, "storage", "", tx.now)
    if used + size <= quota * _ANONYMOUS_SHARE:
        problems.worked(deployment, "storage", "visitors", tx.now)
    return None


def _quota(desk: "Desk", used: int) -> float:
    """The setting, or less on a small disk. If files filled the disk, the database could store no message."""
    disk = shutil.disk_usage(desk.store.data_dir)
    return min(desk.config.limits.storage_gb * _GB, used + disk.free - min(_GB, disk.total / 10))
