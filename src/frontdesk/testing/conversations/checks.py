"""What has come of a conversation so far, and how that compares with what a script expects."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic_core import to_json

from frontdesk.channels.markup import render_markdown
from frontdesk.core.assistant import Assistant
from frontdesk.core.messages import Message
from frontdesk.core.mistakes import unknown
from frontdesk.core.records import Record
from frontdesk.core.texts import flatten
from frontdesk.engine.turn.model.loop import TOOL_FAILED
from frontdesk.store.conversations import Conversation
from frontdesk.store.traces import Trace
from frontdesk.testing.conversations.expect import Expect, Fields, ScriptError, contains, loosened, matches

Verdict = Literal["passed", "failed", "unjudged"]


@dataclass(frozen=True)
class Reply:
    message: Message
    markdown: str
    """With its links written out."""

    @property
    def text(self) -> str:
        return render_markdown(self.markdown)

    @property
    def buttons(self) -> list[str]:
        return [choice.label for choice in self.message.choices]


@dataclass(frozen=True)
class Exchange:
    """A message, a burst or a wait, and what the assistant sent after it."""

    written: Sequence[str]
    replies: Sequence[Reply]


@dataclass(frozen=True)
class Outcome:
    exchanges: Sequence[Exchange]
    conversation: Conversation
    records: Mapping[type[Record], Sequence[Record]]
    """The person's own, oldest first. The main type comes first."""
    traces: Sequence[Trace]
    alerts: Sequence[str]
    """The titles of those that staff would have had."""
    effects: Sequence[str]
    """The names of those that would have run."""

    @property
    def replies(self) -> list[Reply]:
        return [reply for exchange in self.exchanges for reply in exchange.replies]

    @property
    def latest(self) -> Sequence[Reply]:
        return self.exchanges[-1].replies if self.exchanges else ()

    def steps(self, kind: str) -> list[dict[str, Any]]:
        return [step for trace in self.traces for step in trace.steps if step["step"] == kind]

    def troubles(self) -> list[str]:
        """What the engine covered for. Customers were still answered, so a check alone might not show it."""
        found = [
            f"{step['error']} was raised at {step['place']}"
            for step in self.steps("error")
            if "error" in step
        ]
        crashed = [step["name"] for step in self.steps("tool") if step["result"] == TOOL_FAILED]
        found += [f"the tool {name} raised an error. The log has its place" for name in crashed]
        failures = [
            reasons[-1]
            for trace in self.traces
            if trace.mode == "guided"
            and (reasons := [step["failure"] for step in trace.steps if step.get("failure")])
        ]
        if failures:
            why = ", ".join(dict.fromkeys(failures))
            found.append(f"guided mode stood in for the model in {counted(len(failures), 'turn')} ({why})")
        return found


def spending(calls: Sequence[Mapping[str, Any]]) -> str:
    """Each call has the fields of a `Usage`, as a trace's step does."""
    if not calls:
        return "no model calls"
    tokens = sum(call["input_tokens"] + call["output_tokens"] for call in calls)
    unpriced = any(call["cost"] is None and call["input_tokens"] for call in calls)
    cost = "price not known" if unpriced else f"${sum(call['cost'] or 0 for call in calls):.4f}"
    return f"{counted(len(calls), 'model call')}, {tokens:,} tokens, {cost}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    text: str


@dataclass(frozen=True)
class Expectation:
    """An `Expect` whose names have been looked up in an assistant."""

    expect: Expect
    lists: Mapping[str, tuple[type[Record], Sequence[Fields]]]
    absent: Mapping[str, tuple[Sequence[type[Record]], Sequence[str]]]
    fields: Fields
    """Of the latest record of the main type."""


