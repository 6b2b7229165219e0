"""One customer's conversation, with what was seen of it and what is stored side by side."""

import math
from collections import defaultdict

GO_BACK = "guided:carry_on"
LATE = "Noted late"
ADVICE, QUESTION, SEALED = "Get out.", "Seal your tally?", "Sealed."
TIMER_SET, TIMER_RANG = "I will ring.", "Ringing."
NOTICE, PARKED, WAITING = (
    "I've asked a person to take over",
    "something went wrong",
    "Your messages are saved",
)
AUTOMATION = "Thank you. We will be with you soon."


class Case:
    def __init__(self, seen, store, evidence):
        self.store = store
        self.channel, self.takeover, self.trapped = seen.channel, seen.takeover, seen.trapped
        self.quiet, self.hold = evidence.quiet_seconds, evidence.hold_seconds
        self.written = {each.mid: each for each in seen.written}
        self.received = seen.received
        self.alerts = evidence.alerts.get(store.conversation_id, [])
        self._havoc = evidence.havoc
        self.tries = defaultdict(list)
        """What reached the provider, by the id of the stored message."""
        for each in seen.tries:
            self.tries[each.message_id].append(each)
        self.sends = [each for each in store.messages if each.role != "customer" and not self.original(each)]
        """All that was to go to the customer: replies, safety texts and what staff wrote in the console."""
        self.answers = [each for each in store.replies if each.text != TIMER_RANG]
        """The replies to their messages."""
        self.handoffs = [each for each in self.answers if NOTICE in each.text or PARKED in each.text]
        stops = {each.turn_id for each in store.by("customer") if each.text == "stop"}
        self.opt_out = next(
            (each for each in self.answers if each.turn_id in stops and PARKED not in each.text), None
        )
        """The reply that confirmed their STOP."""

    def original(self, message):
        """What was written, for a stored message that came in a webhook. Telegram's ids get a prefix in the store."""
        mid = (message.external_id or "").rpartition(":")[2]
        return self.written.get(mid)

    def copies(self, send):
        return [each for each in self.tries[send.id] if each.arrived_at]

    def had_havoc(self, start, end):
        """Whether we were harming a process or the database at some moment between the two."""
        return any(began <= end and start <= ended for began, ended in self._havoc)

    def was_taken_over(self, at):
        """Whether staff may have had the conversation at that moment."""
        return bool(self.takeover) and self.takeover.asked_at < at < self.takeover.hand_back_done_at

    def end_of(self, handoff):
        """By when the customer had gone back to the assistant, or staff had stepped in."""
        went_back = {
            each.turn_id for each in self.store.by("customer") if self.original(each).button == GO_BACK
        }
        ends = [turn.started_at for turn in self.store.turns if turn.id in went_back]
        ends += [self.takeover.done_at] if self.takeover else []
        return min((at for at in ends if at > handoff.created_at), default=math.inf)

    def staff_were_told(self, words):
        return any(words in alert for alert in self.alerts)
