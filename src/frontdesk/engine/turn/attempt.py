"""One attempt at a turn: the part that assistants see, and the part that only the engine does."""

from typing import TYPE_CHECKING, Any

from pydantic_core import from_json, to_json

from frontdesk.core.messages import Message, Person
from frontdesk.core.staging import Records
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.sources.evidence import Evidence
from frontdesk.engine.turn.sources.finder import TurnFinder
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.engine.turn.snapshot import Snapshot
from frontdesk.store import conversations
from frontdesk.store.records import Reader
from frontdesk.store.traces import Trace

if TYPE_CHECKING:
    from frontdesk.engine.desk import Desk

MOST_RESTARTS = 2


class Superseded(Exception):
    """The turn could not commit, so there is no point in going on with it."""


def new_turn(
    desk: "Desk", deployment: Deployment, person: Person, channel: str, language: str | None, **rest: Any
) -> Turn:
    now = deployment.local_time(desk.clock.now())
    return Turn(
        assistant=deployment.assistant,
        title=deployment.title,
        settings=deployment.settings,
        texts=deployment.texts,
        person=person,
        channel=channel,
        now=now,
        language=language or deployment.texts.languages[0],
        records=Records(Reader(desk.store, deployment.scope(person.id)), person.id, now),
        **rest,
    )


class Run:
    def __init__(self, desk: "Desk", snapshot: Snapshot, trace: Trace) -> None:
        self.desk = desk
        self.snapshot = snapshot
        self.trace = trace
        self.line = snapshot.line
        self.deployment = deployment = snapshot.line.deployment
        self.conversation = conversation = snapshot.conversation
        self.status = conversation.status
        self.state: dict[str, Any] = from_json(to_json(conversation.state))
        """The engine's own memory: the guided step, a pending consent, whether a handoff was acknowledged."""
        self.model_reply = ""
        self.evidence = Evidence()
        self.finder = TurnFinder(self, deployment.knowledge) if deployment.knowledge else None
        self.unanswered = False
        """Whether the person asked something that the sources do not answer."""

        language = conversation.language
        for message in snapshot.inputs:
            if message.text and not message.picked:
                language = deployment.languages.choose(message.text, language)
        self.language_known = language is not None
        closes = self.line.window_closes(conversation)
        self.turn = new_turn(
            desk,
            deployment,
            snapshot.person,
            conversation.channel,
            language,
            inputs=snapshot.inputs,
            _history=snapshot.history,
            memory=self.state.pop("memory", {}),
            finder=self.finder,
            window_closes=deployment.local_time(closes) if closes else None,
            with_staff=self.status != "bot" if snapshot.timer else self.status in ("handoff", "takeover"),
            hazards=[name for message in snapshot.inputs for name in message.hazards],
        )

    @property
    def insistent(self) -> bool:
        """After enough restarts, a turn commits even though the customer has written again."""
        return self.conversation.restarts >= MOST_RESTARTS

    @property
    def last_said(self) -> Message | None:
        """The last thing that the customer was sent, safety texts apart."""
        return next(
            (
                each
                for each in reversed(self.snapshot.history)
                if each.role != "customer" and not each.hazards
            ),
            None,
        )

    @property
    def only_voice(self) -> bool:
        """Whether there is nothing to go on but voice notes that nobody has transcribed."""
        kinds = {each.kind for message in self.snapshot.inputs for each in message.attachments}
        return kinds == {"audio"} and not self.turn.text

    def only_input(self) -> Message | None:
        """The turn's one message. Tapping a button twice is one."""
        first, *rest = self.snapshot.inputs
        return first if all(first.picked and each.picked == first.picked for each in rest) else None

    async def check_not_superseded(self) -> None:
        current = await self.desk.store.quick_read(conversations.progress, self.conversation.id)
        if current is None or current.version != self.conversation.version:
            raise Superseded
        if current.arrivals != self.conversation.arrivals and not self.insistent:
            raise Superseded
