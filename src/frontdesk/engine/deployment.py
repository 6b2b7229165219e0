"""Assistants and channels as the configuration sets them up."""

import pkgutil
import sys
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from functools import cache, cached_property
from importlib.metadata import EntryPoints, entry_points
from typing import TYPE_CHECKING, Any

from frontdesk.channels import Channel, Http
from frontdesk.channels.local import Terminal
from frontdesk.config import AssistantConfig, ChannelConfig, Config, validate
from frontdesk.core.assistant import Assistant
from frontdesk.core.clock import Clock
from frontdesk.core.errors import ConfigError
from frontdesk.core.sources import Knowledge
from frontdesk.core.texts import Texts, flatten
from frontdesk.engine.language import LanguageChooser
from frontdesk.llm.defaults import model_names
from frontdesk.store.conversations import Conversation, Route
from frontdesk.store.records import Scope

if TYPE_CHECKING:
    from frontdesk.llm.chain import Chain


class Deployment:
    """An assistant under a name, with its settings, texts and models."""

    def __init__(self, name: str, site: Config) -> None:
        self.name = name
        self.config: AssistantConfig = site.assistants[name]
        self.assistant = _load_assistant(name, site)
        self.title = self.config.title or self.assistant.title
        self.settings = validate(
            self.assistant.settings, self.config.settings, "assistants", name, "settings"
        )
        self.overrides: dict[str, Any] = {}
        """What `settings` has from the console."""
        self.geocoder = site.maps.geocoder
        self.knowledge = self._knowledge()
        self.texts = self._texts()
        self.languages = LanguageChooser(self.texts)
        self.alert_urls = site.alerts if self.config.alerts is None else self.config.alerts
        self.model_names = model_names(self.config.model)
        self.chain: Chain | None = None
        """Set when the desk opens, if there are models."""

    @property
    def timezone(self) -> tzinfo:
        setting = getattr(self.settings, "timezone", None)
        return (
            (isinstance(setting, tzinfo) and setting)
            or self.config.timezone
            or self.assistant.timezone
            or UTC
        )

    def scope(self, owner: str | None = None) -> Scope:
        return Scope(self.config.workspace, self.name, owner)

    def local_time(self, at: float) -> datetime:
        return datetime.fromtimestamp(at, self.timezone)

    def _knowledge(self) -> Knowledge | None:
        knowledge, namespace, domains = (
            self.assistant.knowledge,
            self.config.knowledge,
            self.config.web_domains,
        )
        if namespace is not None and not (knowledge and knowledge.namespace == namespace):
            knowledge = replace(knowledge or Knowledge(namespace), namespace=namespace, guide=None)
        if domains is not None:
            knowledge = replace(knowledge or Knowledge(""), web_domains=None if domains is False else domains)
        return knowledge

    def _texts(self) -> Texts:
        assistant = self.assistant
        if self.config.texts:
            known = Texts(assistant.languages, assistant.texts).keys()
            for language, table in self.config.texts.items():
                for key, _ in flatten(table):
                    if language not in assistant.languages or (
                        key not in known and not key.startswith("form.")
                    ):
                        raise ConfigError(f"assistants.{self.name}.texts.{language}.{key}: unknown key")
        return Texts(assistant.languages, assistant.texts, self.config.texts)


@dataclass(frozen=True)
class Line:
    """A channel, and the assistant that answers on it."""

    channel: Channel
    deployment: Deployment
    quiet_seconds: float

    @cached_property
    def route(self) -> Route:
        return Route(self.deployment.config.workspace, self.deployment.name, self.channel.name)

    def window_closes(self, conversation: Conversation) -> float | None:
        window = self.channel.window_seconds
        return None if window is None else (conversation.window_opened_at or 0) + window


def build_line(name: str, config: ChannelConfig, deployment: Deployment, clock: Clock) -> Line:
    types = _installed("channels")
    if config.type == "terminal":
        channel_type: type[Channel] = Terminal
    elif config.type in types.names:
        channel_type = types[config.type].load()
    else:
        raise ConfigError(
            f"channels.{name}.type: {config.type!r} is not one of {', '.join(sorted(types.names))}"
        )
    settings = validate(channel_type.Settings, config.model_extra or {}, "channels", name)
    quiet = channel_type.quiet_seconds if config.quiet_seconds is None else config.quiet_seconds
    return Line(channel_type(name, settings, Http(), clock), deployment, quiet)


def installed_assistants() -> list[str]:
    return sorted(_installed("assistants").names)


@cache
def _installed(kind: str) -> EntryPoints:
    return entry_points(group=f"frontdesk.{kind}")


def _load_assistant(name: str, site: Config) -> Assistant:
    use = site.assistants[name].use
    if isinstance(use, Assistant):
        return use
    if use in installed_assistants():
        found = _installed("assistants")[use].load()
    elif ":" in use:
        if (folder := str(site.folder.resolve())) not in sys.path:
            sys.path.insert(0, folder)
        try:
            found = pkgutil.resolve_name(use)
        except (ImportError, AttributeError, ValueError) as error:
            raise ConfigError(f"assistants.{name}.use: cannot load {use!r}: {error}") from error
    else:
        known = ", ".join(installed_assistants())
        raise ConfigError(f'assistants.{name}.use: {use!r} is neither "module:attribute" nor one of {known}')
    if not isinstance(found, Assistant):
        raise ConfigError(f"assistants.{name}.use: {use!r} is not an Assistant")
    return found
