"""What a turn reads before it starts, and whether it is time to."""

from typing import NamedTuple

from frontdesk.core.draft import Timer
from frontdesk.core.messages import Message, Person
from frontdesk.engine import staff
from frontdesk.engine.hazards import safety_question
from frontdesk.engine.services import Services, budget
from frontdesk.engine.setup import overrides
from frontdesk.engine.setup.deployment import Deployment, Line
from frontdesk.engine.turn import history
from frontdesk.store import conversations, knowledge, media, messages, outbox, people, timers
from frontdesk.store.conversations import Conversation
from frontdesk.store.knowledge import Namespace
from frontdesk.store.media import Media
from frontdesk.store.messages import History
from frontdesk.store.transaction import Transaction

MOST_RESTARTS = 2
MEDIA_WAIT_SECONDS = 10
_SEND_WAIT_SECONDS = 2
_LONGEST_BURST = 8
"""In quiet periods. Someone who never pauses still gets a reply."""


class Snapshot(NamedTuple):
    line: Line
    conversation: Conversation
    person: Person
    inputs: list[Message]
    files: dict[str, Media]
    timer: Timer | None
    history: History
    summary_due: int | None
    may_use_model: bool
    has_knowledge: bool

    @property
    def is_last_restart(self) -> bool:
        """After enough restarts, a turn commits even though the customer has written again."""
        return self.conversation.restarts >= MOST_RESTARTS

    @property
    def typed(self) -> list[str]:
        return [message.text for message in self.inputs if message.text and not message.picked]

    @property
    def last_said(self) -> Message | None:
        """The last thing that the customer was sent, safety texts apart."""
        sent = (each for each in reversed(self.history) if each.role != "customer" and not each.hazards)
        return next(sent, None)

    @property
    def only_voice(self) -> bool:
        """Whether there is nothing to go on but voice notes that nobody has transcribed."""
        kinds = {each.kind for message in self.inputs for each in message.attachments}
        return kinds == {"audio"} and not any(message.text for message in self.inputs)


def load(tx: Transaction, services: Services, conversation_id: str) -> Snapshot | None:
    """None if there is nothing to answer yet. The lane is then woken for when there will be."""
    conversation = conversations.get(tx, conversation_id)
    line = services.routes.get(conversation.route) if conversation else None
    if not (conversation and line) or line.channel.name in services.catching_up:
        return None
    inputs = messages.waiting(tx, conversation_id)
    needed = [each for message in inputs for each in message.attachments if not each.transcribed]
    files = media.get_all(tx, [each.media_id for each in needed if each.media_id])
    timer = None if inputs else timers.first(tx, conversation_id)
    if not (inputs or timer):
        return None
    due_at = timer.due_at if timer else safety_question.held_until(inputs) or _ready_at(line, inputs, files)
    if due_at > tx.now:
        tx.wake("turn", conversation_id, due_at)
        return None
    if inputs and _awaits_question(tx, conversation, inputs):
        tx.wake("turn", conversation_id, tx.now + _SEND_WAIT_SECONDS / 10)
        return None
    if staff.have_left(conversation, tx.now):
        conversation = staff.leave_to_assistant(tx, conversation_id)
    deployment = line.deployment
    overrides.refresh(tx, deployment)
    earlier, summary_due = history.load(tx, deployment, conversation)
    may_use_model = bool(inputs and deployment.model_names) and budget.allows_a_model(tx, line, conversation)
    person = people.get(tx, conversation.person_id)
    known = _has_knowledge(tx, deployment)
    return Snapshot(
        line, conversation, person, inputs, files, timer, earlier, summary_due, may_use_model, known
    )


def _awaits_question(tx: Transaction, conversation: Conversation, inputs: list[Message]) -> bool:
    """A quick answer can come before the provider has told us that it took the question."""
    if not conversation.state.has_question or tx.now > inputs[-1].created_at + _SEND_WAIT_SECONDS:
        return False
    return any(each.message.status == "sending" for each in outbox.unsent(tx, conversation.id))


def _has_knowledge(tx: Transaction, deployment: Deployment) -> bool:
    if (own := deployment.knowledge) is None:
        return False
    return bool(own.guide or deployment.websites) or knowledge.has_sources(
        tx, Namespace(deployment.config.workspace, own.namespace)
    )


def _ready_at(line: Line, inputs: list[Message], files: dict[str, Media]) -> float:
    first, last = min(each.created_at for each in inputs), max(each.created_at for each in inputs)
    if any(file.status == "pending" for file in files.values()) or any(each.placeholder for each in inputs):
        return first + MEDIA_WAIT_SECONDS
    return min(last + line.quiet_seconds, first + _LONGEST_BURST * line.quiet_seconds)
