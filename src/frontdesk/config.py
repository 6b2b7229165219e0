"""Reading `frontdesk.toml`."""

import os
import re
import tomllib
from collections.abc import Mapping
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
from frontdesk.core.errors import ConfigError, explain

DEFAULT_FILE = Path("frontdesk.toml")

M = TypeVar("M", bound=BaseModel)
_one_or_more = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Budget(Section):
    """What one assistant may spend on models in a day (UTC). Past either limit it carries on in guided mode."""

    dollars: float = Field(10, ge=0)
    tokens: float = Field(20_000_000, ge=0)
    """Also holds for models whose price is not known."""


class AssistantConfig(Section):
    use: str | InstanceOf[Assistant] | None = None
    """Omitted: the assistant is made of the next three keys."""
    instructions: Annotated[str, Field(pattern=r"\S")] | None = None
    languages: Annotated[list[Annotated[str, Field(pattern=r"^[a-z]{2}$")]], Field(min_length=1)] = ["en"]
    form: FormConfig | None = None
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
    web_domains: (
        list[Annotated[str, Field(pattern=r"^[a-z0-9-]+(\.[a-z0-9-]+)*$")]] | Literal[False] | None
    ) = None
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
        for key in ("instructions", "languages", "form") if self.use else ():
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
    embedder: str | None = None
    """`openai:MODEL`, `google:MODEL`, `cohere:MODEL` or a fastembed model. Omitted: a small local one."""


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

    tiles: Annotated[str, Field(pattern=r"^https?://[\w.-]+(:\d+)?/\S*\{z\}\S*$")] | None = None
    """Such as `https://tiles.example.org/{z}/{x}/{y}.png`."""
    attribution: str = ""
    geocoder: GeocoderConfig | None = None


class Config(Section):
    site_url: Annotated[str, Field(pattern=r"^https?://[^\s/]+\S*$")] | None = None
    alerts: Annotated[list[SecretStr], _one_or_more] = []
    """Apprise URLs."""
    data_dir: Path = Field(default_factory=lambda: Path(os.environ.get("FRONTDESK_DATA_DIR") or "data"))
    database_url: str | None = Field(
        default_factory=lambda: os.environ.get("FRONTDESK_DATABASE_URL"), repr=False
    )
    knowledge: KnowledgeConfig = KnowledgeConfig()
    assistants: dict[str, AssistantConfig] = {}
    channels: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], ChannelConfig] = {}
    web_search: WebSearchConfig = WebSearchConfig()
    retention: Retention = Retention()
    limits: Limits = Limits()
    metrics_token: Annotated[SecretStr, Field(min_length=16)] | None = None
    maps: MapsConfig = MapsConfig()
    folder: Path = Path()
    """Where the file is: paths and modules that it names are found from there."""

    @model_validator(mode="after")
    def _channels_have_assistants(self) -> Self:
        for name, channel in self.channels.items():
            if channel.assistant not in self.assistants:
                raise ValueError(f"channels.{name}.assistant: there is no [assistants.{channel.assistant}]")
        return self


def load_config(path: Path | None = None) -> Config:
    """Read `path`, or else `frontdesk.toml` if there is one, and the `.env` beside it."""
    file = path or DEFAULT_FILE
    load_dotenv(file.with_name(".env"), encoding="utf-8-sig")
    if path is None and not file.exists():
        return Config()
    try:
        table = _expand(tomllib.loads(file.read_text("utf-8-sig")))
        return validate(Config, {**table, "folder": file.resolve().parent})
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}") from None
    except (ConfigError, ValueError) as error:
        raise ConfigError(f"{file}: {error}") from None


def validate(model: type[M], table: Mapping[str, Any], *within: str) -> M:
    """Check a table of the configuration. Errors name keys by their full path."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        raise ConfigError(explain(error, within=within)) from None


def _expand(value: Any, key: str = "") -> Any:
    def variable(match: re.Match[str]) -> str:
        if not (found := os.environ.get(match[1])):
            raise ConfigError(f"{key} needs {match[1]}: set it in the environment or in .env")
        return found

    match value:
        case dict():
            return {name: _expand(item, f"{key}.{name}".lstrip(".")) for name, item in value.items()}
        case list():
            return [_expand(item, key) for item in value]
        case str():
            return re.sub(r"\$\{(\w+)\}", variable, value)
        case _:
            return value
