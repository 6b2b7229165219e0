"""Recording what models answer, and replaying it with no key, for as long as they are asked the same things."""

import os
import re
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json

from frontdesk.core.ids import digest
from frontdesk.testing.conversations.expect import ScriptError

AGAIN = "Record it again with --record."

_RANDOM = re.compile(
    r"""
    (?<="id":")[\w-]{4,}(?=")
    | fdl[0-9a-f]{32}
    | (?<![0-9a-f]) (?: [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12} | [0-9a-f]{20,} )
    | (?<![0-9A-Z]) (?: [2-9A-HJKMNP-Z]{11} | [2-9A-HJKMNP-Z]{4}-[2-9A-HJKMNP-Z]{4} ) (?![0-9A-Z])
    """,
    re.VERBOSE,
)
"""A record's id, a link's token, a UUID or hexadecimal id, and a reference that people read."""
_RUNNING_TIME = re.compile(r"(?<=\d{4}-\d\d-\d\d)(?: \d\d:\d\d|T\d\d:\d\d:\d\d\.\d+)")
"""The clock runs on while a model thinks."""
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_SHORTEST_SECRET = 12


class RecordedAnswer(BaseModel):
    role: str
    asked: dict[str, str]
    """A hash of each part of the request, whose text is never kept."""
    text: str = ""
    calls: list[tuple[str, str]] = []
    """Each tool's name, and its arguments as JSON."""
    output: str | None = None


class Recording(BaseModel):
    """Of one conversation."""

    start: datetime
    models: dict[str, list[str]]
    """By role: the assistant, the customer and the judge."""
    answers: list[RecordedAnswer] = []


_FILE = TypeAdapter(dict[str, Recording])


def recordings_file(script: Path) -> Path:
    return script.with_suffix(".recording.json")


def read_recordings(script: Path) -> dict[str, Recording]:
    """By the conversation's id."""
    file = recordings_file(script)
    try:
        return _FILE.validate_json(file.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise ScriptError(f"Cannot read {file}: {error.strerror}") from None
    except ValidationError:
        raise ScriptError(f"{file} is damaged, or is not a recording. Delete it. {AGAIN}") from None


def save_recording(script: Path, id: str, recording: Recording) -> None:
    file, every = recordings_file(script), read_recordings(script) | {id: recording}
    partial = file.with_suffix(".partial")
    try:
        partial.write_bytes(_FILE.dump_json(every, indent=2, exclude_defaults=True) + b"\n")
        partial.replace(file)
    except OSError as error:
        raise ScriptError(f"Cannot write {file}: {error.strerror}") from None


class Placeholders:
    """Stand for what is secret or differs between runs. Ids are numbered in the order that models see them."""

    def __init__(self) -> None:
        self._secrets = {
            value: "{{" + name + "}}"
            for name, value in os.environ.items()
            if _SECRET_VARIABLE.search(name) and len(value) >= _SHORTEST_SECRET
        }
        self._ids: dict[str, str] = {}

    def learn(self, text: str) -> None:
        for id in _RANDOM.findall(self.hide(text)):
            self._ids.setdefault(id, "{{id " + str(len(self._ids) + 1) + "}}")

    def hide(self, text: str) -> str:
        for value, placeholder in (self._secrets | self._ids).items():
            text = text.replace(value, placeholder)
        return text

    def fill(self, text: str) -> str:
        for value, placeholder in (self._secrets | self._ids).items():
            text = text.replace(placeholder, value)
        return text


class Recorder:
    """Fills a recording during one conversation, or answers from it."""

    def __init__(self, recording: Recording, *, replaying: bool) -> None:
        self.recording = recording
        self.replaying = replaying
        self.placeholders = Placeholders()
        self.misfit: str | None = None
        """The first way in which a replay left its recording."""
        self.whole = True
        """False once a model has failed to answer, which is not worth replaying."""
        self._unused = list(recording.answers)

    def fingerprint(self, request: dict[str, Any]) -> dict[str, str]:
        texts = {part: to_json(value, fallback=str).decode() for part, value in request.items()}
        for text in texts.values():
            self.placeholders.learn(text.replace('\\"', '"'))  # The context has records as JSON within JSON.
        return {
            part: digest(_RUNNING_TIME.sub("", self.placeholders.hide(text)))[:12]
            for part, text in texts.items()
        }

    def take(self, role: str, asked: dict[str, str]) -> RecordedAnswer | None:
        """In any order, since a summary is written while turns go on."""
        left = [each for each in self._unused if each.role == role]
        if found := next((each for each in left if each.asked == asked), None):
            self._unused.remove(found)
            return found
        if not left:
            reason = f"the {role}'s model is asked more than was recorded"
        else:
            changed = ", ".join(part for part in asked if asked[part] != left[0].asked.get(part))
            reason = f"what the {role}'s model is sent has changed ({changed})"
        self.misfit = self.misfit or reason
        return None

    def finish(self) -> None:
        if self._unused and not self.misfit:
            self.misfit = f"the {self._unused[0].role}'s model is asked less than was recorded"
