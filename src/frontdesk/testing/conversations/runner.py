"""Playing a script, and choosing the assistant to play it with."""

from collections.abc import Sequence
from dataclasses import dataclass

from frontdesk.config import Config
from frontdesk.core.assistant import Assistant
from frontdesk.engine.inbound.local_chat import Refused
from frontdesk.engine.setup.deployment import installed_assistants
from frontdesk.testing.conversations.checks import Check, Expectation, Verdict, judge, understand
from frontdesk.testing.conversations.expect import ScriptError
from frontdesk.testing.conversations.files import Burst, Checkpoint, ConversationTest
from frontdesk.testing.conversations.outcome import Outcome
from frontdesk.testing.conversations.sandbox import Sandbox


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    checks: Sequence[Check]

    def texts(self, verdict: Verdict) -> list[str]:
        return [check.text for check in self.checks if check.verdict == verdict]

    @property
    def verdict(self) -> Verdict:
        """With nothing judged, nothing has passed."""
        return "failed" if self.texts("failed") else "passed" if self.texts("passed") else "unjudged"


def assistant_for(test: ConversationTest, config: Config) -> str:
    stem = test.place.file.stem
    if test.assistant:
        return test.assistant
    if any(stem in (name, assistant.use) for name, assistant in config.assistants.items()):
        return stem
    if len(config.assistants) == 1:
        return next(iter(config.assistants))
    if stem in installed_assistants():
        return stem
    known = ", ".join(dict.fromkeys([*config.assistants, *installed_assistants()]))
    raise test.place.error(f"which assistant is this for? Add `assistant:`, or use --assistant: {known}")


def expectations(test: ConversationTest, assistant: Assistant) -> list[Burst | Expectation]:
    """The script's steps, ready to play. Raises `ScriptError` if it names what the assistant does not have."""

    def understood(step: Checkpoint) -> Expectation:
        try:
            return understand(step.expect, assistant)
        except ScriptError as error:
            raise step.place.error(f"expect.{error}", "expect", *error.key) from None

    return [understood(step) if isinstance(step, Checkpoint) else step for step in test.steps]


async def play(test: ConversationTest, sandbox: Sandbox) -> Result:
    checks: list[Check] = []
    steps = expectations(test, sandbox.deployment.assistant)
    async with sandbox.chat(test.customer, test.start) as chat:
        try:
            for step in steps:
                if isinstance(step, Burst):
                    await chat.play(step)
                    continue
                outcome = await chat.outcome()
                when = "" if step is steps[-1] else f"after message {len(outcome.exchanges)}, "
                checks += [Check(each.verdict, when + each.text) for each in judge(step, outcome)]
        except Refused as error:
            checks.append(Check("failed", f"the script could not go on. {error}"))
        outcome = await chat.outcome()
    return Result(outcome, [*checks, *(Check("failed", text) for text in outcome.troubles())])
