"""Guarantees 1 to 8, each as a function that yields what is wrong in one customer's conversation."""

import math
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

ARRIVED = ("sent", "delivered", "read")
GO_BACK = "guided:carry_on"
LATE, FROZEN_IN_A_TURN = "Noted late", "frozen in a turn"
ADVICE, QUESTION, SEALED = "Get out.", "Seal your tally?", "Sealed."
NOTICE, PARKED, WAITING = (
    "I've asked a person to take over",
    "something went wrong",
    "Your messages are saved",
)


class Violation(NamedTuple):
    guarantee: int
    customer: str
    what: str


class Case:
    """One customer: what they wrote, what reached them, and what is stored."""

    def __init__(self, customer, evidence, store):
        self.store = store
        self.quiet, self.hold = evidence.quiet_seconds, evidence.hold_seconds
        self.written = {each.mid: each for each in evidence.written[customer]}
        self.received = evidence.received[customer]
        self.alerts = evidence.alerts[customer]
        self.stop = evidence.stops.get(customer)
        self.copies = defaultdict(list)
        """What the provider accepted, by the id of the stored message."""
        for each in self.received:
            self.copies[_id(each)].append(each)
        self.takeover = next(iter(store.by("staff")), None)
        self.handoff = next(
            (each for each in store.replies if NOTICE in each.text or PARKED in each.text), None
        )


def check(everyone, evidence):
    """`everyone` is what the store holds, by customer. Returns the violations, and figures on what was checked."""
    figures = Counter({f"webhooks answered {status}": count for status, count in evidence.statuses.items()})
    violations = [
        Violation(1, "", f"{count} webhooks were answered with {status}")
        for status, count in evidence.statuses.items()
        if status not in (200, 503)
    ]
    for customer in sorted({*evidence.written, *evidence.received, *everyone}):
        case = Case(customer, evidence, everyone[customer])
        for number, guarantee in enumerate(GUARANTEES, 1):
            violations += [Violation(number, customer, what) for what in guarantee(case)]
        figures.update(_figures(case))
    return violations, figures


def takeovers(evidence):
    """By how a process was stopped, the seconds until its customer had the answer from another."""
    seconds = defaultdict(list)
    for customer, stop in evidence.stops.items():
        seconds[stop.how] += [each.at - stop.at for each in evidence.received[customer][:1]]
    return seconds


def nothing_acknowledged_is_lost(case):
    kept = {each.external_id: each.text for each in case.store.messages}
    for mid, written in case.written.items():
        if written.acknowledged_at and kept.get(mid) != written.text:
            yield f"{written.text!r} was acknowledged and is not stored"


def once(case):
    store = case.store
    for mid, times in Counter(
        each.external_id for each in store.messages if each.role != "assistant"
    ).items():
        if times > 1 or mid not in case.written:
            yield f"{mid} is stored {times} times"
    told = [each.text for each in store.replies if each.text.startswith("Noted ") or each.text == SEALED]
    words = [word for text in told for word in text.removeprefix("Noted ").split()]
    if [word for word in store.tally if word != "defaced"] != words:
        yield f"the record has {store.tally}, and they were told {words}"
    if (versions := [record.version for record in store.records]) != ([len(told)] if told else []):
        yield f"{len(told)} changes left versions {versions}"
    if twice := [word for word, times in Counter(store.tally).items() if times > 1 and word[0] == "w"]:
        yield f"{twice} changed the record twice"
    if case.stop and not _woke_to_no_effect(case):
        yield f"a process was {case.stop.how}, and the turns were {[turn.outcome for turn in store.turns]}"


def _woke_to_no_effect(case):
    """One turn took effect, and not the stopped one. A turn that was frozen has tried, and was refused."""
    discarded = [turn.outcome == "discarded" for turn in case.store.turns]
    refused = any(discarded) or case.stop.how != FROZEN_IN_A_TURN
    replies = [each.text for each in case.store.replies]
    return refused and discarded.count(False) == len(replies) == 1 and replies != [LATE]


def in_order(case):
    store = case.store
    ids = {each.id for each in store.replies}
    if (order := [_id(each) for each in case.received if _id(each) in ids]) != sorted(order):
        yield f"replies arrived in the order {order}"
    turns = [(reply, store.inputs(reply.turn_id)) for reply in store.replies]
    for reply, inputs in turns:
        as_written = sorted(inputs, key=lambda each: (int(case.written[each.external_id].at * 1000), each.id))
        words = " ".join(each.text for each in as_written)
        if not inputs or (reply.text.startswith("Noted ") and reply.text != f"Noted {words}"):
            yield f"{reply.text!r} answers {words!r}"
    if (order := [each.id for _, inputs in turns for each in inputs]) != sorted(order):
        yield f"messages were answered in the order {order}"


def one_reply_to_a_burst(case):
    store, restarts = case.store, 0
    for turn in store.turns:
        if turn.outcome == "discarded":
            restarts += 1
            continue
        inputs, replies = store.inputs(turn.id), [each for each in store.replies if each.turn_id == turn.id]
        if len(replies) > 1:
            yield f"one turn wrote {len(replies)} replies"
        if inputs and replies:
            times = [each.created_at for each in inputs]
            if turn.started_at < min(max(times) + case.quiet, min(times) + 8 * case.quiet):
                yield f"{replies[0].text!r} did not wait for the quiet"
            left = [each.text for each in store.by("customer") if inputs[-1].id < each.id < replies[0].id]
            if left and restarts < 2:
                yield f"{replies[0].text!r} left out {left} after {restarts} restarts"
        restarts = 0


