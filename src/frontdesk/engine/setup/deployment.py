"""Assistants and channels as the configuration sets them up."""

import pkgutil
import sys
import traceback
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache, cached_property
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from typing import Any

from frontdesk.channels import Channel, Http
from frontdesk.channels.local import Terminal
from frontdesk.config import AssistantConfig, ChannelConfig, Config, load_config, validate
from frontdesk.core.assistant import Assistant
from frontdesk.core.checks import find_mistakes
from frontdesk.core.clock import Clock
from frontdesk.core.errors import ConfigError, FrontdeskError
from frontdesk.core.mistakes import unknown
from frontdesk.core.sources import Knowledge
from frontdesk.core.texts import Texts, flatten
from frontdesk.engine.setup.declared import declared_assistant
from frontdesk.engine.setup.language import LanguageChooser
from frontdesk.llm.providers import model_names
from frontdesk.store.conversations import Conversation, Route
from frontdesk.store.knowledge import Namespace
from frontdesk.store.records import Scope
from frontdesk.store.websites import Website, website

_HAZARD_KEYS = ("advice", "if_unsure", "examples", "phrases", "unless")


class Deployment:
    """An assistant under a name, with its settings, texts and models."""

    def __init__(self, name: str, site: Config) -> None:
        self.name = name
        self.config: AssistantConfig = site.assistants[name]
        with site.named_in_errors():
            self.assistant = _load_assistant(name, site)
            self.settings = validate(
                self.assistant.settings, self.config.settings, "assistants", name, "settings"
            )
            self.assistant = self._configured()
            self.knowledge = self._knowledge(site)
            self.websites = self._websites()
            self.texts = self._texts()
        self.title = self.config.title or self.assistant.title
        self.overrides: dict[str, Any] = {}
        """What `settings` has from the console."""
        self.former_workspaces: list[str] = []
        """Its workspace's earlier names. Set when the desk opens."""
        self.limits = site.limits
        self.geocoder = site.maps.geocoder
        self.languages = LanguageChooser(self.texts)
        self.alert_urls = site.alerts if self.config.alerts is None else self.config.alerts
        self.model_names = model_names(self.config.model)
        self.channels = [key for key, channel in site.channels.items() if channel.assistant == name]
        self.worked_at: dict[tuple[str, str], float] = {}
        """When this process last saw each thing work that can have a problem."""

    @property
    def timezone(self) -> tzinfo:
        setting = vars(self.settings).get("timezone")
        return (
            (isinstance(setting, tzinfo) and setting)
            or self.config.timezone
            or self.assistant.timezone
            or UTC
        )

    @property
    def instructions(self) -> str:
        own = self.assistant.instructions
        return (own if isinstance(own, str) else own(self.settings)).strip()

    @property
    def is_multilingual(self) -> bool:
        """Whether it speaks anything but English."""
        return set(self.assistant.languages) != {"en"}

    def scope(self, owner: str | None = None) -> Scope:
        return Scope(self.config.workspace, self.name, owner)

    def local_time(self, at: float) -> datetime:
        return datetime.fromtimestamp(at, self.timezone)

    def quiet_period(self, at: float) -> tuple[float, float] | None:
        """The start and end of the quiet hours that a time falls in."""
        if not (hours := self.config.quiet_hours):
            return None
        local = self.local_time(at)
        for day in (local.date() - timedelta(1), local.date()):
            start = datetime.combine(day, hours[0], local.tzinfo)
            end = datetime.combine(day + timedelta(hours[1] < hours[0]), hours[1], local.tzinfo)
            if start <= local < end:
                return start.timestamp(), end.timestamp()
        return None

    def _configured(self) -> Assistant:
        configure = self.assistant.hooks.configure
        try:
            return configure(self.settings) if configure else self.assistant
        except ConfigError as error:
            raise ConfigError(f"assistants.{self.name}.settings.{error}") from None

    def _knowledge(self, site: Config) -> Knowledge | None:
        knowledge, namespace, domains = (
            self.assistant.knowledge,
            self.config.knowledge,
            self.config.web_domains,
        )
        if namespace is not None and not (knowledge and knowledge.namespace == namespace):
            knowledge = replace(knowledge or Knowledge(namespace), namespace=namespace, guide=None)
        if self.config.knowledge_folder:
            knowledge = self._with_folder(knowledge, self.config.knowledge_folder, site)
        if self.config.knowledge_urls and not (knowledge and knowledge.namespace):
            knowledge = replace(knowledge or Knowledge(self.name), namespace=self.name)
        if domains is not None:
            knowledge = replace(knowledge or Knowledge(""), web_domains=None if domains is False else domains)
        return knowledge

    def _websites(self) -> list[Website]:
        """Those that the configuration names."""
        scope = Namespace(self.config.workspace, self.knowledge.namespace if self.knowledge else "")
        try:
            named = [website(scope, url) for url in self.config.knowledge_urls]
        except FrontdeskError as error:
            raise ConfigError(f"assistants.{self.name}.knowledge_urls: {error}") from None
        return [site._replace(private_ok=True, configured_by=self.name) for site in named]

    def _with_folder(self, knowledge: Knowledge | None, path: Path, site: Config) -> Knowledge:
        folder = (site.folder / path.expanduser()).resolve()
        key, knowledge = f"assistants.{self.name}.knowledge_folder", knowledge or Knowledge(self.name)
        if not folder.is_dir():
            raise ConfigError(f"{key}: there is no folder {folder}. Make it, or correct the path")
        if any(private.resolve().is_relative_to(folder) for private in (site.folder, site.data_dir)):
            raise ConfigError(
                f"{key}: customers are quoted whatever is in it, so it cannot hold the configuration or the data. "
                "Give the documents a folder of their own"
            )
        if knowledge.guide:
            raise ConfigError(
                f"{key}: this assistant has a guide of its own. "
                f"Add to it with: frontdesk knowledge add {knowledge.namespace} {folder}"
            )
        return replace(knowledge, namespace=knowledge.namespace or self.name, guide=folder)

    def _texts(self) -> Texts:
        assistant = self.assistant
        if self.config.texts:
            known = Texts(assistant.languages, assistant.texts).keys()
            known |= {f"hazard.{name}.{key}" for name in assistant.hazards for key in _HAZARD_KEYS}
            for language, table in self.config.texts.items():
                place = f"assistants.{self.name}.texts.{language}"
                if language not in assistant.languages:
                    raise ConfigError(f"{place}: {unknown(language, assistant.languages, 'language')}")
                for key, text in flatten(table):
                    if key not in known and not key.startswith(("form.", "word_groups.")):
                        raise ConfigError(f"{place}.{key}: {unknown(key, sorted(known))}")
                    if not all(
                        isinstance(each, str) for each in (text if isinstance(text, list) else [text])
                    ):
                        raise ConfigError(f"{place}.{key}: should be text, in quotes")
                    if "examples" in key.split(".")[-2:] and not isinstance(text, list):
                        raise ConfigError(f"{place}.{key}: should be a list of sentences, in brackets")
        if found := list(find_mistakes(assistant, self.config.texts, has_code=self.config.use is not None)):
            raise ConfigError("\n".join(f"assistants.{self.name}.{each}" for each in found))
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

    @property
    def is_limited(self) -> bool:
        """Whether the limits on a person hold here. The terminal is the operator's own."""
        return self.deployment.limits.enabled and not isinstance(self.channel, Terminal)

    def window_closes(self, conversation: Conversation) -> float | None:
        window = self.channel.window_seconds
        return None if window is None else (conversation.window_opened_at or 0) + window

    def window_is_closed(self, conversation: Conversation, now: float) -> bool:
        closes = self.window_closes(conversation)
        return closes is not None and now >= closes


