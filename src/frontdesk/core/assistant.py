"""An assistant: instructions, tools and hooks. The configuration gives it a name, a model and channels."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, TypeVar, overload
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict

from frontdesk.core.forms import Form
from frontdesk.core.intake import Intake
from frontdesk.core.pages import Page
from frontdesk.core.records import Record
from frontdesk.core.sources import Knowledge, Lookup
from frontdesk.core.texts import Catalog, Text, load_catalog
from frontdesk.core.tools import Confirm, Tool, ToolFunction
from frontdesk.core.turn import Turn
from frontdesk.core.views import View

Function = TypeVar("Function", bound=Callable[..., Any])
Hook = Callable[[Turn], Awaitable[None]]


class Settings(BaseModel):
    """The base of an assistant's typed settings."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


@dataclass(frozen=True)
class MenuEntry:
    label: Text
    tool: Tool
    when: Callable[[Any], bool] | None
    ask: Text | None


@dataclass(frozen=True)
class Sample:
    """A made-up customer for `frontdesk demo`. They are given the records, and then write the messages."""

    name: str
    messages: Sequence[str] = ()
    records: Sequence[Record] = ()
    staff_note: str = ""
    staff_reply: str = ""
    """What the demo's account writes afterwards, in private and to them."""
    signed_in: bool = False
    """They are the demo's own account, so whoever follows its sign-in link has these records."""


@dataclass
class Hooks:
    configure: Callable[[Any], "Assistant"] | None = None
    before_turn: list[Hook] = field(default_factory=list)
    context: list[Callable[[Turn], Awaitable[str | None]]] = field(default_factory=list)
    look_ahead: Callable[[Turn], Awaitable[Lookup]] | None = None
    on_question: Callable[[Turn, str], Awaitable[bool | None]] | None = None
    on_output: list[Callable[[Turn, Any], Awaitable[None]]] = field(default_factory=list)
    on_opt_out: list[Hook] = field(default_factory=list)
    on_handoff: Callable[[Turn, str], Awaitable[str]] | None = None
    page: Callable[[Turn, Any], Page] | None = None
    samples: Callable[[date], Iterable[Sample]] | None = None
    export: Callable[[Any], Iterable[Mapping[str, object]]] | None = None


