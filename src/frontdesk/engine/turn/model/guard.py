"""The guard on every model reply: no link, number or action that the model made up."""

from dataclasses import dataclass

from frontdesk.core.forms import Form
from frontdesk.core.records import Record
from frontdesk.engine.turn.attempt import Attempt
from frontdesk.engine.turn.model.prompt import for_model
from frontdesk.engine.turn.sources.evidence import OWN
from frontdesk.knowledge.citations import Sentence, split_sentences
from frontdesk.knowledge.citations.claim_meanings import Deed, words_of
from frontdesk.knowledge.citations.claims import Claim, deeds_named, find_claims, might_hold_claims
from frontdesk.knowledge.citations.identifiers import (
    find_identifiers,
    is_given,
    might_hold_identifiers,
    plain,
)
from frontdesk.llm.prompts import Prompt

_MOST_RECORDS = 20
_NAMES = {"link": "link", "email": "email address", "phone": "phone number", "reference": "reference number"}


@dataclass(frozen=True)
class Invention:
    kind: str
    """The kind of identifier, or "action"."""
    written: str

    @property
    def reason(self) -> str:
        if self.kind == "action":
            return f'it says "{self.written}", but no tool did that'
        return f"the {_NAMES[self.kind]} {self.written} is in nothing that you were given"


class Guard:
    """Needs no model and no thread. It reads what the model was given only if a reply looks suspicious."""

    def __init__(self, attempt: Attempt, prompt: Prompt) -> None:
        self._attempt = attempt
        self._prompt = prompt
        self.tool_errors: list[str] = []
        self.tool_acted = False
        """Whether a tool ran that returned and staged nothing, so that its work must have been done elsewhere."""

    async def inventions(self, reply: str) -> list[Invention]:
        if not _is_suspicious(reply):
            return []
        sentences, turn = split_sentences(reply), self._attempt.turn
        found = [invention for each in sentences for invention in self.in_sentence(each)]
        if any(each.kind == "action" for each in found):
            # An assistant that writes its own context may not have read the record that backs the claim.
            for type in turn.assistant.record_types.values():
                await turn.records.find(type, limit=_MOST_RECORDS)
            found = [invention for each in sentences for invention in self.in_sentence(each)]
        return found

    def in_sentence(self, sentence: Sentence) -> list[Invention]:
        if not _is_suspicious(sentence.text):
            return []
        identifiers = list(find_identifiers(sentence.text))
        given = self._given() if identifiers else ""
        found = [Invention(each.kind, each.written) for each in identifiers if not is_given(each, given)]
        if self.tool_acted:
            return found
        # What a cited sentence says of others is a fact, and the judge rules on it.
        cited = any(id in self._attempt.evidence.sources for id in sentence.cites)
        claims = [each for each in find_claims(sentence.text) if each.own or not cited]
        return found + [Invention("action", each.verb) for each in claims if not self._is_backed(each)]

    def _given(self) -> str:
        attempt, prompt, evidence = self._attempt, self._prompt, self._attempt.evidence
        changed = [for_model(each.after) for each in attempt.turn.records.changes.values() if each.after]
        texts = [
            attempt.deployment.instructions,
            *(f"{tool.name} {tool.description}" for tool in attempt.turn.assistant.tools.values()),
            *(text for _, text in prompt.history),
            prompt.text,
            *(evidence.text(id) or "" for id in (OWN, *evidence.sources)),
            *self.tool_errors,
            str(changed),
        ]
        return plain("\n".join(texts).replace("\\n", "\n"))  # Results are JSON, which escapes line breaks.

    def _is_backed(self, claim: Claim) -> bool:
        return self._is_stored(claim.deed) or self._was_reported(claim)

    def _is_stored(self, deed: Deed) -> bool:
        turn = self._attempt.turn
        draft, changes = turn.draft, turn.records.changes
        kept = [*turn.records.seen.values(), *(each.after for each in changes.values() if each.after)]
        complete = any(map(_is_complete, kept))
        acted = bool(draft.effects or any(each and not each.follow_up for each in draft.timers.values()))
        match deed:
            case "saved":
                return bool(acted or kept or turn.memory != self._attempt.conversation.state.memory)
            case "completed":
                return acted or complete
            case "changed":
                return bool(acted or changes or None in draft.timers.values())
            case "told":
                return bool(acted or complete or draft.alerts or draft.handoff or draft.links or turn.hazards)
            case "outside":
                return bool(draft.effects)

    def _was_reported(self, claim: Claim) -> bool:
        """By a record or a tool's result, by an earlier reply, or by the person of their own doings."""
        turn, evidence = self._attempt.turn, self._attempt.evidence
        records = [each.text for each in evidence.sources.values() if each.kind == "record"]
        if claim.deed in deeds_named("\n".join([*records, evidence.results()])):
            return True
        ours = [text for role, text in self._prompt.history if role == "assistant"]
        if claim.deed == "changed" and not claim.own and turn.translate("done") in ours:
            return True
        if any(claim.deed == each.deed for text in ours for each in _claims_in(text)):
            return True
        if claim.own:  # "We moved in May" is no action of this turn's, if it is what we were told.
            told = [self._attempt.deployment.instructions, *(each.text for each in evidence.sources.values())]
            return any(claim == each for text in told for each in _claims_in(text))
        theirs = [each.text for each in (*turn.history, *turn.inputs) if each.role == "customer"]
        return any(claim.verb == each.verb for text in theirs for each in _claims_in(text))


def _is_suspicious(text: str) -> bool:
    words = words_of(text)
    return might_hold_identifiers(text, words) or might_hold_claims(text, words)


def _claims_in(text: str) -> list[Claim]:
    return [claim for each in split_sentences(text) for claim in find_claims(each.text)]


def _is_complete(record: Record) -> bool:
    return not (isinstance(record, Form) and record.status == "pending")
