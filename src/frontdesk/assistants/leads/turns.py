"""What every turn does with the lead, whether a model, guided mode or a timer is behind it."""

from datetime import timedelta

from frontdesk import Turn
from frontdesk.assistants.leads import alert, wording
from frontdesk.assistants.leads.finding import form_of, lead_of
from frontdesk.assistants.leads.lead import BaseLead
from frontdesk.assistants.leads.settings import LeadSettings
from frontdesk.assistants.leads.stages import Signals, advance, deadline

LeadTurn = Turn[LeadSettings]

_BEFORE_THE_WINDOW_CLOSES = timedelta(minutes=15)
_PARTING = {"cold_lead": "closing.cold_lead", "not_interested": "closing.not_interested"}


async def note_message(turn: LeadTurn) -> None:
    lead = await lead_of(turn)
    lead = turn.records.update(
        lead,
        turns=lead.turns + 1,
        last_heard_at=turn.now,
        phone=turn.person.phone or lead.phone,
        profile_name=turn.person.name or lead.profile_name,
        channel=turn.channel,
        language=turn.language,
        first_message=lead.first_message or turn.text[:1000] or None,
        referral=lead.referral or next((each.referral for each in turn.inputs if each.referral), None),
        opted_out=lead.opted_out and not turn.texts.says(turn.text, "words.opt_in"),
    )
    if turn.with_staff:
        _leave_to_staff(turn, lead)
    elif lead.stage == "completed" and turn.texts.says(turn.text, "signals.thanks"):
        turn.say(wording.fixed(turn, "closing.thanks"))  # A goodbye is no reason to start asking again.
    else:
        _set_timers(turn, lead)


def move_on(turn: LeadTurn, lead: BaseLead, signals: Signals | None) -> BaseLead:
    """Advance the lead. If that hands it off or closes it, fixed text becomes the reply."""
    moved = _store(turn, lead, signals)
    if moved.handed_off_at != lead.handed_off_at:
        notice = wording.handoff_notice(turn) if signals or _may_write_first(turn, moved) else None
        turn.hand_off(moved.reason or "", details=alert.body(turn, moved), notice=notice)
    elif moved.reason in _PARTING and (lead.is_open or moved.reason != lead.reason):
        turn.say(wording.fixed(turn, _PARTING[moved.reason]))
    return moved


async def note_handoff(turn: LeadTurn, reason: str) -> str:
    return alert.body(turn, _store(turn, await lead_of(turn), Signals(hand_off=reason)))


async def note_opt_out(turn: LeadTurn) -> None:
    _store(turn, turn.records.update(await lead_of(turn), opted_out=True), Signals(close="opted_out"))


async def follow_up(turn: LeadTurn, lead: str) -> None:
    if (found := await _still_there(turn, lead)) and found.is_open:
        turn.say(wording.fixed(turn, "follow_up" if found.missing() else "follow_up_warm", found))
        if found.missing():
            turn.fill(found)


async def time_out(turn: LeadTurn, lead: str) -> None:
    if not await _still_there(turn, lead):
        return
    current = await lead_of(turn)  # It may have been merged into another.
    # A takeover lapses after a day, but a lead whom staff have answered is still no news to them.
    last = next((each.role for each in reversed(turn.history) if each.role in ("customer", "staff")), None)
    if turn.with_staff or last == "staff":
        _leave_to_staff(turn, current)
    elif current.is_open:
        move_on(turn, current, None)


async def _still_there(turn: LeadTurn, id: str) -> BaseLead | None:
    """Timers take the lead by its id, because its type depends on the questions."""
    return await turn.records.get(form_of(turn), id)


def _leave_to_staff(turn: LeadTurn, lead: BaseLead) -> None:
    if lead.is_open:
        _store(turn, lead, Signals(hand_off="staff_took_over"))


def _store(turn: LeadTurn, lead: BaseLead, signals: Signals | None) -> BaseLead:
    moved = advance(lead, signals, turn.settings, turn.now)
    moved = turn.records.update(lead, **{name: getattr(moved, name) for name in moved.data()})
    _set_timers(turn, moved)
    return moved


def _set_timers(turn: LeadTurn, lead: BaseLead) -> None:
    if (due := deadline(lead, turn.settings)) is None:
        turn.cancel_timer(time_out)
        turn.cancel_timer(follow_up)
        return
    # A second later, so that rounding cannot make the timer early.
    turn.set_timer(time_out, due + timedelta(seconds=1), lead=lead)
    nudge = turn.now + timedelta(hours=turn.settings.timing.follow_up_hours)
    if turn.window_closes:
        nudge = min(nudge, turn.window_closes - _BEFORE_THE_WINDOW_CLOSES)
    if turn.inputs and nudge > turn.now:
        turn.set_timer(follow_up, nudge, follow_up=True, lead=lead)


def _may_write_first(turn: LeadTurn, lead: BaseLead) -> bool:
    """A hot lead wrote minutes ago. Anyone else might be asleep."""
    deliverable = turn.window_closes is None or turn.now < turn.window_closes
    return deliverable and (lead.tier == "hot" or turn.settings.is_open(turn.now))