def understand(expect: Expect, assistant: Assistant) -> Expectation:
    """Raises `ScriptError` for a name that the assistant does not have, before anything is run."""
    types = list(assistant.record_types.values())
    plurals = {_plural(_name(type)): type for type in types}
    singles = {f"not_in_{_name(type)}": type for type in types}
    lists, absent, fields = {}, {}, {}
    for key in ("records", "slots", "not_in_records"):
        if key in expect.model_fields_set and not types:
            raise ScriptError(f"{key}: this assistant keeps no records", key)
    if "records" in expect.model_fields_set:
        lists["records"] = types[0], expect.records
    absent["not_in_records"] = types, expect.not_in_records
    for key, value in (expect.model_extra or {}).items():
        if key in plurals:
            if not (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
                raise ScriptError(f"{key}: give a list with the fields of each record, or []", key)
            lists[key] = plurals[key], value
        elif key in singles:
            absent[key] = [singles[key]], value if isinstance(value, list) else [value]
        elif types and key in _fields(types[0]):
            fields[key] = value
        else:
            known = [*Expect.model_fields, *plurals, *singles, *(_fields(types[0]) if types else ())]
            raise ScriptError(f"{key}: {unknown(key, known)}", key)
    for key, (type, wanted) in lists.items():
        for number, each in enumerate(wanted):
            _require(each, _fields(type), key, number)
    _require(expect.slots, _fields(types[0]) if types else (), "slots")
    _require(expect.effects, assistant.effects, "effects", what="effect")
    _require(filter(None, [expect.emergency]), assistant.hazards, "emergency", what="hazard")
    return Expectation(expect, lists, absent, fields)


def judge(expectation: Expectation, outcome: Outcome) -> list[Check]:
    expect = expectation.expect
    return [
        *_conversation(expect, outcome),
        *_texts("reply", expect.reply, outcome.latest, True),
        *_texts("not_in_reply", expect.not_in_reply, outcome.latest, False),
        *_texts("said", expect.said, outcome.replies, True),
        *_texts("never_said", expect.never_said, outcome.replies, False),
        *_records(expectation, outcome),
        *(Check("unjudged", text) for text in expect.checks),
    ]


def _conversation(expect: Expect, outcome: Outcome) -> Iterator[Check]:
    conversation, replies = outcome.conversation, outcome.replies
    facts = {
        "replies": len(outcome.latest),
        "language": replies[-1].message.language if replies else None,
        "handoff": conversation.handoff_reason is not None,
        "handoff_reason": conversation.handoff_reason,
        "follow_ups": sum(reply.message.proactive for reply in replies),
        "alerts": len(outcome.alerts),
    }
    names = {
        "buttons": outcome.latest[-1].buttons if outcome.latest else [],
        "tools": [step["name"] for step in outcome.steps("tool") if not _refused(step.get("result"))],
        "effects": list(outcome.effects),
    }
    for key, found in facts.items():
        if key in expect.model_fields_set:
            yield _compare(key, found, getattr(expect, key))
    for key, some in names.items():
        if key in expect.model_fields_set:
            wanted = getattr(expect, key)
            yield _check(set(wanted) <= set(some) if wanted else not some, key, wanted, some)
    if "emergency" in expect.model_fields_set:
        yield _emergency(expect.emergency, outcome)


def _emergency(wanted: str | None, outcome: Outcome) -> Check:
    raised = list(outcome.conversation.hazards)
    if wanted not in raised:
        return _check(wanted is None and not raised, "emergency", wanted, raised or None)
    if not any(wanted in _opening_hazards(each.replies) for each in outcome.exchanges):
        return Check("failed", f"emergency: the advice on {wanted} did not come first")
    return _check(outcome.conversation.has_hazard, "emergency", wanted, raised)


def _refused(result: object) -> bool:
    return isinstance(result, dict) and result.keys() == {"error"}


def _opening_hazards(replies: Sequence[Reply]) -> Iterator[str]:
    for reply in replies:
        if not reply.message.hazards:
            return
        yield from reply.message.hazards


def _texts(key: str, parts: Sequence[str], replies: Sequence[Reply], present: bool) -> Iterator[Check]:
    for part in parts:
        there = any(contains(reply.text, part) for reply in replies)
        yield Check(_verdict(there == present), f"{key}: {_shown(part)} was {'' if there else 'not '}said")


def _records(expectation: Expectation, outcome: Outcome) -> Iterator[Check]:
    for key, (type, wanted) in expectation.lists.items():
        found = outcome.records[type]
        yield _compare(f"number of {key}", len(found), len(wanted))
        for number, fields in enumerate(wanted):
            yield from _fields_of(found[number] if number < len(found) else None, fields, f"{key}[{number}].")
    for key, (types, parts) in expectation.absent.items():
        values = [
            value for type in types for each in outcome.records[type] for _, value in flatten(each.data())
        ]
        for part in parts:
            there = any(contains(str(value), part) for value in values if value is not None)
            yield Check(_verdict(not there), f"{key}: {_shown(part)} was {'' if there else 'not '}stored")
    main = next(iter(outcome.records.values()), ())
    latest = main[-1] if main else None
    yield from _fields_of(latest, expectation.fields, "")
    yield from _fields_of(latest, expectation.expect.slots, "slots.", loose=True)


def _fields_of(record: Record | None, fields: Fields, prefix: str, *, loose: bool = False) -> Iterator[Check]:
    for name, wanted in fields.items():
        found = getattr(record, name) if record else None
        if record is None and wanted is not None:
            yield Check("failed", f"{prefix}{name}: expected {_shown(wanted)}, but there is no such record")
        else:
            holds = matches(found, loosened(found, wanted) if loose else wanted)
            yield _check(holds, prefix + name, wanted, found)


def _compare(key: str, found: object, wanted: object) -> Check:
    return _check(matches(found, wanted), key, wanted, found)


def _check(holds: bool, key: str, wanted: object, found: object) -> Check:
    return Check(_verdict(holds), f"{key}: expected {_shown(wanted)}, found {_shown(found)}")


def _verdict(holds: bool) -> Verdict:
    return "passed" if holds else "failed"


def _shown(value: Any) -> str:
    return to_json(value, fallback=str).decode()


def _require(names: Iterable[str], known: Iterable[str], *key: str | int, what: str = "field") -> None:
    for name in names:
        if name not in known:
            raise ScriptError(f"{key[0]}: {name}: {unknown(str(name), known, what)}", *key, name)


def _fields(type: type[Record]) -> list[str]:
    properties = [
        name
        for base in type.__mro__
        if issubclass(base, Record)
        for name, value in vars(base).items()
        if isinstance(value, property) and not name.startswith("_")
    ]
    return [*type.model_fields, *properties]


def _name(type: type[Record]) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type.kind()).lower()


def _plural(name: str) -> str:
    return re.sub(r"(?<![aeiou])y$", "ie", name) + ("es" if name.endswith(("s", "x", "ch", "sh")) else "s")