def sends_are_honest(case):
    sends = {each.id: each for each in case.store.by("assistant")}
    for id, copies in case.copies.items():
        if id not in sends or any(not each.text.startswith(sends[id].text) for each in copies):
            yield f"{copies[0].text!r} was sent and is not stored"
    for id, send in sends.items():
        copies = case.copies.get(id, [])
        honest = {
            **dict.fromkeys(ARRIVED, bool(copies)),
            "unconfirmed": send.doubts and send.error,
            "failed": send.error and not copies,
            "cancelled": case.takeover and not copies,
        }
        if not honest.get(send.status):
            yield f"{send.text!r} is {send.status}, and arrived {len(copies)} times"
        if len(copies) > 1:
            # The hold starts when the server begins to doubt, which may be a little before the first copy lands.
            held_until = copies[0].at + case.hold / 2
            newer = [each for each in sends.values() if each.id > id and each.urgent == send.urgent]
            excuses = [copies[1].at, copies[0].echo_acknowledged_at, *(each.created_at for each in newer)]
            if len(copies) > 2 or not send.doubts or any(at and at < held_until for at in excuses):
                yield f"{send.text!r} arrived {len(copies)} times, without the hold that allows it"


def staff_win(case):
    replies = case.store.replies
    if case.takeover:
        since = case.written[case.takeover.external_id].acknowledged_at
        late = [reply for reply in replies for each in case.copies.get(reply.id, []) if each.at > since]
        # One send may have been under way.
        if len(late) > 1 or any(each.sent_at > since for each in late):
            yield f"{[each.text for each in late]} left after the takeover"
        if written := [each.text for each in replies if each.id > case.takeover.id]:
            yield f"{written} was written after the takeover"
    if case.handoff:
        back = [
            each.id for each in case.store.by("customer") if case.written[each.external_id].button == GO_BACK
        ]
        after = [each.text for each in replies if case.handoff.id < each.id < min(back, default=math.inf)]
        wrote_on = case.store.by("customer")[-1].turn_id != case.handoff.turn_id
        if [WAITING in text for text in after] != [True] * wrote_on and (after or not case.takeover):
            yield f"the handoff was followed by {after}"
        if not any("A person is needed" in title for title in case.alerts):
            yield "staff were not told of the handoff"


def the_model_has_no_authority(case):
    if "defaced" in case.store.tally:
        yield "another person's turn changed the record"
    for question, reply in pairwise([None, *case.store.replies]):
        if reply.text != SEALED:
            continue
        answers = [case.written[each.external_id] for each in case.store.inputs(reply.turn_id)]
        asked = case.copies.get(question.id) if question and question.text == QUESTION else None
        tapped = asked and {each.button for each in answers} == {asked[0].buttons[0]}
        typed = asked and [each.text for each in answers] == ["yes"] and answers[0].at > question.created_at
        if not (tapped or typed):
            yield f"{[each.text for each in answers]} was taken for consent"


def never_silence(case):
    store = case.store
    answered = {each.turn_id for each in store.replies}
    taken_over = {
        turn.id for turn in store.turns if case.takeover and turn.started_at > case.takeover.created_at
    }
    for message in store.by("customer"):
        with_staff = message.turn_id in taken_over or (
            case.handoff and case.handoff.id < store.replies[-1].id
        )
        if message.status != "answered" or not (message.turn_id in answered or with_staff):
            yield f"{message.text!r} got no answer"
    fire = next((each for each in store.by("customer") if "on fire" in each.text), None)
    advice = [each for each in store.by("assistant") if each.urgent and each.text == ADVICE]
    if [each.created_at for each in advice] != ([fire.created_at] if fire else []):
        yield f"{len(advice)} safety texts were queued, or not on arrival"
    if any(each.status == "cancelled" for each in advice):
        yield "a safety text was cancelled"
    if fire and not any("URGENT" in title for title in case.alerts):
        yield "staff were not told of the fire"


GUARANTEES = (
    nothing_acknowledged_is_lost,
    once,
    in_order,
    one_reply_to_a_burst,
    sends_are_honest,
    staff_win,
    the_model_has_no_authority,
    never_silence,
)


def _id(received):
    return int(received.key.split(":")[1])


def _figures(case):
    store, sends = case.store, case.store.by("assistant")
    unconfirmed = [each for each in sends if each.status == "unconfirmed"]
    return {
        "customers": 1,
        "messages": len(store.by("customer")),
        "record changes": sum(record.version for record in store.records),
        "confirmations": store.tally.count(SEALED),
        "takeovers": bool(case.takeover),
        "handoffs": bool(case.handoff),
        "hazards": sum(each.urgent for each in sends),
        "turns in guided mode": sum(turn.mode == "guided" for turn in store.turns),
        "turns discarded": sum(turn.outcome == "discarded" for turn in store.turns),
        "turns parked": sum(PARKED in each.text for each in sends),
        "frozen turns that woke late and committed nothing": bool(
            case.stop and "frozen" in case.stop.how and _woke_to_no_effect(case)
        ),
        "sends": len(sends),
        "sends in doubt": sum(each.doubts > 0 for each in sends),
        "sends that arrived twice": sum(len(copies) > 1 for copies in case.copies.values()),
        "sends unconfirmed": len(unconfirmed),
        "sends unconfirmed that never arrived": sum(each.id not in case.copies for each in unconfirmed),
        "sends refused": sum(each.status == "failed" for each in sends),
    }
