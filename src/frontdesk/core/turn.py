"""The turn: what an assistant's code reads, and the only way it writes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic

from pydantic_core import to_jsonable_python
from typing_extensions import TypeVar

from frontdesk.core.draft import Alert, Consent, Draft, Effect, Handoff, Timer
from frontdesk.core.errors import ToolError
from frontdesk.core.ids import new_id
from frontdesk.core.messages import Attachment, AttachmentKind, Choice, Link, Message, Person
from frontdesk.core.records import Record, records_in
from frontdesk.core.sources import Finder
from frontdesk.core.staging import Records
from frontdesk.core.texts import Markdown, Text, Texts

if TYPE_CHECKING:
    from frontdesk.core.assistant import Assistant

S = TypeVar("S", default=Any)
Handler = str | Callable[..., Any]
"""A registered function, or its name."""


@dataclass(kw_only=True)
class Turn(Generic[S]):
    """One answer to a person's waiting messages, or to a timer.

    Whatever is written here is staged, and happens together in the commit or not at all. A turn may be run
    again, so code that reaches outside the database belongs in an effect.
    """

    assistant: "Assistant"
    title: str
    """The assistant's name, as customers see it."""
    settings: S
    texts: Texts
    person: Person
    channel: str
    now: datetime
    """In the assistant's time zone."""
    language: str
    """The language of the reply. Code may set it to another of the assistant's."""
    records: Records
    inputs: Sequence[Message] = ()
    _history: Sequence[Message] = ()
    memory: dict[str, Any] = field(default_factory=dict)
    """JSON values kept with the conversation."""
    window_closes: datetime | None = None
    """When the channel stops taking free text, unless the person writes again."""
    with_staff: bool = False
    """Whether it began with staff asked for or in charge. For a timer, also if they have closed the conversation."""
    guided: bool = False
    """Whether guided mode is answering."""
    hazards: list[str] = field(default_factory=list)
    """The hazards found in this turn's messages. Their safety texts have gone out."""
    finder: Finder | None = None
    """Searches for sources, if the assistant has knowledge."""
    draft: Draft = field(default_factory=Draft)

    @cached_property
    def history(self) -> list[Message]:
        """The earlier messages, oldest first."""
        return list(self._history)

    @property
    def text(self) -> str:
        """What the person wrote, a line per message."""
        return "\n".join(message.text for message in self.inputs if message.text)

    @property
    def settled(self) -> bool:
        """Whether code has said something or chosen silence, so that the model's own words are not used."""
        return bool(self.draft.said) or self.draft.silent

    def attachments(self, kind: AttachmentKind) -> list[Attachment]:
        return [each for message in self.inputs for each in message.attachments if each.kind == kind]

    def files(self, kind: AttachmentKind) -> list[str]:
        """The media ids of the attachments that we have a copy of."""
        return [each.media_id for each in self.attachments(kind) if each.media_id]

    def translate(self, text: Text, /, **values: object) -> Markdown:
        """A fixed text in the reply's language, with `values` filled in."""
        return self.texts.render(text, self.language, **values)

    def say(self, text: Text, /, **values: object) -> None:
        """Add a paragraph of fixed text to the reply. The model's own words are then not used."""
        self.draft.said.append(self.translate(text, **values))

    def postscript(self, text: Text, /, **values: object) -> None:
        """Add a last paragraph to the reply, whoever wrote the rest."""
        self.draft.postscripts.append(self.translate(text, **values))

    def offer(self, choices: Iterable[Choice]) -> None:
        """Put buttons under the reply."""
        self.draft.choices.extend(choices)

    def link(self, record: Record, label: Text) -> None:
        """Put a private 24-hour link to the record's page under the reply."""
        link = Link(record.id, self.translate(label))
        if link not in self.draft.links:
            self.draft.links.append(link)

    def stay_silent(self) -> None:
        self.draft.silent = True

    def hand_off(self, reason: str, *, details: str = "", notice: Text | None = "handoff.notice") -> None:
        """Ask for a person: say `notice`, if any, alert staff with `details`, and stop answering."""
        if self.draft.handoff is None:
            self.draft.handoff = Handoff(reason, details)
            if notice:
                self.say(notice)
                self.draft.notices.append(self.draft.said[-1])

    def opt_out(self) -> None:
        """The person asked not to be contacted: do what STOP does."""
        self.draft.opted_out = True

    def alert(self, title: str, body: str = "") -> None:
        self.draft.alerts.append(Alert(title, body))

    def fill(self, form: Record) -> None:
        """In guided mode, turn to this form. In a timer, ask its next question."""
        self.draft.form_id = form.id

    def set_timer(
        self,
        handler: Handler,
        when: datetime | timedelta,
        /,
        *,
        key: str = "",
        follow_up: bool = False,
        skip_after: datetime | timedelta | None = None,
        **data: object,
    ) -> None:
        """Run a timer handler with `data` later. Replaces the timer with the same handler and `key`.

        Past `skip_after`, a time or a delay from `when`, it is not run and what it said is not sent.
        """
        name, due_at = self._timer_name(handler, key), self._timestamp(when, self.now.timestamp())
        expires_at = None if skip_after is None else self._timestamp(skip_after, due_at)
        self.draft.timers[name] = Timer(name, due_at, _as_json(data), follow_up, expires_at)

    def cancel_timer(self, handler: Handler, /, *, key: str = "") -> None:
        self.draft.timers[self._timer_name(handler, key)] = None

    def after_commit(self, effect: Handler, /, **data: object) -> None:
        """Run an effect with `data` once this turn is stored: at least once, with a stable key."""
        self.draft.effects.append(Effect(_registered(effect, self.assistant.effects), _as_json(data)))

    async def call(self, tool: Handler, /, **arguments: object) -> object:
        """Call a tool as the model would: one that needs consent asks for it."""
        return await self.assistant.tools[_registered(tool, self.assistant.tools)].call(self, arguments)

    def ask_consent(self, question: str, tool: str, arguments: Mapping[str, Any]) -> None:
        if self.draft.consent:
            raise ToolError("The person is already being asked to confirm something else.")
        records = tuple(record.id for record in records_in(arguments.values()))
        self.draft.consent = Consent(tool, _as_json(arguments), records, new_id())
        self.say(Markdown(question))
        self.draft.notices.append(self.draft.said[-1])

    @contextmanager
    def undone_on_error(self) -> Iterator[None]:
        memory = deepcopy(self.memory) if self.memory else {}
        saved = self.draft.copy(), dict(self.records.changes), memory, self.language
        try:
            yield
        except Exception:
            self.draft, self.records.changes, self.memory, self.language = saved
            raise

    def _timestamp(self, when: datetime | timedelta, start: float) -> float:
        if isinstance(when, timedelta):
            return start + when.total_seconds()
        return when.replace(tzinfo=when.tzinfo or self.now.tzinfo).timestamp()

    def _timer_name(self, handler: Handler, key: str) -> str:
        return f"{_registered(handler, self.assistant.timers)}:{key}"


def _registered(handler: Handler, registry: Mapping[str, object]) -> str:
    name = handler if isinstance(handler, str) else handler.__name__
    if name not in registry:
        raise LookupError(
            f"{name} is not registered with the assistant; it has {', '.join(registry) or 'none'}"
        )
    return name


def _as_json(values: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments as they are stored. A record is kept by its id."""
    return {name: to_jsonable_python(_with_ids(value)) for name, value in values.items()}


def _with_ids(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_with_ids(each) for each in value]
    return value.id if isinstance(value, Record) else value
