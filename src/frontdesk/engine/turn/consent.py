"""Consent: a tool that must be confirmed runs only on the person's yes to the runtime's own question."""

import math
from dataclasses import asdict
from typing import Any, Literal

from frontdesk.core.clock import HOUR
from frontdesk.core.draft import Consent
from frontdesk.core.errors import ToolError
from frontdesk.core.messages import Choice, Message
from frontdesk.core.phrases import Phrases
from frontdesk.core.records import Record
from frontdesk.core.texts import escape
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.attempt import Run

Outcome = Literal["settled", "declined", "unrelated"]
_PREFIX = "consent:"


def choices(turn: Turn, consent: Consent) -> list[Choice]:
    return [Choice(f"{_PREFIX}{consent.nonce}:{answer}", turn.translate(answer)) for answer in ("yes", "no")]


def stored(turn: Turn, consent: Consent) -> dict[str, Any]:
    """The consent as the next turn needs it, with the versions that its records have after this commit."""
    seen, changes = turn.records.seen, turn.records.changes
    versions = {id: (seen[id].version if id in seen else 0) + (id in changes) for id in consent.records}
    return {**asdict(consent), "records": versions, "asked_at": turn.now.timestamp()}


async def settle(run: Run, pending: dict[str, Any] | None) -> Outcome:
    """Act on the answer to a pending question. Whatever the outcome, that question is over."""
    turn, answer = run.turn, run.only_input()
    if answer is None or answer.attachments:
        return "unrelated"
    button = f"{_PREFIX}{pending['nonce']}" if pending else None
    if answer.picked and answer.picked.startswith(_PREFIX) and answer.picked.rpartition(":")[0] != button:
        turn.say("too_late")
        return "settled"
    if pending is None or pending["tool"] not in turn.assistant.tools:
        return "unrelated"
    tapped = answer.picked == f"{button}:yes"
    if not (tapped or _says_yes(turn, answer, pending["tool"])):
        return (
            "declined"
            if answer.picked == f"{button}:no" or turn.texts.says(answer.text, "words.no")
            else "unrelated"
        )

    tool = turn.assistant.tools[pending["tool"]]
    try:
        arguments = await tool.bind(turn, pending["arguments"])
        versions = {each.id: each.version for each in arguments.values() if isinstance(each, Record)}
        in_time = turn.now.timestamp() - pending["asked_at"] <= HOUR
        if (
            in_time
            and versions == pending["records"]
            and (tapped or _written_after(answer, run.last_said, f"{button}:yes"))
        ):
            run.trace.add("consent", tool=tool.name, arguments=pending["arguments"])
            await tool.run(turn, arguments)
        else:
            await tool.call(turn, arguments)  # They meant yes, but not provably to this. Ask afresh.
    except ToolError as error:
        turn.say(escape(error.args[0]))
    if not turn.settled:
        turn.say("done")
    return "settled"


def _says_yes(turn: Turn, answer: Message, tool: str) -> bool:
    """ "Yes, delete it" is a yes only to the tool that lists "delete it"."""
    if answer.picked or answer.edited or answer.quote or "?" in answer.text or len(answer.text) > 100:
        return False
    listed = (*turn.texts.phrases("words.yes").listed, *turn.texts.phrases(f"yes_words.{tool}").listed)
    return Phrases(listed).make_up(answer.text, padding=turn.texts.phrases("words.padding"))


def _written_after(answer: Message, question: Message | None, button: str) -> bool:
    if (
        question is None
        or all(choice.id != button for choice in question.choices)
        or not answer.answers(question)
    ):
        return False
    written, sent = answer.sent_at or 0, question.sent_at or math.inf
    # Providers stamp a message in whole seconds, or in milliseconds.
    return written >= (math.floor(sent) if written == int(written) else sent - 0.001)