class Assistant:
    def __init__(
        self,
        *,
        instructions: str | Callable[[Any], str],
        title: str = "Assistant",
        languages: Sequence[str] = ("en",),
        texts: Catalog | Path | None = None,
        settings: type[Settings] = Settings,
        records: Sequence[type[Record]] = (),
        form: type[Form] | Intake[Any] | None = None,
        output: type[BaseModel] | None = None,
        knowledge: str | Knowledge | None = None,
        hazards: Sequence[str] = (),
        history_messages: int | None = None,
        timezone: str | None = None,
        may_hand_off: bool = True,
    ) -> None:
        """
        Args:
            instructions: For the model. A function is given the settings.
            title: The name that customers see.
            languages: ISO 639-1 codes, the default first.
            texts: Fixed texts and phrase lists per language, or a folder of TOML files that holds them.
            settings: The type of `turn.settings`.
            records: Record types that no tool's signature names.
            form: What guided mode fills in.
            output: A model that the model must answer with, in place of text. Its `reply` field is sent.
            knowledge: The namespace that it answers questions from, with citations.
            hazards: Those to watch for, each with `examples` and `advice` among the texts of `hazard.NAME`.
            history_messages: Give the model only so many earlier messages, and a summary of the rest.
            timezone: Its IANA time zone, unless the configuration or a setting `timezone` gives one. Default: UTC.
            may_hand_off: Whether the model gets a tool to ask for a person. Code always can.
        """
        if output and "reply" not in output.model_fields:
            raise TypeError(f"Give {output.__name__} a field `reply: str`")
        self.instructions = instructions
        self.title = title
        self.languages = (languages,) if isinstance(languages, str) else tuple(languages)
        self.texts = load_catalog(texts) if isinstance(texts, Path) else texts or {}
        self.settings = settings
        self.output = output
        self.knowledge = Knowledge(knowledge) if isinstance(knowledge, str) else knowledge
        self.hazards = (hazards,) if isinstance(hazards, str) else tuple(hazards)
        self.history_messages = history_messages
        self.timezone = ZoneInfo(timezone) if timezone else None
        self.may_hand_off = may_hand_off
        self.intake = Intake(form) if isinstance(form, type) else form
        self.hooks = Hooks()
        self.tools = {tool.name: tool for tool in self.intake.tools()} if self.intake else {}
        self.menu: dict[str, MenuEntry] = {}
        self.timers: dict[str, Tool] = {}
        self.effects: dict[str, Tool] = {}
        self.views: dict[str, View[Any]] = {}
        self._records = [*([self.intake.form] if self.intake else []), *records]
        if self.intake and "fill_form" in self.tools:
            self._add_form_entries(self.intake)

    def _add_form_entries(self, intake: Intake[Any]) -> None:
        async def change_form(turn: Turn, form: Form) -> None:
            if intake.may_change(form):  # The button may be an old one.
                turn.fill(form)

        def is_changeable(form: Form) -> bool:
            return form.status == "completed" and intake.may_change(form)

        change_form.__annotations__["form"] = intake.form
        self.menu_entry("guided.change", when=is_changeable)(change_form)
        if cancel := self.tools.get("cancel_form"):
            self.menu_entry("guided.cancel", when=intake.may_cancel)(cancel.function)

    def _drop_built_in_cancel(self, own: Tool) -> None:
        """An assistant's own way to cancel its forms may have rules, which ours must not get around."""
        if self.intake and "cancel" in own.name and self.intake.form in own.record_parameters.values():
            self.tools.pop("cancel_form", None)
            self.menu.pop("cancel_form", None)

    @property
    def record_types(self) -> dict[str, type[Record]]:
        """By kind, the main one first."""
        tools = (*self.tools.values(), *(entry.tool for entry in self.menu.values()), *self.timers.values())
        named = [type for tool in tools for type in tool.record_types]
        return {type.kind(): type for type in (*self._records, *named)}

    @overload
    def tool(self, function: Function, /) -> Function: ...

    @overload
    def tool(self, /, *, confirm: Confirm) -> Callable[[Function], Function]: ...

    def tool(self, function: ToolFunction | None = None, /, *, confirm: Confirm | None = None) -> object:
        """Let the model call a function. With `confirm`, it runs only after the person says yes to that."""

        def register(function: ToolFunction) -> ToolFunction:
            tool = Tool(function, confirm=confirm)
            self._drop_built_in_cancel(tool)
            self.tools[tool.name] = tool
            return function

        return register(function) if function else register

    def menu_entry(
        self, label: Text, *, when: Callable[[Any], bool] | None = None, ask: Text | None = None
    ) -> Callable[[Function], Function]:
        """Offer a function in guided mode's menu.

        It may take one argument after the turn: a record, which the person picks from those that pass
        `when`, or a string, which they type in answer to `ask`. If it takes no record, `when` is given the turn.
        """

        def register(function: Function) -> Function:
            tool = self.tools.get(function.__name__) or Tool(function)
            self.menu[tool.name] = MenuEntry(label, tool, when, ask)
            return function

        return register

    def timer(self, function: Function) -> Function:
        """Handle `turn.set_timer(function, ...)`. It is skipped if a record that it takes is gone."""
        self.timers[function.__name__] = Tool(function)
        return function

    def effect(self, function: Function) -> Function:
        """Handle `turn.after_commit(function, ...)`. Its first parameter is a key that every retry repeats."""
        effect = Tool(function, first="key")
        for name, type in effect.record_parameters.items():
            raise TypeError(
                f"An effect runs outside the turn, so {effect.name} cannot take a {type.__name__}. "
                f"In place of {name}, give it the fields that it needs, or the record's id as a str"
            )
        self.effects[effect.name] = effect
        return function

    def configure(self, function: Function) -> Function:
        """Given the configuration file's settings, return the assistant to run, as when they shape its form."""
        self.hooks.configure = function
        return function

    def before_turn(self, function: Function) -> Function:
        """Run on every message, in both modes, and also while staff have the conversation."""
        self.hooks.before_turn.append(function)
        return function

    def context(self, function: Function) -> Function:
        """Return text for the model to read before it answers, in place of the list of the person's records."""
        self.hooks.context.append(function)
        return function

    def look_ahead(self, function: Function) -> Function:
        """Given a turn, return the `Lookup` that says what to fetch before the model runs."""
        self.hooks.look_ahead = function
        return function

    def on_question(self, function: Function) -> Function:
        """Given a turn and a question in guided mode, return True after saying the answer, False if there is
        none to find, or None to have the closest passages quoted."""
        self.hooks.on_question = function
        return function

    def on_output(self, function: Function) -> Function:
        """Act on the model's final answer: its text, or the validated `output`."""
        self.hooks.on_output.append(function)
        return function

    def on_opt_out(self, function: Function) -> Function:
        self.hooks.on_opt_out.append(function)
        return function

    def on_handoff(self, function: Function) -> Function:
        """Given a turn and the reason for a handoff that came with no details, return those for the alert."""
        self.hooks.on_handoff = function
        return function

    def page(self, function: Function) -> Function:
        """Given a turn and a record, return the `Page` that `turn.link(record)` leads to."""
        self.hooks.page = function
        return function

    def view(self, view: View[Any]) -> None:
        """Say how a record type appears in the console, in place of the plain list that it has anyway."""
        self.views[view.type.kind()] = view
        self._records.append(view.type)

    def samples(self, function: Function) -> Function:
        """Given today's date, return the `Sample` customers for `frontdesk demo`."""
        self.hooks.samples = function
        return function

    def export(self, function: Function) -> Function:
        """Given every record of the main type, return the rows of `frontdesk export`."""
        self.hooks.export = function
        return function
