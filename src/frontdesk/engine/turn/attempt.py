"""What a responder is given, and what it gives back."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

from frontdesk.core.messages import Person
from frontdesk.core.sources import Source
from frontdesk.core.state import State, Step
from frontdesk.core.turn import Turn
from frontdesk.engine import records
from frontdesk.engine.services import Services
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.engine.turn.snapshot import Snapshot
from frontdesk.engine.turn.sources.evidence import Evidence
from frontdesk.engine.turn.sources.finder import TurnFinder
from frontdesk.store import conversations
from frontdesk.store.conversations import Conversation, Status
from frontdesk.store.database import Store
from frontdesk.store.traces import Trace


@dataclass(frozen=True)
class Response:
    """What a responder has to add to what code has staged on the turn."""

    text: str = ""
    """The model's words. They are sent unless code has spoken."""
    sources: tuple[Source, ...] = ()
    """What the marks in `text` stand for."""
    step: Step | None = None
    """What guided mode has asked."""
    unanswered: bool = False
    """Whether the person asked something that the sources do not answer."""
    ahead: bool = False
    """Whether `text` is sent even so, ahead of what code has said."""


@dataclass(frozen=True)
class Decision:
    """A response, and where it leaves the conversation."""

    status: Status
    state: State
    response: Response = Response()


class Superseded(Exception):
    """The turn could not commit, so there is no point in going on with it."""


@dataclass(frozen=True)
class Attempt:
    """One try at a turn. The assistant's code stages its writes on `turn`, and `trace` logs what happens."""

    services: Services
    snapshot: Snapshot
    trace: Trace
    turn: Turn
    evidence: Evidence
    finder: TurnFinder | None

    @classmethod
    def begin(cls, services: Services, snapshot: Snapshot, trace: Trace) -> Self:
        conversation, deployment = snapshot.conversation, snapshot.line.deployment
        closes = snapshot.line.window_closes(conversation)
        staffed = ("handoff", "takeover", "closed") if snapshot.timer else ("handoff", "takeover")
        turn = new_turn(
            services.store,
            deployment,
            snapshot.person,
            conversation.channel,
            _language(snapshot),
            inputs=snapshot.inputs,
            _history=snapshot.history,
            memory=deepcopy(dict(conversation.state.memory)) if conversation.state.memory else {},
            window_closes=deployment.local_time(closes) if closes else None,
            with_staff=conversation.status in staffed,
            hazards=[name for message in snapshot.inputs for name in message.hazards],
        )
        evidence, knowledge = Evidence(), deployment.knowledge
        finder = (
            TurnFinder(services.libraries, knowledge, snapshot, turn, evidence, trace) if knowledge else None
        )
        turn.finder = finder
        return cls(services, snapshot, trace, turn, evidence, finder)

    @property
    def conversation(self) -> Conversation:
        return self.snapshot.conversation

    @property
    def deployment(self) -> Deployment:
        return self.snapshot.line.deployment

    @property
    def rejects_the_answer(self) -> bool:
        """Whether the person says that the last reply, which cited a source, did not help."""
        last = self.snapshot.last_said
        return bool(last and last.sources and self.turn.texts.contains(self.turn.text, "cited.unhelpful"))

    async def check_not_superseded(self) -> None:
        current = await self.services.store.read(conversations.progress, self.conversation.id)
        if current is None or current.version != self.conversation.version:
            raise Superseded
        if current.arrivals != self.conversation.arrivals and not self.snapshot.is_last_restart:
            raise Superseded


def new_turn(
    store: Store, deployment: Deployment, person: Person, channel: str, language: str | None, **rest: Any
) -> Turn:
    return Turn(
        assistant=deployment.assistant,
        title=deployment.title,
        settings=deployment.settings,
        texts=deployment.texts,
        person=person,
        channel=channel,
        now=deployment.local_time(store.clock.now()),
        language=language or deployment.texts.languages[0],
        records=records.staging(store, deployment, person.id),
        **rest,
    )


def _language(snapshot: Snapshot) -> str | None:
    language = snapshot.conversation.language
    for text in snapshot.typed:
        language = snapshot.line.deployment.languages.choose(text, language)
    return language
