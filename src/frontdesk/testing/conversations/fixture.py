"""What the `converse` fixture gives a test. Its methods block, so a test needs no asyncio plugin."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any
from unittest import mock

from anyio.from_thread import BlockingPortal, start_blocking_portal

from frontdesk.config import AssistantConfig, Config, load_config, validate
from frontdesk.core.assistant import Assistant
from frontdesk.core.errors import ConfigError
from frontdesk.core.records import R
from frontdesk.engine.setup.deployment import narrowed
from frontdesk.testing.conversations.checks import Outcome, judge, spending, understand
from frontdesk.testing.conversations.expect import Expect
from frontdesk.testing.conversations.files import Burst, Customer, read_action
from frontdesk.testing.conversations.runner import transcript
from frontdesk.testing.conversations.sandbox import UNUSED, Chat, Sandbox
from frontdesk.testing.script import Script


class Converse:
    """Starts conversations, each in a store of its own."""

    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self._folder = folder
        self._cleanup = cleanup
        self._portal = cleanup.enter_context(start_blocking_portal())
        self._count = 0
        cleanup.enter_context(mock.patch.dict(os.environ))  # Reading a configuration also reads its .env.

    def __call__(
        self,
        assistant: Assistant | str | None = None,
        *,
        model: str | Sequence[str] | Script = "guided",
        config: str | Path | None = None,
        knowledge: str | Path | Sequence[str | Path] = (),
        customer: dict[str, str] | None = None,
        start: datetime | None = None,
        **options: Any,
    ) -> "BlockingChat":
        """`assistant` may be a name in the configuration, or be left out if that has only one.

        `options` are keys of its `[assistants.NAME]` table, such as `settings`.
        """
        if isinstance(assistant, Assistant):
            site = Config(assistants={"assistant": AssistantConfig(use=assistant)})
        else:
            site = load_config(Path(config) if config else None, without=UNUSED)
            if assistant is None and len(site.assistants) != 1:
                raise ConfigError("Give converse() an Assistant, or the name of one.")
            site = narrowed(site, assistant or next(iter(site.assistants)))
        if isinstance(model, Script):
            model = self._scripted(model)
        [(name, table)] = site.assistants.items()
        table = validate(AssistantConfig, {**dict(table), **options, "model": model})
        site = site.model_copy(update={"assistants": {name: table}})
        self._count += 1
        paths = [knowledge] if isinstance(knowledge, str | Path) else knowledge
        sandbox = Sandbox(site, self._folder / str(self._count), [Path(each) for each in paths])
        opening = sandbox.chat(validate(Customer, customer or {}), start)
        chat = self._cleanup.enter_context(self._portal.wrap_async_context_manager(opening))
        return BlockingChat(chat, sandbox, self._portal)

    def _scripted(self, script: Script) -> str:
        from frontdesk.testing.simulator import Simulator

        simulator = self._cleanup.enter_context(self._portal.wrap_async_context_manager(Simulator()))
        simulator.model.script = script
        os.environ.update(simulator.environment)
        return "openai:scripted"


class BlockingChat:
    def __init__(self, chat: Chat, sandbox: Sandbox, portal: BlockingPortal) -> None:
        self._chat = chat
        self._deployment = sandbox.deployment
        self._portal = portal

    @property
    def outcome(self) -> Outcome:
        return self._portal.call(self._chat.outcome)

    @property
    def spent(self) -> str:
        """Model calls, tokens and dollars, as the report words them."""
        return spending(self.outcome.steps("model"))

    def say(self, *messages: str) -> str:
        """Send messages as a script writes them. Several are one burst. Returns the text of the answer."""
        __tracebackhide__ = True
        self._portal.call(self._chat.play, Burst([read_action(text) for text in messages], messages))
        outcome = self.outcome
        self._fail_on(outcome.troubles(), outcome)
        return "\n\n".join(reply.text for reply in outcome.latest)

    def tap(self, label: str) -> str:
        return self.say(f"[tap {label}]")

    def wait(self, duration: str) -> str:
        """Move the clock on, such as by "30h". Returns what was sent meanwhile."""
        return self.say(f"[wait {duration}]")

    def records(self, type: type[R]) -> list[R]:
        """The person's own, oldest first."""
        return [each for found in self.outcome.records.values() for each in found if isinstance(each, type)]

    def expect(self, **expected: Any) -> None:
        """Check the keys of a script's `expect`. A failure shows the transcript."""
        __tracebackhide__ = True
        outcome = self.outcome
        checks = judge(understand(validate(Expect, expected), self._deployment.assistant), outcome)
        self._fail_on(
            [f"{each.verdict}: {each.text}" for each in checks if each.verdict != "passed"], outcome
        )

    def _fail_on(self, problems: Sequence[str], outcome: Outcome) -> None:
        __tracebackhide__ = True
        if problems:
            raise AssertionError("\n".join([*problems, "", *transcript(outcome, self._deployment.title)]))
