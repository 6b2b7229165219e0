"""What becomes of a send that did not plainly succeed: it is tried again, or staff are told."""

from frontdesk.channels import SendError
from frontdesk.channels.markup import render_markdown
from frontdesk.core.clock import MINUTE
from frontdesk.core.draft import Alert
from frontdesk.core.errors import FrontdeskError
from frontdesk.core.events import Receipt
from frontdesk.core.texts import escape
from frontdesk.engine.outbox import receipts
from frontdesk.engine.services import problems
from frontdesk.engine.services.failures import GIVE_UP_AFTER, backoff
from frontdesk.engine.setup.deployment import Line
from frontdesk.store import conversations, messages, outbox, traces
from frontdesk.store.conversations import Conversation
from frontdesk.store.outbox import Delivery
from frontdesk.store.transaction import Transaction

WINDOW_CLOSED = "The 24-hour window has closed"
MOST_TRIES = 3
"""The most tries of a send in doubt. Each may have arrived, so this is also the most copies that a customer can get."""
HOLD_SECONDS = 10
"""How long a send in doubt first waits for a receipt to settle it."""
HOLD_AFTER_START_SECONDS = 30
PAUSE_SECONDS = 1
"""How long it first waits if no receipt is awaited."""
_LONGEST_WAIT, _LONGEST_WAIT_OF_ADVICE = 2 * MINUTE, 15


def awaits_receipt(line: Line, delivery: Delivery) -> bool:
    """Safety advice that comes twice is better than advice that comes late."""
    return line.channel.correlates and not delivery.is_safety_text


def doubt(tx: Transaction, line: Line, delivery: Delivery, reason: str) -> None:
    wait = HOLD_SECONDS if awaits_receipt(line, delivery) else PAUSE_SECONDS
    due_at = tx.now + wait * (3 if delivery.doubts == 1 else 1)  # The last try is given a better chance.
    outbox.doubt(tx, delivery, due_at, reason)


def after_failure(
    tx: Transaction, line: Line, conversation: Conversation, delivery: Delivery, error: SendError
) -> None:
    too_old = delivery.attempts and tx.now - delivery.message.created_at > GIVE_UP_AFTER
    if error.kind == "unknown":
        doubt(tx, line, delivery, str(error))
    elif error.kind == "closed":
        after_window(tx, line, conversation, delivery)
    elif error.kind == "permanent" or too_old:
        give_up(tx, line, conversation, delivery, str(error))
    else:
        asked = error.wait * error.growth ** min(delivery.attempts, 4)
        longest = _LONGEST_WAIT_OF_ADVICE if delivery.is_safety_text else _LONGEST_WAIT
        due_at = tx.now + (
            MINUTE if error.kind == "fault" else max(asked, backoff(delivery.attempts, longest=longest))
        )
        outbox.retry(tx, delivery, due_at, str(error))
    if error.kind not in ("closed", "permanent"):
        _report_channel(tx, line, error)


def after_bounce(tx: Transaction, line: Line, conversation: Conversation, receipt: Receipt) -> None:
    """The provider accepted a message, and now says that it failed."""
    delivery, part = receipts.named(tx, conversation, receipt)
    if delivery is None or delivery.message.status in ("delivered", "read"):
        return
    # Our key is the same on a second try, so the first one's failure must count only once.
    if receipt.message_id and not traces.first_sight(tx, line.channel.name, f"{receipt.message_id}:failed"):
        return
    error = SendError(receipt.refusal, receipt.error or "Not delivered", wait=1, growth=4)
    delivery = outbox.bounce(tx, delivery, part)
    if outbox.overtaken(tx, conversation.id, delivery.message.id):
        give_up(tx, line, conversation, delivery, str(error))
        if error.kind == "fault":
            _report_channel(tx, line, error)
    else:
        after_failure(tx, line, conversation, delivery, error)
    tx.changed.add(conversation.id)
    tx.wake(delivery.lane, conversation.id)


def after_window(tx: Transaction, line: Line, conversation: Conversation, delivery: Delivery) -> None:
    """A timer's message becomes the channel's template for follow-ups. Anything else is left to staff."""
    message, offered = delivery.message, [each for each in line.channel.templates if each.follow_up]
    try:
        if not (offered and message.proactive) or message.template:
            raise FrontdeskError(WINDOW_CLOSED)
        template = max(offered, key=lambda each: each.language.partition("_")[0] == message.language)
        text, filled = template.fill({"message": render_markdown(message.text)})
    except FrontdeskError as error:
        give_up(tx, line, conversation, delivery, str(error))
        return
    # History holds what the customer read, and their next words answer that, not the question it replaced.
    messages.rewrite(tx, message, text=escape(text), template=filled, choices=(), links=())
    outbox.requeue(tx, delivery, from_the_start=True)
    conversations.forget_question(tx, conversation)


def give_up(tx: Transaction, line: Line, conversation: Conversation, delivery: Delivery, reason: str) -> None:
    message = delivery.message
    outbox.end(tx, delivery, reason)
    if not (message.schedule and message.schedule.follow_up):  # Nobody is waiting for a nudge.
        outcome = "may not have arrived" if delivery.doubts else "was not delivered"
        alert = Alert(f"A reply {outcome}", f"{reason.rstrip('.')}. Open the conversation to send it again.")
        problems.report(tx, line.deployment, "undelivered", conversation.id, alert)


def _report_channel(tx: Transaction, line: Line, error: SendError) -> None:
    name = line.channel.name
    alert = Alert(f"{name} cannot send", f"{str(error).rstrip('.')}. Replies are being held.")
    patience = 0 if error.kind == "fault" else problems.PATIENCE
    problems.report(tx, line.deployment, "sending", name, alert, patience=patience)
