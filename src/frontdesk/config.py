"""Reading `frontdesk.toml`."""

import os
import re
import textwrap
import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from dotenv import load_dotenv
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    SecretStr,
    ValidationError,
    model_validator,
)

from frontdesk.core.assistant import Assistant
from frontdesk.core.declared import FormConfig
from frontdesk.core.errors import ConfigError
from frontdesk.core.mistakes import like, mistakes

DEFAULT_FILE = Path("frontdesk.toml")

_TOP_ONLY = ("site_url", "alerts", "data_dir", "database_url", "metrics_token")

M = TypeVar("M", bound=BaseModel)
_one_or_more = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_DatabaseUrl = Annotated[
    str,
    like(
        # After a bare @, the rest of a password would be taken for the host, and shown in errors.
        r"sqlite(\+\w+)?://.*|postgres(ql)?(\+\w+)?://[^@]*(@[^@]*)?",
        "like postgresql://user:password@host/name, here or in FRONTDESK_DATABASE_URL, with %40 for any other @",
    ),
]
_Domain = Annotated[str, like(r"[a-z0-9-]+(\.[a-z0-9-]+)*", 'a bare domain, such as "dol.gov"')]
_Language = Annotated[str, like(r"[a-z]{2}", 'a two-letter code, such as "en"')]
_Embedder = Annotated[
    str,
    like(r"(openai|google|cohere):.+|[^:]*", "openai:MODEL, google:MODEL, cohere:MODEL or a fastembed model"),
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Budget(Section):
    """What one assistant may spend on models in a day (UTC). Past either limit it carries on in guided mode."""

    dollars: float = Field(10, ge=0)
    tokens: float = Field(20_000_000, ge=0)
    """Also holds for models whose price is not known."""
    person_share: float = Field(0.1, gt=0, le=1)
    """The part that one person may spend. Past a share, only those it covers go to guided mode."""
    address_share: float = Field(0.7, gt=0, le=1)
    """For the anonymous visitors behind one network address, who may be a whole shelter."""
    anonymous_share: float = Field(0.8, gt=0, le=1)
    """For all anonymous visitors. The rest is kept for messaging apps and for those who sign in."""


class AssistantConfig(Section):
    use: str | InstanceOf[Assistant] | None = None
    """Omitted: the assistant is made of the next four keys."""
    instructions: Annotated[str, like(r"(?s).*\S.*", "some text")] | None = None
    languages: Annotated[list[_Language], Field(min_length=1)] = ["en"]
    form: FormConfig | None = None
    hazards: list[Annotated[str, like(r"[a-z][a-z0-9_]*", "a name in small letters, such as gas_leak")]] = []
    model: Annotated[list[str] | None, _one_or_more] = None
    """A fallback chain. `"guided"` is no model."""
    model_settings: dict[str, Any] = {}
    """Passed to pydantic-ai, such as `thinking = "low"`."""
    model_timeout_seconds: float = Field(30, gt=0)
    model_concurrency: int = Field(400, gt=0)
    """Requests that one process has open at once. The rest wait their turn."""
    history_tokens: int = Field(8000, gt=0)
    daily_budget: Budget = Budget()
    knowledge: str | None = None
    """The namespace to answer from, in place of the assistant's own and its guide. "" is none."""
    knowledge_folder: Path | None = None
    """Documents to answer from, which are read again whenever they change."""
    knowledge_urls: Annotated[list[str], _one_or_more] = []
    """Websites or sitemaps to answer from, which are read again every day."""
    web_domains: list[_Domain] | Literal[False] | None = None
    """Where it may search the web. [] is anywhere, and false is nowhere."""
    title: str | None = None
    workspace: str = "default"
    timezone: ZoneInfo | None = None
    quiet_hours: tuple[time, time] | tuple[()] = (time(21), time(8))
    """When no follow-up is sent."""
    alerts: Annotated[list[SecretStr] | None, _one_or_more] = None
    settings: dict[str, Any] = {}
    texts: dict[str, dict[str, Any]] = {}

    @model_validator(mode="after")
    def _is_used_or_declared(self) -> Self:
        if self.use is None and self.instructions is None:
            raise ValueError(
                "give it `instructions`, or `use` to name an assistant that is written in Python"
            )
        for key in ("instructions", "languages", "form", "hazards") if self.use else ():
            if getattr(self, key) != AssistantConfig.model_fields[key].default:
                raise ValueError(f"`{key}` is for an assistant with no `use`: remove one of the two")
        for key, wording in self.form.wordings() if self.form else ():
            if isinstance(wording, dict) and (unlisted := wording.keys() - set(self.languages)):
                place = key.replace("form.", "form.questions.", 1).replace("guided.", "form.", 1)
                raise ValueError(f'{place} has a text in "{min(unlisted)}": add that to `languages`')
        return self


class ChannelConfig(Section):
    """What every channel has. Its other keys are checked by its type."""

    model_config = ConfigDict(extra="allow")

    type: str
    assistant: str
    quiet_seconds: float | None = Field(None, ge=0, le=30)


class KnowledgeConfig(Section):
    embedder: _Embedder | list[_Embedder] | None = None
    """`openai:MODEL`, `google:MODEL`, `cohere:MODEL` or a local model. A list is a fallback chain. Omitted: a
    small local one, which is multilingual for a new namespace whose assistant speaks more than English."""

    @property
    def embedders(self) -> list[str]:
        names = self.embedder if isinstance(self.embedder, list) else [self.embedder]
        return [name for name in dict.fromkeys(names) if name]


class SearchProviderConfig(Section):
    api_key: SecretStr | None = None
    """Omitted: the provider's usual variable. A provider without a key is not asked."""
    base_url: str | None = None
    daily: int = Field(100, ge=0)
    monthly: int = Field(900, ge=0)
    """Requests in a day and in a calendar month (UTC). The defaults stay under Tavily's free 1,000."""
    timeout_seconds: float = Field(5, gt=0)


class WebSearchConfig(Section):
    tavily: SearchProviderConfig = SearchProviderConfig()
    brave: SearchProviderConfig = SearchProviderConfig()
    jina: SearchProviderConfig = SearchProviderConfig()
    jina_reader: SearchProviderConfig = SearchProviderConfig()
    cache_minutes: float = Field(60, ge=0)


class Retention(Section):
    """In days. None is for ever."""

    webhooks_days: float = Field(30, ge=0)
    traces_days: float = Field(90, ge=0)
    messages_days: float | None = Field(None, ge=1)
    people_days: float | None = Field(None, ge=1)
    """Someone whose conversations and records have not changed for this long is forgotten."""
    audit_days: float | None = Field(None, ge=1)


class Limits(Section):
    enabled: bool = True
    """False lifts the limits on each person and address, for a benchmark."""
    messages_per_minute: int = Field(500, gt=0)
    replies_per_hour: int = Field(500, gt=0)
    replies_per_day: int = Field(1500, gt=0)
    repeats: int = Field(60, gt=0)
    """Turns in a row in which a person says only what they have just said."""
    requests_per_minute: int = Field(6000, gt=0)
    """From one address, which a whole shelter may share."""
    alerts_per_minute: int = Field(20, gt=0)
    """From one source. The rest are folded into digests."""
    files_mb_per_day: float = Field(300, ge=0)
    """From one person, in 24 hours."""
    storage_gb: float = Field(100, ge=0)
    """All customers' files together."""


class GeocoderConfig(Section):
    service: str
    """As geopy names it, such as `nominatim`."""
    options: dict[str, Any] = Field({}, repr=False)
    """For its constructor, such as `api_key` or `domain`."""
    query: dict[str, Any] = {}
    """For each look-up, such as `country_codes = "us"`."""
    seconds_between: float = Field(1, ge=0)


class MapsConfig(Section):
    """Both tell a third party something, so neither is on by default."""

    tiles: (
        Annotated[str, like(r"https?://[\w.-]+(:\d+)?/\S*\{z\}\S*", "a URL with {z}/{x}/{y} in it")] | None
    ) = None
    """Such as `https://tiles.example.org/{z}/{x}/{y}.png`."""
    attribution: str = ""
    geocoder: GeocoderConfig | None = None


class Config(Section):
    site_url: (
        Annotated[str, like(r"https?://[^\s/]+\S*", 'a URL, such as "https://desk.example.org"')] | None
    ) = None
    alerts: Annotated[list[SecretStr], _one_or_more] = []
    """Apprise URLs."""
    data_dir: Path = Field(default_factory=lambda: Path(os.environ.get("FRONTDESK_DATA_DIR") or "data"))
    database_url: _DatabaseUrl | None = Field(
        default_factory=lambda: os.environ.get("FRONTDESK_DATABASE_URL") or None,
        repr=False,
        validate_default=True,
    )
    knowledge: KnowledgeConfig = KnowledgeConfig()
    assistants: dict[str, AssistantConfig] = {}
    channels: dict[
        Annotated[str, like(r"[A-Za-z0-9_-]+", "named with letters, digits, - and _")], ChannelConfig
    ] = {}
    web_search: WebSearchConfig = WebSearchConfig()
    retention: Retention = Retention()
    limits: Limits = Limits()
    metrics_token: Annotated[SecretStr, Field(min_length=16)] | None = None
    maps: MapsConfig = MapsConfig()
    file: Path | None = Field(None, exclude=True)
    folder: Path = Field(Path(), exclude=True)
    """Where the file is: paths and modules that it names are found from there."""

    @model_validator(mode="after")
    def _channels_have_assistants(self) -> Self:
        for name, channel in self.channels.items():
            if channel.assistant not in self.assistants:
                others = f", or choose from: {', '.join(self.assistants)}" if self.assistants else ""
                raise ValueError(
                    f"channels.{name}.assistant: there is no [assistants.{channel.assistant}]. Add it{others}."
                )
        return self

    @property
    def base_url(self) -> str:
        """What links and webhook URLs begin with."""
        return (self.site_url or "http://127.0.0.1:8000").rstrip("/")

    def named_in_errors(self, key: str = "") -> AbstractContextManager[None]:
        """Put the file, and `key`, before a `ConfigError` about something that it sets up."""
        return _prefixed("".join(f"{part}: " for part in (self.file, key) if part))


def load_config(path: Path | None = None, *, without: Collection[str] = ()) -> Config:
    """Read `path`, or else `frontdesk.toml` if there is one, and the `.env` beside it.

    Keys in `without` are passed over, at the top and in each assistant, so their variables need not be set.
    """
    file = path or DEFAULT_FILE
    with _reading(file.parent / ".env") as dotenv:
        load_dotenv(dotenv, encoding="utf-8-sig")
    if path is None and not file.exists():
        return validate(Config, {})
    with _reading(file):
        table = tomllib.loads(file.read_text("utf-8-sig"))
    with _prefixed(f"{file}: "):
        if reserved := table.keys() & {"file", "folder"}:
            raise ConfigError(f"{min(reserved)}: unknown key. Remove it.")
        assistants = table.get("assistants")
        for each in (table, *(assistants.values() if isinstance(assistants, dict) else ())):
            for key in without if isinstance(each, dict) else ():
                each.pop(key, None)
        unset: list[str] = []
        table = _expand(table, "", unset)
        if unset:
            raise ConfigError("\n".join(unset))
        return validate(Config, {**table, "file": file, "folder": file.resolve().parent})


def validate(model: type[M], table: Mapping[str, Any], *within: str, also: Sequence[str] = ()) -> M:
    """Check a table of the configuration. Errors name keys by their full path.

    `also` are the keys that the table has besides the model's own.
    """
    try:
        return model.model_validate(table)
    except ValidationError as error:
        lines = []
        for key, reason in mistakes(error, model, table, also).items():
            path = [*within, *map(str, key)]
            lines.append(f"{'.'.join(path)}: {_misplaced(path, reason) or reason}" if path else reason)
        raise ConfigError("\n".join(lines)) from None


def _misplaced(path: Sequence[str], reason: str) -> str | None:
    """Where it belongs, for what is written well but in the wrong place."""
    unknown = reason.startswith("unknown key")
    match path:
        case [_, *_, key] if unknown and key in _TOP_ONLY:
            return "unknown key here. Move it to the top of the file, above the first [table]."
        case [key] | ["assistants", _, key] if unknown and key.lower().endswith("api_key"):
            return "unknown key. A model's key goes in .env, as OPENAI_API_KEY or GEMINI_API_KEY."
        case ["assistants" | "channels" as kind, _] if reason.startswith("should be a table"):
            return f"should be under a heading with a name of your choice, written [{kind}.NAME]"
    return None


@contextmanager
def _prefixed(prefix: str) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise ConfigError(textwrap.indent(str(error), prefix)) from error.__cause__


@contextmanager
def _reading(file: Path) -> Iterator[Path]:
    try:
        yield file
    except FileNotFoundError:
        raise ConfigError(
            f"There is no {file}. Correct the path, or make one with `frontdesk init`."
        ) from None
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}") from None
    except UnicodeError:
        raise ConfigError(f"{file}: this is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        if re.search(r"hex value|Unescaped '\\", str(error)):
            fix = "Put text with a backslash in 'single quotes'"
        else:
            fix = 'Write each [table] and key once, as key = "text in straight quotes"'
        raise ConfigError(f"{file}: {error}. {fix}.") from None


def _expand(value: Any, key: str, unset: list[str]) -> Any:
    def variable(match: re.Match[str]) -> str:
        if not (found := os.environ.get(match[1], "")):
            unset.append(f"{key} needs {match[1]}: set it in the environment or in .env")
        return found

    match value:
        case dict():
            return {name: _expand(item, f"{key}.{name}".lstrip("."), unset) for name, item in value.items()}
        case list():
            return [_expand(item, key, unset) for item in value]
        case str() if re.fullmatch(r"\$[A-Z]+(_[A-Z]+)+", value):
            raise ConfigError(f'{key}: write a variable with braces, as "${{NAME}}"')
        case str():
            return re.sub(r"\$\{(\w+)\}", variable, value)
        case _:
            return value
