"""The one commit that ends a turn."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from frontdesk.core.draft import Alert, Effect, Handoff, Timer
from frontdesk.core.messages import Content
from frontdesk.core.state import State
from frontdesk.engine import records, staff
from frontdesk.engine.outbox import enqueue
from frontdesk.engine.services import alerts, budget
from frontdesk.engine.turn import consent
from frontdesk.engine.turn.attempt import Attempt, Decision
from frontdesk.engine.turn.snapshot import Snapshot
from frontdesk.engine.turn.timers import outside_quiet_hours
from frontdesk.store import conversations, counters, jobs, messages, timers, unanswered
from frontdesk.store.conversations import Status
from frontdesk.store.traces import Trace
from frontdesk.store.transaction import Conflict, Transaction, quick


@dataclass(frozen=True)
class Result:
    """Everything that a turn changes, and the snapshot that it rests on."""

    snapshot: Snapshot
    trace: Trace
    status: Status
    state: State
    language: str | None
    opted_out: bool
    reply: Content | None
    records: records.Batch
    timers: Mapping[str, Timer | None]
    """By name. None cancels."""
    handoff: Handoff | None
    alerts: Sequence[Alert]
    effects: Sequence[Effect]
    unanswered: bool
    unhelpful: int | None
    """The id of an earlier reply that did not help."""
    failure: str | None
    """The kind of error for which the turn was parked."""


def result_of(attempt: Attempt, decision: Decision, failure: str | None = None) -> Result:
    """Put together what was decided and what the assistant's code has staged."""
    turn, draft, snapshot = attempt.turn, attempt.turn.draft, attempt.snapshot
    opted_out = attempt.conversation.opted_out if draft.opted_out is None else draft.opted_out
    reply = _reply(attempt, decision, opted_out)
    status, state, handoff = decision.status, replace(decision.state, memory=turn.memory), None
    if draft.handoff and status in ("bot", "closed"):
        status, state = "handoff", state.handed_off()
        handoff = replace(draft.handoff, details=draft.handoff.details or f"They wrote: {turn.text[:1000]}")
    elif reply:
        asked = consent.pending(turn, draft.consent) if draft.consent else None
        state = state.asking(decision.response.step, asked)
    return Result(
        snapshot,
        attempt.trace,
        status,
        state,
        turn.language if attempt.conversation.language or snapshot.typed else None,
        opted_out,
        reply,
        records.prepare(attempt.deployment, turn.records),
        {
            name: timer and outside_quiet_hours(snapshot, timer, turn.now.timestamp())
            for name, timer in draft.timers.items()
        },
        handoff,
        draft.alerts,
        draft.effects,
        decision.response.unanswered,
        _unhelpful(attempt),
        failure,
    )


def _unhelpful(attempt: Attempt) -> int | None:
    """The last reply, if it answered a typed question from a source and they say so or ask for a person."""
    last, handoff = attempt.snapshot.last_said, attempt.turn.draft.handoff
    if not (last and last.sources):
        return None
    asked = [each for each in attempt.snapshot.history if each.role == "customer" and each.id < last.id]
    gave_up = attempt.rejects_the_answer or (handoff and handoff.reason == "user_requested")
    return last.id if gave_up and asked and not asked[-1].picked else None


def _reply(attempt: Attempt, decision: Decision, opted_out: bool) -> Content | None:
    turn, draft, timer, response = attempt.turn, attempt.turn.draft, attempt.snapshot.timer, decision.response
    if decision.status == "takeover" or (timer and opted_out) or (draft.silent and not draft.said):
        return None
    replaced = draft.said and (draft.opted_out or not response.ahead)
    text = "\n\n".join(filter(None, ["" if replaced else response.text, *draft.said, *draft.postscripts]))
    if not (text or draft.links):
        return None
    choices = consent.choices(turn, draft.consent) if draft.consent and not draft.handoff else draft.choices
    return Content(
        text=text,
        choices=tuple(choices),
        links=tuple(draft.links),
        sources=() if draft.opted_out else response.sources or tuple(draft.sources),
        language=turn.language,
        proactive=timer is not None,
        schedule=timer.schedule if timer else None,
    )