def build_line(name: str, config: ChannelConfig, deployment: Deployment, clock: Clock) -> Line:
    channel = build_channel(name, config, clock)
    quiet = channel.quiet_seconds if config.quiet_seconds is None else config.quiet_seconds
    return Line(channel, deployment, quiet)


def build_channel(name: str, config: ChannelConfig, clock: Clock) -> Channel:
    types = _installed("channels")
    if config.type == "terminal":
        channel_type: type[Channel] = Terminal
    elif config.type in types.names:
        channel_type = types[config.type].load()
    else:
        raise ConfigError(
            f"channels.{name}.type: {config.type!r} is not one of {', '.join(sorted(types.names))}"
        )
    settings = validate(
        channel_type.Settings,
        config.model_extra or {},
        "channels",
        name,
        also=list(ChannelConfig.model_fields),
    )
    return channel_type(name, settings, Http(), clock)


def narrowed(config: Config, name: str) -> Config:
    """Cut down to no channels and one assistant: the one of that name, or that uses the built-in of that name."""
    using = [each for each, assistant in config.assistants.items() if assistant.use == name]
    if name not in config.assistants and len(using) == 1:
        name = using[0]
    if name in config.assistants:
        chosen = config.assistants[name]
    elif name in installed_assistants() and not using:
        chosen = AssistantConfig(use=name)
    else:
        known = ", ".join(using or dict.fromkeys([*config.assistants, *installed_assistants()]))
        raise ConfigError(f"There is no assistant called {name!r}. Choose from: {known}.")
    return config.model_copy(update={"assistants": {name: chosen}, "channels": {}})


