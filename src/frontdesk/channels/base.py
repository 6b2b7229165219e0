"""The interface between the engine and a messaging provider."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, model_validator

from frontdesk.channels.pacing import Pacer
from frontdesk.core.clock import DAY, Clock
from frontdesk.core.errors import ConfigError, FrontdeskError
from frontdesk.core.events import Event, Refusal
from frontdesk.core.messages import Choice, FilledTemplate
from frontdesk.core.mistakes import like

if TYPE_CHECKING:
    from frontdesk.channels.http import Download, Http

LONGEST = 1024
_BLANK = re.compile(r"\{\{(\w+)\}\}")

Secret = Annotated[SecretStr, Field(min_length=1)]
BaseUrl = Annotated[str, like(r"https?://.*", "a URL that begins with https://")]
Part = dict[str, Any]
"""The body of one send, in the provider's shape."""


class Template(BaseModel):
    """A message that a provider has approved in advance, which may be sent when the window has closed."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Annotated[str, Field(pattern=r"^[a-z0-9_]{1,512}$")]
    language: Annotated[str, Field(pattern=r"^[a-z]{2,3}(_[A-Z]{2,3})?$")]
    """As it was approved: `id`, `en_US`."""
    text: Annotated[str, Field(min_length=1, max_length=LONGEST)]
    """The approved body, with its blanks: `{{1}}` or `{{day}}`."""
    follow_up: bool = False
    """Whether it stands in for a follow-up that is due outside the window."""

    @model_validator(mode="after")
    def _can_be_filled(self) -> Self:
        if self.follow_up and set(self.blanks) - {"message"}:
            raise ValueError("the only blank that a follow-up can fill is {{message}}")
        return self

    @property
    def blanks(self) -> list[str]:
        found = list(dict.fromkeys(_BLANK.findall(self.text)))
        return sorted(found, key=int) if all(map(str.isdecimal, found)) else found

    def fill(self, values: Mapping[str, str]) -> tuple[str, FilledTemplate]:
        """What the customer will read, and what the provider is sent."""
        # Line breaks, tabs and runs of spaces are refused in a blank.
        filled = {blank: " ".join(values.get(blank, "").split()) for blank in self.blanks}
        if empty := [blank for blank, value in filled.items() if not value]:
            raise FrontdeskError(f"The template {self.name} needs a value for {', '.join(empty)}.")
        text = _BLANK.sub(lambda match: filled[match[1]], self.text)
        if len(text) > LONGEST:
            raise FrontdeskError(f"Filled in, the template {self.name} is over {LONGEST} characters.")
        return text, FilledTemplate(self.name, self.language, filled)


class ChannelSettings(BaseModel):
    """The keys of a `[channels.NAME]` table that belong to its type."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


@dataclass(frozen=True, slots=True)
class Outgoing:
    markdown: str
    choices: Sequence[Choice] = ()
    proactive: bool = False
    template: FilledTemplate | None = None
    choose: str = "Choose"
    """The label of a button that opens the choices, in the customer's language."""


@dataclass(frozen=True, slots=True)
class Polled:
    events: Sequence[Event]
    cursor: Any
    """JSON that is stored with the events, and given to the next poll."""
    wait: float = 0
    """Seconds until the next poll."""


class SendError(Exception):
    """A send did not plainly succeed. Staff see the message, so keep secrets out of it.

    `unknown` means that it may have been accepted. A retry waits at least `wait` seconds, times `growth` for
    each try before.
    """

    def __init__(
        self, kind: Refusal | Literal["unknown"], message: str, wait: float = 0, growth: float = 1
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.wait = wait
        self.growth = growth

    @property
    def retryable(self) -> bool:
        """Whether the same call may work later."""
        return self.kind != "permanent"


class Unreachable(ConfigError):
    """A check got no answer from the provider."""


@contextmanager
def advising(fix: str) -> Iterator[None]:
    """For `Channel.check`: turn a `SendError` into a `ConfigError`, with `fix` if the provider refused."""
    try:
        yield
    except SendError as error:
        if error.kind in ("fault", "permanent"):
            raise ConfigError(f"{error}. {fix}") from None
        raise Unreachable(f"{error}. Check the network and base_url, and try again.") from None


class Channel:
    """Register a subclass under the entry point group `frontdesk.channels`; the entry's name is its `type`."""

    Settings: ClassVar[type[ChannelSettings]] = ChannelSettings
    quiet_seconds: ClassVar[float] = 0.5
    window_seconds: ClassVar[float | None] = None
    """How long after the customer's last message free text may be sent."""
    keeps_files_seconds: ClassVar[float] = DAY
    """How long after a message its file can still be fetched. A failed download is retried until then."""
    correlates: ClassVar[bool] = False
    """Whether the `key` of a send comes back in a `Receipt`."""
    local: ClassVar[bool] = False
    """A local channel has no provider: the customer reads replies from the store."""
    overtaking_seconds: ClassVar[float] = 0
    """If the provider can swap two sends, how long the second waits to hear that the first was delivered."""
    polls: bool = False
    """Whether to call `poll`."""
    polls_alone: ClassVar[bool] = False
    """Whether polling takes the webhook's place, so that only one process may poll at a time."""
    templates: Sequence[Template] = ()

    def __init__(self, name: str, settings: Any, http: "Http", clock: Clock) -> None:
        self.name = name
        self.settings = settings
        self.http = http
        self.clock = clock
        self.pacer = Pacer()

    @property
    def has_webhook(self) -> bool:
        return not (self.local or (self.polls and self.polls_alone))

    async def check(self) -> str:
        """Ask the provider whose credentials these are, changing nothing.

        Returns the account's name, or raises a `ConfigError` that says what to fix.
        """
        return "no credentials to check"

    async def register(self, url: str) -> None:
        """Tell the provider where the webhook is, or raise `SendError`. Called at each start."""

    def handshake(self, query: Mapping[str, str]) -> str | None:
        """The answer to the provider's GET on the webhook, or None to refuse it."""
        return None

    def verify(self, headers: Mapping[str, str], body: bytes) -> bool:
        """Whether the provider sent this body. Header names are in lower case."""
        return False

    def parse(self, headers: Mapping[str, str], payload: Any) -> Iterable[Event]:
        """The events in a verified body. Pass over an item that makes no sense, and keep the rest."""
        raise NotImplementedError

    async def poll(self, cursor: Any) -> Polled:
        """Ask for the events since `cursor`, which is None on a new installation, or raise `SendError`.

        Replies wait for the first poll after a start, so that one should not wait for news.
        """
        raise NotImplementedError

    async def acknowledge(self, events: Sequence[Event]) -> None:
        """These events are stored, perhaps not for the first time. It has 2 s, and errors are ignored."""

    def render(self, message: Outgoing) -> list[Part]:
        """The sends that carry a message, in order. The same message must give the same parts."""
        raise NotImplementedError

    async def send(self, address: str, part: Part, key: str) -> str:
        """Send once, with no retry. Returns the provider's id for it, or raises `SendError`."""
        raise NotImplementedError

    async def show_typing(self, address: str, message_id: str | None) -> None:
        """Show that a reply to the message with this provider id is coming. Errors are ignored."""

    async def download(self, source: str) -> "Download":
        """Fetch an attachment's `source`, or raise `DownloadError` or `SendError`."""
        raise NotImplementedError
