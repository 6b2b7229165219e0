"""The one commit that ends a turn."""

from dataclasses import replace

from frontdesk.core.draft import Alert, Handoff
from frontdesk.core.messages import Content
from frontdesk.engine import alerts, budget, consent, geocoding, staff
from frontdesk.engine.outbox import enqueue
from frontdesk.engine.run import Run
from frontdesk.engine.snapshot import Snapshot
from frontdesk.engine.timers import outside_quiet_hours
from frontdesk.store import activity, conversations, jobs, messages, records, timers, unanswered
from frontdesk.store.traces import Trace
from frontdesk.store.transaction import Conflict, Transaction


def commit(tx: Transaction, run: Run) -> None:
    """Apply everything that a turn staged, if what it read is unchanged. Otherwise raises `Conflict`."""
    turn, draft, snapshot, id = run.turn, run.turn.draft, run.snapshot, run.conversation.id
    handoff = draft.handoff if run.status in ("bot", "closed") else None
    opted_out = run.conversation.opted_out if draft.opted_out is None else draft.opted_out
    reply = _reply(run, opted_out)
    columns = _columns(run, handoff, reply)
    if not conversations.advance(
        tx, run.conversation, despite_arrivals=run.insistent, opted_out=opted_out, **columns
    ):
        raise Conflict

    records.check_unchanged(tx, turn.records.seen.values())
    if changes := turn.records.changes.values():
        records.apply(tx, run.deployment.scope(), changes, f"turn:{run.trace.id}")
        geocoding.queue(tx, run.deployment, (change.after for change in changes))
    messages.mark_answered(tx, snapshot.inputs, run.trace.id)
    if reply:
        enqueue(tx, run.line, id, "assistant", reply, turn_id=run.trace.id)
    if reply and snapshot.inputs:
        activity.count_reply(tx, run.deployment.name, tx.now - snapshot.inputs[-1].created_at)
    if run.unanswered:
        unanswered.add(tx, id, run.trace.id)
    _store_timers(tx, run, follow_ups=not opted_out and columns["status"] == "bot")
    for alert in draft.alerts:
        alerts.queue(tx, run.deployment, run.conversation, alert)
    if handoff:
        _alert_handoff(tx, run, handoff)
        activity.count(tx, "handoffs", run.deployment.name)
    if run.status == "takeover":
        staff.await_reply(tx, run.deployment, run.conversation, snapshot.inputs)
    for effect in draft.effects:
        jobs.add(tx, id, "effect", {"name": effect.name, "arguments": effect.data})
    if snapshot.summary_due and run.trace.mode == "model":
        jobs.cancel(tx, id, "summary")
        jobs.add(tx, id, "summary", {"through": snapshot.summary_due})
    budget.charge(tx, run.deployment, run.conversation, run.trace)
    tx.changed.add(id)


def discard(tx: Transaction, snapshot: Snapshot, trace: Trace) -> None:
    """Keep only what the attempt cost, and start again."""
    conversation = snapshot.conversation
    if (current := conversations.get(tx, conversation.id, lock=True)) is None:
        trace = replace(trace, steps=[])  # They may have been forgotten meanwhile.
    elif current.version == conversation.version:  # Otherwise the counts may be a later turn's by now.
        tries = current.tries if current.arrivals == conversation.arrivals else conversation.tries
        conversations.note(tx, conversation.id, restarts=conversation.restarts + 1, tries=tries)
    merged_into = conversations.holding(tx, snapshot.inputs[0].id) if snapshot.inputs else None
    trace = replace(trace, conversation_id=(merged_into or conversation).id)
    budget.charge(tx, snapshot.line.deployment, conversation, trace)
    tx.wake("turn", conversation.id)


def _reply(run: Run, opted_out: bool) -> Content | None:
    draft, proactive = run.turn.draft, run.snapshot.timer is not None
    if run.status == "takeover" or (proactive and opted_out) or (draft.silent and not draft.said):
        return None
    text = "\n\n".join(filter(None, [*(draft.said or [run.model_reply]), *draft.postscripts]))
    if not (text or draft.links):
        return None
    choices = (
        consent.choices(run.turn, draft.consent) if draft.consent and not draft.handoff else draft.choices
    )
    return Content(
        text=text,
        choices=tuple(choices),
        links=tuple(draft.links),
        sources=() if draft.opted_out else tuple(draft.sources),
        language=run.turn.language,
        proactive=proactive,
        schedule=run.snapshot.timer.schedule if run.snapshot.timer else None,
    )


def _columns(run: Run, handoff: Handoff | None, reply: Content | None) -> dict[str, object]:
    turn = run.turn
    state = {**run.state, "memory": turn.memory}
    if reply:
        state.pop("consent", None)  # A yes would now be an answer to something else.
        if turn.draft.consent and not handoff:
            state["consent"] = consent.stored(turn, turn.draft.consent)
    columns: dict[str, object] = {"state": state, "status": run.status, "restarts": 0, "tries": 0}
    if run.language_known:
        columns["language"] = turn.language
    if handoff:
        lasting = {name: state[name] for name in ("memory", "pace") if name in state}
        columns |= {"status": "handoff", "handoff_reason": handoff.reason, "state": lasting}
        columns["staff_at"] = run.trace.started_at
        columns["unread"] = max(run.conversation.unread, 1)
    return columns


def _store_timers(tx: Transaction, run: Run, *, follow_ups: bool) -> None:
    id, fired = run.conversation.id, run.snapshot.timer
    if fired:
        timers.cancel(tx, id, fired.name)
        tx.wake("turn", id)
    if run.deployment.assistant.timers and not (fired and follow_ups):
        timers.cancel_follow_ups(tx, id)
    for name, timer in run.turn.draft.timers.items():
        if timer is None or (timer.follow_up and not follow_ups):
            timers.cancel(tx, id, name)
        else:
            timers.put(tx, id, outside_quiet_hours(run, timer) if timer.follow_up else timer)


def _alert_handoff(tx: Transaction, run: Run, handoff: Handoff) -> None:
    details = handoff.details or f"They wrote: {run.turn.text[:1000]}"
    alerts.queue(
        tx, run.deployment, run.conversation, Alert(f"A person is needed ({handoff.reason})", details)
    )
    jobs.cancel(tx, run.conversation.id, "reminder")
    for delay in staff.REMINDERS:
        reminder = Alert(f"Still waiting for a person ({handoff.reason})", details)
        alerts.queue(tx, run.deployment, run.conversation, reminder, remind_at=tx.now + delay)
