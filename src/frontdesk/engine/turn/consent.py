"""Consent: a tool that must be confirmed runs only on the person's yes to the runtime's own question."""

import math
from typing import Literal

from frontdesk.core.clock import HOUR
from frontdesk.core.draft import Consent
from frontdesk.core.errors import ToolError
from frontdesk.core.messages import Choice, Message
from frontdesk.core.phrases import Phrases
from frontdesk.core.records import records_in
from frontdesk.core.state import PendingConsent
from frontdesk.core.texts import escape
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.snapshot import Snapshot
from frontdesk.store.traces import Trace

Outcome = Literal["settled", "declined", "unrelated"]
_PREFIX = "consent:"


def choices(turn: Turn, consent: Consent) -> list[Choice]:
    return [Choice(f"{_PREFIX}{consent.nonce}:{answer}", turn.translate(answer)) for answer in ("yes", "no")]


def pending(turn: Turn, consent: Consent) -> PendingConsent:
    """The consent as the next turn needs it, with the versions that its records have after this commit."""
    seen, changes = turn.records.seen, turn.records.changes
    versions = {id: (seen[id].version if id in seen else 0) + (id in changes) for id in consent.records}
    return PendingConsent(consent.tool, consent.arguments, versions, consent.nonce, turn.now.timestamp())


async def settle(turn: Turn, snapshot: Snapshot, trace: Trace) -> Outcome:
    """Act on the answer to a pending question. Whatever the outcome, that question is over."""
    asked, (answer, *rest) = snapshot.conversation.state.consent, snapshot.inputs
    # Tapping a button twice counts as one message.
    is_alone = all(answer.picked and each.picked == answer.picked for each in rest)
    if not is_alone or answer.attachments:
        return "unrelated"
    button = f"{_PREFIX}{asked.nonce}" if asked else None
    if answer.picked and answer.picked.startswith(_PREFIX) and answer.picked.rpartition(":")[0] != button:
        turn.say("too_late")
        return "settled"
    if asked is None or asked.tool not in turn.assistant.tools:
        return "unrelated"
    tapped = answer.picked == f"{button}:yes"
    if not (tapped or _says_yes(turn, answer, asked.tool)):
        return (
            "declined"
            if answer.picked == f"{button}:no" or turn.texts.says(answer.text, "words.no")
            else "unrelated"
        )

    tool = turn.assistant.tools[asked.tool]
    try:
        arguments = await tool.bind(turn, asked.arguments)
        versions = {each.id: each.version for each in records_in(arguments.values())}
        in_time = turn.now.timestamp() - asked.asked_at <= HOUR
        if (
            in_time
            and versions == asked.records
            and (tapped or _written_after(answer, snapshot.last_said, f"{button}:yes"))
        ):
            trace.add("consent", tool=tool.name, arguments=asked.arguments)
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
