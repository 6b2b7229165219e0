"""Changes to a server, made in its own process before it starts.

The long run makes only the first. This is the one module of the run that imports the engine's own.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from aiohttp import ClientTimeout

from frontdesk.channels import http
from frontdesk.channels.telegram import Telegram
from frontdesk.channels.whatsapp.number import Number
from frontdesk.engine import desk, hazards, staff
from frontdesk.engine.dispatch import cluster
from frontdesk.engine.inbound import arrivals
from frontdesk.engine.outbox import lane, retries
from frontdesk.engine.turn import consent, snapshot
from frontdesk.engine.turn.attempt import Response
from frontdesk.engine.turn.guided import flow
from frontdesk.store import connections, conversations, records, traces
from frontdesk.store import outbox as stored_outbox
from frontdesk.store.database import StoreError


def name_telegram_sends():
    """Put the correlation key in the request, as Meta's channels do, so that the run can tell a repeat from a
    second message with the same words. The provider never gives it back, so the server gains nothing by it.
    """
    send = Telegram.send
    Telegram.send = lambda self, address, part, key: send(self, address, {**part, "key": key}, key)


def shorten_waits(scale):
    """Everything goes through the same states, and waits less in them."""
    if scale != 1:
        retries.HOLD_SECONDS *= scale
        retries.HOLD_AFTER_START_SECONDS *= scale
        retries.PAUSE_SECONDS *= scale
        arrivals.AUTOMATION_SECONDS *= scale
        lane._STALE_CLAIM_SECONDS *= scale
        cluster.HEARTBEAT_SECONDS *= scale
        cluster.DEAD_AFTER_SECONDS *= scale
        connections._FROZEN_SECONDS *= scale
        desk._SWEEP_SECONDS *= scale
        Number.overtaking_seconds *= scale
        http._SEND_TIMEOUT = ClientTimeout(total=http._SEND_TIMEOUT.total * scale)


class Break(NamedTuple):
    guarantee: int
    database: str
    apply: Callable[[], None]


BREAKS = {}
"""Ways to break a mechanism, each of which the checker has to notice."""


def breaks(guarantee, database="sqlite"):
    return lambda apply: BREAKS.setdefault(apply.__name__, Break(guarantee, database, apply))


@breaks(1)
def acknowledge_a_failed_write():
    receive = arrivals.receive

    async def regardless(*arguments):
        with suppress(StoreError):
            await receive(*arguments)

    arrivals.receive = regardless


@breaks(2)
def take_redeliveries():
    traces.first_sight = lambda *_: True


@breaks(2, "postgresql")
def commit_without_version_checks():
    advance = conversations.advance

    def regardless(tx, read, **changes):
        return advance(tx, conversations.get(tx, read.id, lock=True), **changes)

    conversations.advance = regardless
    records.check_unchanged = lambda *_: None


@breaks(3)
def send_the_newest_first():
    unsent = stored_outbox.unsent
    stored_outbox.unsent = lambda *arguments: unsent(*arguments)[::-1]


@breaks(4)
def never_restart_a_turn():
    snapshot.MOST_RESTARTS = 0


@breaks(5)
def resend_without_a_hold():
    retries.awaits_receipt = lambda *_: False


@breaks(5)
def never_send_again():
    retries.MOST_TRIES = 1


@breaks(6)
def ignore_a_takeover():
    staff.take_over = lambda tx, conversation_id, by=None: staff.locked(tx, conversation_id)


@breaks(7)
def take_anything_for_a_yes():
    consent._says_yes = consent._written_after = lambda *_: True


@breaks(8)
def leave_out_guided_mode():
    async def say_nothing(*_, **__):
        return Response()

    flow.answer = say_nothing


@breaks(8)
def leave_out_the_urgent_check():
    hazards.find = lambda *_: {}
