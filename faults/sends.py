"""Guarantee 5: what became of each message for a customer, by what the provider saw."""

from collections import Counter
from itertools import pairwise

from faults.case import TIMER_RANG

MOST_TRIES = 3
DOWN = "down"
"""A provider that fails every try of one message, however many there are."""
_FAILURES = {DOWN, "gateway error", "dropped", "timed out"}
"""The provider did not take the message, and did not say so. One that is merely slow has not failed."""
GIVEN_UP = "Open the conversation to send it again"

ARRIVED, LOST = "arrived", "were lost"
TAKEN_OVER, OPTED_OUT = "were withheld by a takeover", "were withheld by STOP"
FAILED, REFUSED = "the provider failed at every try", "the provider refused for good"


def a_reply_arrives_or_staff_are_told(case):
    sends = {each.id: each for each in case.sends}
    for each in case.received:
        if each.message_id not in sends or not each.text.startswith(sends[each.message_id].text):
            yield f"{each.text!r} was sent and is not stored"
    for send in case.sends:
        end, faults = fate(case, send), [each.fault for each in case.tries[send.id]]
        if end == LOST:
            yield f"{send.text!r} never arrived. It is {send.status}, and the provider's faults were {faults}"
        elif not _status_is_honest(case, send, end):
            yield f"{send.text!r} is {send.status}, and is among the sends that {end}"
        if end in (FAILED, REFUSED) and not case.staff_were_told(GIVEN_UP):
            yield f"{send.text!r} was given up on, and staff were not told"
        yield from _needless_repeats(case, send)


def fate(case, send):
    """Nothing that we did to our own processes or database comes into this."""
    tries = case.tries[send.id]
    failures = [each.fault for each in tries if each.fault in _FAILURES]
    if case.copies(send):
        return ARRIVED
    # If a kill hid the refusal from the server, the send is in doubt, and has another try to come.
    if tries and tries[-1].fault == "refused" and send.error:
        return REFUSED
    # A kill can end a try before it leaves. A provider that is down would have failed that one too.
    if len(failures) >= MOST_TRIES or (DOWN in failures and send.doubts >= MOST_TRIES):
        return FAILED
    if (
        case.takeover
        and send.role == "assistant"
        and _was_waiting(case, send, case.takeover.asked_at, case.takeover.done_at)
    ):
        return TAKEN_OVER
    if case.opt_out and send.text == TIMER_RANG and _was_waiting(case, send, *[case.opt_out.created_at] * 2):
        return OPTED_OUT
    return LOST


def figures(case):
    counts = Counter(f"sends that {fate(case, send)}" for send in case.sends)
    counts.update({f"sends that {LOST}": 0, f"sends on {case.channel.name}": len(case.sends)})
    for times, name in ((2, "twice"), (3, "three times")):
        repeated = sum(len(case.copies(send)) == times for send in case.sends)
        counts.update(
            {
                f"sends that arrived {name}": repeated,
                f"sends that arrived {name} on {case.channel.name}": repeated,
            }
        )
    return {**counts, "sends": len(case.sends), "sends in doubt": sum(each.doubts > 0 for each in case.sends)}


def _was_waiting(case, send, earliest, latest):
    """Whether it still had a try to come when something happened, between two moments, to withhold it."""
    later = [each for each in case.sends if each.id > send.id and not each.urgent]
    passed_over = any(each.at < earliest for other in later for each in case.tries[other.id])
    return not send.urgent and send.created_at < latest and send.doubts < MOST_TRIES and not passed_over


def _status_is_honest(case, send, end):
    if send.status == "unconfirmed":
        # A hand-back withdraws a reply whose try is still under way, without learning how that ends.
        tried_before_a_takeover = case.takeover and send.sent_at and send.sent_at < case.takeover.done_at
        return send.doubts > 0 or bool(tried_before_a_takeover)
    if end == ARRIVED:
        return send.status in ("sent", "delivered", "read")
    return send.status == ("failed" if end == REFUSED else "cancelled")


def _needless_repeats(case, send):
    copies = case.copies(send)
    if len(copies) > min(MOST_TRIES, send.doubts + 1):
        yield f"{send.text!r} arrived {len(copies)} times, with {send.doubts} tries in doubt"
    for first, second in pairwise(copies):
        was_answered = first.fault is None or first.fault.startswith("slow")
        if was_answered and not case.had_havoc(first.at, second.at):
            yield f"{send.text!r} arrived again, though nothing had put it in doubt"
    if case.channel.has_receipts and not send.urgent:
        for first, second in pairwise(case.tries[send.id]):
            # The wait starts when the server begins to doubt, which may be a little before the try lands.
            if (first.arrived_at or first.fault in _FAILURES) and second.at < first.at + case.hold / 2:
                yield f"{send.text!r} was tried again with no wait for a receipt"
    if any(each.receipt_acknowledged_at and each.receipt_acknowledged_at < send.sent_at for each in copies):
        yield f"{send.text!r} was tried again after its receipt"
