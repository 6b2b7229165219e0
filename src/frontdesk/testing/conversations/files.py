"""Reading scripts: their files, and the notation for a step, such as `"[photo] the roof"` or `"[wait 30h]"`."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from frontdesk.core.clock import DAY, HOUR, MINUTE
from frontdesk.core.messages import Attachment, Content
from frontdesk.core.mistakes import mistakes
from frontdesk.testing.conversations.expect import Expect, ScriptError

_BRACKETS = re.compile(r"\[([a-z]+)(?: +([^\]]*))?\]\s*(.*)", re.DOTALL)
_UNITS = {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY}
KINDS = ("photo", "voice", "video", "document", "sticker", "location", "tap", "wait")

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Write:
    content: Content
    photos: tuple[bytes, ...] = ()


@dataclass(frozen=True)
class Tap:
    label: str


@dataclass(frozen=True)
class Wait:
    seconds: float


Action = Write | Tap | Wait


def read_action(text: str, folder: Path = Path()) -> Action:
    """Raises `ValueError`. A photo's file is found from `folder`."""
    if not text.strip():
        raise ValueError("the message is empty")
    if not (match := _BRACKETS.fullmatch(text.strip())):
        return Write(Content(text=text.removeprefix("\\") if text.startswith("\\[") else text))
    kind, detail, rest = match[1], (match[2] or "").strip(), match[3]
    match kind:
        case "wait" | "tap" if rest or not detail:
            raise ValueError('write "[wait 30h]" or "[tap Label]" as a message of its own')
        case "wait":
            return Wait(seconds_in(detail))
        case "tap":
            return Tap(detail)
        case "photo":
            return Write(Content(text=rest), (_photo(folder / detail) if detail else _plain_photo(),))
        case "voice":
            attachment = Attachment("audio", transcribed=bool(rest))
        case "video" | "document" | "sticker":
            attachment = Attachment(kind, name=detail or None)
        case "location":
            attachment = _location(detail)
        case _:
            raise ValueError(f"[{kind}] is not one of {', '.join(KINDS)}. To send it as text, begin with \\[")
    return Write(Content(text=rest, attachments=(attachment,)))


def seconds_in(duration: str) -> float:
    if not (match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd])", duration)):
        raise ValueError("write a wait as a number and s, m, h or d, such as 30h")
    return float(match[1]) * _UNITS[match[2]]


def _location(detail: str) -> Attachment:
    try:
        latitude, longitude = map(float, detail.replace(",", " ").split())
    except ValueError:
        raise ValueError('write a location as "[location 29.76,-95.37]"') from None
    return Attachment("location", latitude=latitude, longitude=longitude)


def _photo(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None


def _plain_photo() -> bytes:
    from PIL import Image

    file = io.BytesIO()
    Image.new("RGB", (64, 48), "gray").save(file, "JPEG")
    return file.getvalue()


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
class Improvise:
    """A model writes the customer's messages from here on."""

    brief: str
    max_turns: int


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
    steps: Sequence[Burst | Improvise | Checkpoint]


class _Written(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str = ""
    assistant: str | None = None
    customer: Customer = Customer()
    start: datetime | None = None
    messages: list[Any] = Field([], min_length=1)
    brief: str = ""
    max_turns: int = Field(12, ge=1, le=100)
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
    improvised = [Improvise(written.brief, written.max_turns)] if written.brief.strip() else []
    if not (steps or improvised):
        raise place.error("messages: give some, or a brief for a model to play")
    if "max_turns" in written.model_fields_set and not improvised:
        raise place.error("max_turns: it bounds a brief, and there is none", "max_turns")
    return ConversationTest(
        written.id or str(place),
        place,
        written.assistant,
        written.customer,
        written.start,
        [*steps, *improvised, Checkpoint(written.expect, place)],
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
