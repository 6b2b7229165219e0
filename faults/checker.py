"""Guarantees 1 to 8, each as a function that yields what is wrong in one customer's conversation."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from faults import sends
from faults.case import (
    ADVICE,
    AUTOMATION,
    LATE,
    PARKED,
    QUESTION,
    SEALED,
    TIMER_RANG,
    TIMER_SET,
    WAITING,
    Case,
)

FROZEN_IN_A_TURN = "frozen in a turn"


class Violation(NamedTuple):
    guarantee: int
    customer: str
    what: str


def check(everyone, evidence):
    """`everyone` is what the store holds, by customer. Returns the violations, and figures on what was checked."""
    figures, violations = Counter(), []
    for name, statuses in (("webhooks", evidence.statuses), ("console requests", evidence.console_statuses)):
        for status, count in statuses.items():
            figures[f"{name} answered {status}"] = count
            if status not in (200, 503):
                violations.append(Violation(1, "", f"{count} {name} were answered with {status}"))
    for customer in everyone.keys() - evidence.customers.keys():
        violations.append(Violation(2, customer, "is stored, and never wrote"))
    for customer, seen in evidence.customers.items():
        case = Case(seen, everyone[customer], evidence)
        for number, guarantee in enumerate(GUARANTEES, 1):
            violations += [Violation(number, customer, what) for what in guarantee(case)]
        figures.update(_figures(case) | sends.figures(case))
    return violations, figures


def recoveries(evidence):
    """By how a process was stopped, the seconds until its customer had the answer from another."""
    seconds = defaultdict(list)
    for seen in evidence.customers.values():
        if seen.trapped:
            seconds[seen.trapped.how] += [each.arrived_at - seen.trapped.at for each in seen.received[:1]]
    return seconds


def nothing_acknowledged_is_lost(case):
    kept = {original.mid: each.text for each in case.store.messages if (original := case.original(each))}
    for mid, written in case.written.items():
        if written.acknowledged_at and not kept.get(mid, "").endswith(written.text):
            yield f"{written.text!r} was acknowledged and is not stored"
    for text in case.takeover.replies if case.takeover else ():
        if all(each.text != text for each in case.store.by("staff")):
            yield f"the console took {text!r}, and it is not stored"


def once(case):
    store = case.store
    names = [each.external_id for each in store.by("customer")] + [each.text for each in store.by("staff")]
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        yield f"{twice} is stored more than once"
    told = [each.text for each in store.replies if each.text.startswith("Noted ") or each.text == SEALED]
    words = [word for text in told for word in text.removeprefix("Noted ").split()]
    if [word for word in store.tally if word != "defaced"] != words:
        yield f"the record has {store.tally}, and they were told {words}"
    if (versions := [record.version for record in store.of_kind("Tally")]) != ([len(told)] if told else []):
        yield f"{len(told)} changes left versions {versions}"
    if twice := [word for word, times in Counter(store.tally).items() if times > 1 and word[0] == "w"]:
        yield f"{twice} changed the record twice"
    if case.trapped and not _woke_to_no_effect(case):
        yield f"a process was {case.trapped.how}, and the turns were {[turn.outcome for turn in store.turns]}"
    yield from _a_timer_rings_once(case)


def _a_timer_rings_once(case):
    """It makes a record whatever happens. It says so too, unless staff have taken over or they have said STOP."""
    asked, said = (
        [each for each in case.store.replies if each.text == text] for text in (TIMER_SET, TIMER_RANG)
    )
    rings = case.store.of_kind("Ring")
    if len(rings) + case.staff_were_told("The timer ring failed") != len(asked):
        yield f"{len(asked)} timers were set, and {len(rings)} rang"
    if any(ring.created_at < case.store.data(ring)["due_at"] for ring in rings):
        yield "a timer rang early"
    due = [
        ring
        for ring in rings
        if not (
            case.was_taken_over(ring.created_at)
            or (case.opt_out and case.opt_out.created_at < ring.created_at)
        )
    ]
    if not len(due) <= len(said) <= len(rings):
        yield f"{len(rings)} timers rang, and they were told of {len(said)}"


def _woke_to_no_effect(case):
    """One turn took effect, and not the stopped one. A turn that was frozen has tried, and was refused."""
    discarded = [turn.outcome == "discarded" for turn in case.store.turns]
    refused = any(discarded) or case.trapped.how != FROZEN_IN_A_TURN
    replies = [each.text for each in case.store.replies]
    return refused and discarded.count(False) == len(replies) == 1 and replies != [LATE]


def in_order(case):
    store = case.store
    ids = {each.id for each in case.sends if not each.urgent}
    if (order := [each.message_id for each in case.received if each.message_id in ids]) != sorted(order):
        yield f"replies arrived in the order {order}"
    turns = [(reply, store.inputs(reply.turn_id)) for reply in case.answers]
    for reply, inputs in turns:
        as_written = sorted(inputs, key=lambda each: (_stamp(case, each), each.id))
        words = " ".join(each.text for each in as_written)
        if not inputs or (reply.text.startswith("Noted ") and reply.text != f"Noted {words}"):
            yield f"{reply.text!r} answers {words!r}"
    if (order := [each.id for _, inputs in turns for each in inputs]) != sorted(order):
        yield f"messages were answered in the order {order}"


def _stamp(case, message):
    """When the provider says that it was written. A tap on Telegram has only the time of its arrival."""
    written = case.original(message)
    return (
        message.sent_at
        if written.button and case.channel.name == "telegram"
        else case.channel.stamp(written.at)
    )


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


def staff_win(case):
    if takeover := case.takeover:
        earlier = [each for each in case.store.replies if each.created_at < takeover.hand_back_asked_at]
        if late := _left_after(case, earlier, takeover.done_at):
            yield f"{late} left after the takeover"
        if written := [each.text for each in earlier if each.created_at > takeover.done_at]:
            yield f"{written} was written after the takeover"
    rang = [each for each in case.store.replies if each.text == TIMER_RANG]
    if case.opt_out and (late := _left_after(case, rang, case.opt_out.created_at)):
        yield f"{late} left after STOP"
    for handoff in case.handoffs:
        yield from _a_handoff_is_acknowledged_once(case, handoff)
    if case.handoffs and not case.staff_were_told("A person is needed"):
        yield "staff were not told of the handoff"


def _left_after(case, replies, moment):
    """The texts of the tries that began after a moment. One try may have been under way at it."""
    late = [(reply, each) for reply in replies for each in case.tries[reply.id] if each.at > moment]
    if len(late) == 1 and late[0][0].sent_at <= moment:
        return []
    return [reply.text for reply, _ in late]


def _a_handoff_is_acknowledged_once(case, handoff):
    since, until = handoff.created_at, case.end_of(handoff)
    others = {handoff.turn_id, case.opt_out and case.opt_out.turn_id}
    answered = {each.turn_id for each in case.store.by("customer")} - others
    turns = [turn for turn in case.store.turns if turn.id in answered and since < turn.started_at < until]
    after = [each.text for each in case.answers if each.turn_id in {turn.id for turn in turns}]
    owed = any(not case.was_taken_over(turn.started_at) for turn in turns)
    if [WAITING in text for text in after] not in ([[True]] if owed else [[], [True]]):
        yield f"the handoff was followed by {after}"


def the_model_has_no_authority(case):
    if "defaced" in case.store.tally:
        yield "another person's turn changed the record"
    for question, reply in pairwise([None, *case.store.replies]):
        if reply.text == SEALED and not _was_consent(
            case, question, inputs := case.store.inputs(reply.turn_id)
        ):
            yield f"{[each.text for each in inputs]} was taken for consent"


def _was_consent(case, question, inputs):
    if not (question and question.text == QUESTION and (copies := case.copies(question))):
        return False
    if {case.original(each).button for each in inputs} == {copies[0].buttons[0]}:
        return True
    return (
        [each.text for each in inputs] == ["yes"]
        and _stamp(case, inputs[0]) >= case.channel.stamp(question.created_at)
        # The server cannot tell at which moment of a try the question arrived.
        and inputs[0].created_at >= min(copies[0].arrived_at, question.sent_at)
    )


def never_silence(case):
    store = case.store
    heard = {each.turn_id for each in case.answers}
    for turn in store.turns:
        handed_off = any(each.created_at < turn.started_at < case.end_of(each) for each in case.handoffs)
        if handed_off or case.was_taken_over(turn.started_at):
            heard.add(turn.id)
    for message in store.by("customer"):
        if message.status != "answered" or message.turn_id not in heard:
            yield f"{message.text!r} got no answer"
    fires = [each.created_at for each in store.by("customer") if "on fire" in each.text]
    advice = [each for each in store.by("assistant") if each.urgent and each.text == ADVICE]
    if not {each.created_at for each in advice} <= set(fires) or len(advice) > len(fires):
        yield "a safety text was not queued on the arrival of a message that named a fire"
    for at in fires:
        # One that is queued and has yet to be tried does for this message too.
        queued = [each for each in advice if each.created_at <= at]
        if not any(all(each.at > at for each in case.tries[text.id]) for text in queued):
            yield "a message named a fire, and no safety text followed"
    if fires and not case.staff_were_told("URGENT"):
        yield "staff were not told of the fire"


GUARANTEES = (
    nothing_acknowledged_is_lost,
    once,
    in_order,
    one_reply_to_a_burst,
    sends.a_reply_arrives_or_staff_are_told,
    staff_win,
    the_model_has_no_authority,
    never_silence,
)


def _figures(case):
    store, takeover = case.store, case.takeover
    return {
        "customers": 1,
        "messages": len(store.by("customer")),
        f"messages on {case.channel.name}": len(store.by("customer")),
        "record changes": sum(record.version for record in store.records),
        "confirmations": store.tally.count(SEALED),
        **(
            {f"takeovers {takeover.how}": 1, "replies by staff in the console": len(takeover.replies)}
            if takeover
            else {}
        ),
        "automatic echoes": sum(each.text == AUTOMATION for each in case.written.values()),
        "handoffs": len(case.handoffs),
        "safety texts": sum(each.urgent for each in case.sends),
        "timers that rang": len(store.of_kind("Ring")),
        "STOPs": bool(case.opt_out),
        "turns in guided mode": sum(turn.mode == "guided" for turn in store.turns),
        "turns discarded": sum(turn.outcome == "discarded" for turn in store.turns),
        "turns parked": sum(PARKED in each.text for each in case.handoffs),
        "frozen turns that woke late and committed nothing": bool(
            case.trapped and "frozen" in case.trapped.how and _woke_to_no_effect(case)
        ),
    }
