"""Reading scripts from YAML. Every error names its file and line."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from frontdesk.core.mistakes import mistakes
from frontdesk.testing.conversations.expect import Expect, ScriptError
from frontdesk.testing.conversations.steps import KINDS, Action, Wait, read_action

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Place:
    file: Path
    node: yaml.Node

    def __str__(self) -> str:
        return f"{self.file}:{self.node.start_mark.line + 1}"

    def at(self, *key: str | int) -> "Place":
        """As far down the key as the file goes."""
        inner = None
        if key and isinstance(self.node, yaml.MappingNode):
            for name, value in self.node.value:
                if name.value == key[0]:
                    inner = value if key[1:] else name
        elif key and isinstance(self.node, yaml.SequenceNode) and isinstance(key[0], int):
            inner = self.node.value[key[0]]
        return Place(self.file, inner).at(*key[1:]) if inner else self

    def error(self, reason: object, *key: str | int) -> ScriptError:
        return ScriptError(f"{self.at(*key)}: {reason}")


class Customer(BaseModel):
    """Who writes, as a channel would name them."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str | None = None
    phone: str | None = None
    email: str | None = None


@dataclass(frozen=True)
class Burst:
    actions: Sequence[Action]
    written: Sequence[str]


@dataclass(frozen=True)
class Checkpoint:
    expect: Expect
    place: Place
    """Of the mapping that holds `expect`."""


@dataclass(frozen=True)
class ConversationTest:
    id: str
    place: Place
    assistant: str | None
    customer: Customer
    start: datetime | None
    steps: Sequence[Burst | Checkpoint]


class _Written(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str = ""
    assistant: str | None = None
    customer: Customer = Customer()
    start: datetime | None = None
    messages: list[Any] = Field(min_length=1)
    expect: Expect = Expect()


class _Midway(BaseModel):
    model_config = ConfigDict(extra="forbid")

    expect: Expect


class _Loader(yaml.SafeLoader):
    """Keeps `no`, `007` and `10:30` as they are written. Only `null` and `<<` mean anything."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [each for each in resolvers if each[0].endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [name.value for name, _ in node.value]
        for number, (name, _) in enumerate(node.value):
            if name.value in names[:number]:  # YAML would drop the first without a word.
                raise yaml.MarkedYAMLError(
                    problem=f"{name.value} is given twice", problem_mark=name.start_mark
                )
        return super().construct_mapping(node, deep)


def read_tests(file: Path) -> list[ConversationTest]:
    try:
        loader = _Loader(file.read_bytes())
        node = loader.get_single_node()
        found = loader.construct_document(node) if node else None
    except OSError as error:
        raise ScriptError(f"Cannot read {file}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        begun = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        raise ScriptError(
            f"{file}:{line}: this is not valid YAML: {error.problem}{begun}. "
            "Check the indentation, and put each message in quotes."
        ) from None
    except yaml.YAMLError:
        raise ScriptError(f"{file}: this is not text. Save it as UTF-8.") from None
    if not (node and found):
        raise ScriptError(f"{file}: there is no conversation in it")
    place = Place(file, node)
    if not isinstance(found, list):
        return [_test(found, place)]
    return [_test(each, place.at(number)) for number, each in enumerate(found)]


def _test(found: object, place: Place) -> ConversationTest:
    if not isinstance(found, dict):
        raise place.error("a conversation has the keys id, messages and expect")
    written = _checked(_Written, found, place)
    steps = [_step(each, place.at("messages", number)) for number, each in enumerate(written.messages)]
    return ConversationTest(
        written.id or str(place),
        place,
        written.assistant,
        written.customer,
        written.start,
        [*steps, Checkpoint(written.expect, place)],
    )


def _step(found: object, place: Place) -> Burst | Checkpoint:
    if isinstance(found, dict) and "expect" in found:
        return Checkpoint(_checked(_Midway, found, place).expect, place)
    texts: list[Any] = found if isinstance(found, list) else [found]
    if not (texts and all(isinstance(text, str) for text in texts)):
        raise place.error("this is not a message, a list of messages or an expect. Put a message in quotes.")
    if isinstance(found, list) and _lacks_quotes(place.node):
        raise place.error(f'without quotes this is a list. Write "[{",".join(texts)}]".')
    try:
        actions = [read_action(text, place.file.parent) for text in texts]
    except ValueError as error:
        raise place.error(error) from None
    if len(actions) > 1 and any(isinstance(action, Wait) for action in actions):
        raise place.error("a wait cannot be part of a burst")
    return Burst(actions, texts)


def _lacks_quotes(node: yaml.Node) -> bool:
    first = node.value[0]
    return bool(getattr(node, "flow_style", False)) and not first.style and first.value.split()[0] in KINDS


def _checked(model: type[M], found: object, place: Place) -> M:
    try:
        return model.model_validate(found)
    except ValidationError as error:
        lines = (
            f"{place.at(*key)}: {'.'.join(map(str, key))}: {reason}"
            for key, reason in mistakes(error, model, found).items()
        )
        raise ScriptError("\n".join(lines)) from None
