"""Playing one script: its messages, its customer and its judge, with their models live or replayed."""

from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING

from frontdesk.config import AssistantConfig
from frontdesk.core.assistant import Assistant
from frontdesk.engine.desk import connect_models
from frontdesk.engine.inbound.local_chat import Refused
from frontdesk.llm.prompts import Usage
from frontdesk.testing.conversations.checks import (
    Check,
    Expectation,
    Outcome,
    Verdict,
    counted,
    judge,
    understand,
)
from frontdesk.testing.conversations.expect import ScriptError
from frontdesk.testing.conversations.files import Burst, Checkpoint, ConversationTest, Improvise
from frontdesk.testing.conversations.recording import AGAIN, Recorder
from frontdesk.testing.conversations.roles import Role, RoleFailed, next_move, rule_on
from frontdesk.testing.conversations.sandbox import Chat, Sandbox

if TYPE_CHECKING:
    from frontdesk.llm.chain import Chain

Models = Mapping[str, Sequence[str]]
"""The names for each role that has any: "assistant", "customer" and "judge"."""
Step = Burst | Improvise | Expectation


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    checks: Sequence[Check]
    spent: Sequence[Usage] = ()
    """On the customer and the judge."""

    def texts(self, verdict: Verdict) -> list[str]:
        return [check.text for check in self.checks if check.verdict == verdict]

    @property
    def verdict(self) -> Verdict:
        """With nothing judged, nothing has passed."""
        return "failed" if self.texts("failed") else "passed" if self.texts("passed") else "unjudged"


def expectations(test: ConversationTest, assistant: Assistant) -> list[Step]:
    """The script's steps, ready to play. Raises `ScriptError` if it names what the assistant does not have."""

    def understood(step: Checkpoint) -> Expectation:
        try:
            return understand(step.expect, assistant)
        except ScriptError as error:
            raise step.place.error(f"expect.{error}", "expect", *error.key) from None

    return [understood(step) if isinstance(step, Checkpoint) else step for step in test.steps]


async def play(test: ConversationTest, sandbox: Sandbox, models: Models, recorder: Recorder | None) -> Result:
    steps = expectations(test, sandbox.deployment.assistant)
    spent: list[Usage] = []
    config = sandbox.deployment.config
    # The assistant's model settings may mean nothing to another provider.
    plain = config.model_copy(update={"model_settings": {}})
    async with AsyncExitStack() as cleanup:
        chains = {
            role: _connect(role, names, config if role == "assistant" else plain, recorder, cleanup)
            for role, names in models.items()
        }
        start = recorder.recording.start if recorder else test.start
        chat = await cleanup.enter_async_context(
            sandbox.chat(test.customer, start, models.get("assistant", ()), chains.pop("assistant", None))
        )
        if "customer" not in chains and any(isinstance(step, Improvise) for step in steps):
            unplayed = Check("unjudged", "not played: it has a brief, which needs --customer MODEL")
            return Result(await chat.outcome(), [unplayed])
        roles = {role: Role(role, chain, spent) for role, chain in chains.items()}
        checks = await _play_steps(test, steps, chat, roles, recorder)
        outcome = await chat.outcome()
    if recorder:
        recorder.finish()
        if recorder.misfit:  # Whatever else failed may only follow from this.
            return Result(
                outcome, [Check("failed", f"the recording no longer fits: {recorder.misfit}. {AGAIN}")]
            )
    return Result(outcome, [*checks, *(Check("failed", text) for text in outcome.troubles())], spent)


async def _play_steps(
    test: ConversationTest,
    steps: Sequence[Step],
    chat: Chat,
    roles: Mapping[str, Role],
    recorder: Recorder | None,
) -> list[Check]:
    checks: list[Check] = []
    try:
        for step in steps:
            if recorder and recorder.misfit:
                break
            match step:
                case Burst():
                    await chat.play(step)
                case Improvise():
                    checks += await _improvise(step, test, chat, roles["customer"])
                case Expectation():
                    outcome = await chat.outcome()
                    when = "" if step is steps[-1] else f"after message {len(outcome.exchanges)}, "
                    found = await _check(step, outcome, roles.get("judge"))
                    checks += [Check(each.verdict, when + each.text) for each in found]
    except (Refused, RoleFailed) as error:
        checks.append(Check("failed", f"the script could not go on. {error}"))
    return checks


async def _improvise(step: Improvise, test: ConversationTest, chat: Chat, player: Role) -> list[Check]:
    turns = 0
    while move := await next_move(player, step.brief, test.customer, await chat.outcome()):
        if turns == step.max_turns:
            return [Check("failed", f"max_turns: the customer was not done after {counted(turns, 'turn')}")]
        await chat.play(move)
        turns += 1
    return []


async def _check(step: Expectation, outcome: Outcome, model: Role | None) -> list[Check]:
    checks = judge(step, outcome)
    if not (model and step.expect.checks):
        return checks
    try:
        rulings = await rule_on(model, step.expect.checks, outcome)
    except RoleFailed as error:
        return [*checks, Check("failed", f"checks: {error}")]
    return [*(each for each in checks if each.verdict != "unjudged"), *rulings]


def _connect(
    role: str,
    names: Sequence[str],
    config: AssistantConfig,
    recorder: Recorder | None,
    cleanup: AsyncExitStack,
) -> "Chain":
    from frontdesk.testing.conversations.recorded_chain import RecordedChain

    chain = connect_models(() if recorder and recorder.replaying else names, config, cleanup)
    return RecordedChain(chain, recorder, role) if recorder else chain
