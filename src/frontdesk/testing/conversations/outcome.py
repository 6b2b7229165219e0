"""What has come of a conversation so far."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from frontdesk.channels.markup import render_markdown
from frontdesk.core.messages import Message
from frontdesk.core.records import Record
from frontdesk.engine.turn.model.loop import TOOL_FAILED
from frontdesk.store.conversations import Conversation
from frontdesk.store.traces import Trace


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


def spending(outcomes: Iterable[Outcome]) -> str:
    calls = [call for outcome in outcomes for call in outcome.steps("model")]
    if not calls:
        return "no model calls"
    tokens = sum(call["input_tokens"] + call["output_tokens"] for call in calls)
    unpriced = any(call["cost"] is None and call["input_tokens"] for call in calls)
    cost = "price not known" if unpriced else f"${sum(call['cost'] or 0 for call in calls):.4f}"
    return f"{counted(len(calls), 'model call')}, {tokens:,} tokens, {cost}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