def only_assistant(path: Path | None, name: str) -> tuple[Config, str]:
    """The configuration file cut down to one assistant and no channels, and that assistant's name in it."""
    config = narrowed(load_config(path), name)
    return config, next(iter(config.assistants))


def installed_assistants() -> list[str]:
    return sorted(_installed("assistants").names)


@cache
def _installed(kind: str) -> EntryPoints:
    return entry_points(group=f"frontdesk.{kind}")


def asked_in_other_languages(site: Config, namespace: Namespace) -> bool:
    """Whether an assistant that answers from the namespace speaks more than English."""
    configured = [
        Deployment(name, site)
        for name, each in site.assistants.items()
        if each.workspace == namespace.workspace
    ]
    readers = [each for each in configured if each.knowledge and each.knowledge.namespace == namespace.name]
    return any(each.is_multilingual for each in readers)


def _load_assistant(name: str, site: Config) -> Assistant:
    use = site.assistants[name].use
    if use is None:
        return declared_assistant(site.assistants[name])
    if isinstance(use, Assistant):
        return use
    if use in installed_assistants():
        found = _installed("assistants")[use].load()
    elif ":" in use:
        if (folder := str(site.folder.resolve())) not in sys.path:
            sys.path.insert(0, folder)
        try:
            found = pkgutil.resolve_name(use)
        except Exception as error:
            reason = _in_their_code(error, use.partition(":")[0].partition(".")[0])
            absent = isinstance(error, ModuleNotFoundError) and error.name == use.partition(":")[0]
            fix = f'Write "shop:assistant" for `assistant` in {folder}/shop.py' if absent else "Correct it"
            raise ConfigError(f"assistants.{name}.use: cannot load {use!r}: {reason}. {fix}.") from error
    else:
        known = ", ".join(installed_assistants())
        raise ConfigError(f'assistants.{name}.use: {use!r} is neither "module:attribute" nor one of {known}')
    if not isinstance(found, Assistant):
        raise ConfigError(
            f"assistants.{name}.use: {use!r} is not an Assistant. Name the variable that holds one"
        )
    return found


def _in_their_code(error: Exception, package: str) -> str:
    """The error, after the last line of `package` that led to it. A `SyntaxError` names its own."""
    places = [
        f"{frame.f_code.co_filename}, line {line}: "
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] == package
    ]
    return f"{places[-1] if places else ''}{type(error).__name__}: {error}"