@quick
def commit(tx: Transaction, result: Result) -> None:
    """Apply a result, if what its turn read is unchanged. Otherwise raises `Conflict`."""
    snapshot, trace = result.snapshot, result.trace
    conversation, deployment, id = snapshot.conversation, snapshot.line.deployment, snapshot.conversation.id
    if not conversations.advance(
        tx,
        conversation,
        status=result.status,
        state=result.state,
        language=result.language,
        opted_out=result.opted_out,
        handoff_reason=result.handoff.reason if result.handoff else None,
        despite_arrivals=snapshot.is_last_restart,
    ):
        raise Conflict
    records.commit(tx, result.records, f"turn:{trace.id}", audited=None)
    messages.mark_answered(tx, snapshot.inputs, trace.id)
    if result.reply:
        enqueue(tx, snapshot.line, id, "assistant", result.reply, turn_id=trace.id)
    if result.reply and snapshot.inputs:
        counters.count_reply(tx, deployment.name, tx.now - snapshot.inputs[-1].created_at)
    _store_timers(tx, result)
    _tell_staff(tx, result)
    for effect in result.effects:
        jobs.add(tx, id, "effect", {"name": effect.name, "arguments": effect.data})
    if snapshot.summary_due and trace.mode == "model":
        jobs.cancel(tx, id, "summary")
        jobs.add(tx, id, "summary", {"through": snapshot.summary_due})
    budget.charge(tx, deployment, conversation, trace)
    tx.changed.add(id)


@quick
def discard(tx: Transaction, snapshot: Snapshot, trace: Trace) -> None:
    """Keep only what the attempt cost, and start again."""
    conversation = snapshot.conversation
    if (current := conversations.get(tx, conversation.id, lock=True)) is None:
        trace = replace(trace, steps=[])  # They may have been forgotten meanwhile.
    elif current.version == conversation.version:  # Otherwise the counts may be a later turn's by now.
        conversations.count_restart(tx, conversation, current)
    merged_into = conversations.holding(tx, snapshot.inputs[0].id) if snapshot.inputs else None
    trace = replace(trace, conversation_id=(merged_into or conversation).id)
    budget.charge(tx, snapshot.line.deployment, conversation, trace)
    tx.wake("turn", conversation.id)


def _store_timers(tx: Transaction, result: Result) -> None:
    id, fired = result.snapshot.conversation.id, result.snapshot.timer
    follow_ups = result.status == "bot" and not result.opted_out
    if fired:
        timers.cancel(tx, id, fired.name)
        tx.wake("turn", id)
    if result.snapshot.line.deployment.assistant.timers and not (fired and follow_ups):
        timers.cancel_follow_ups(tx, id)
    for name, timer in result.timers.items():
        if timer is None or (timer.follow_up and not follow_ups):
            timers.cancel(tx, id, name)
        else:
            timers.put(tx, id, timer)


def _tell_staff(tx: Transaction, result: Result) -> None:
    snapshot = result.snapshot
    conversation, deployment = snapshot.conversation, snapshot.line.deployment
    for alert in result.alerts:
        alerts.queue(tx, deployment, conversation, alert)
    if result.handoff:
        staff.ask_for(tx, deployment, conversation, result.handoff)
    if result.unanswered:
        unanswered.add(tx, conversation.id, result.trace.id)
    if result.unhelpful:
        unanswered.add_answered_by(tx, result.unhelpful)
    if result.failure and snapshot.timer:
        jobs.add_given_up(tx, conversation.id, "timer", asdict(snapshot.timer), result.failure)
    if result.status == "takeover":
        staff.await_reply(tx, deployment, conversation, snapshot.inputs)
    elif result.failure:
        for message in snapshot.inputs:
            messages.set_error(tx, message.id, "The assistant could not answer this")
