"""Where a lead goes next. Pure: no model, no store and no clock."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from frontdesk.assistants.leads.lead import BaseLead, Stage
from frontdesk.assistants.leads.scoring import scored
from frontdesk.assistants.leads.settings import LeadSettings

Move = tuple[Stage, str | None]
"""A stage, and the reason if it is a last one."""


@dataclass(frozen=True)
class Signals:
    """What a turn's messages mean, apart from the answers in them."""

    asked_question: bool = False
    hand_off: str | None = None
    """A reason to hand off at any score."""
    close: str | None = None
    """A reason to close at any score."""


def advance(lead: BaseLead, signals: Signals | None, settings: LeadSettings, now: datetime) -> BaseLead:
    """The lead, scored and moved on. With no `signals`, only time has passed.

    Calling it again with the same turn's signals changes nothing while the lead is open.
    """
    if signals and signals.asked_question:
        lead = lead.changed(asked_question=True)
    lead = scored(lead, settings)
    stage, reason = _after_message(lead, signals, settings) if signals else _after_time(lead, settings, now)
    if stage == "handoff" and (lead.stage != "handoff" or (signals and signals.hand_off)):
        lead = lead.changed(handed_off_at=now)
    if stage != lead.stage:
        lead = lead.changed(stage=stage, stage_began_at=now, stage_began_on_turn=lead.turns)
    return lead.changed(reason=reason, status="pending" if lead.is_open else "completed")


def deadline(lead: BaseLead, settings: LeadSettings) -> datetime | None:
    """When time alone ends an open lead."""
    timing, began, heard = settings.timing, lead.stage_began_at, lead.last_heard_at
    if not (lead.is_open and heard):
        return None
    days = timing.scoring_days if lead.stage == "scoring" else timing.qualifying_days
    limit = (began or heard) + timedelta(days=days)
    if lead.tier == "hot":
        return min(limit, heard + timedelta(minutes=timing.hot_wait_minutes))
    return min(limit, heard + timedelta(hours=timing.cold_hours)) if lead.tier == "cold" else limit


def _after_message(lead: BaseLead, signals: Signals, settings: LeadSettings) -> Move:
    if signals.hand_off:
        return "handoff", signals.hand_off
    if signals.close:
        return "completed", signals.close
    if lead.stage == "handoff" and (lead.reason in ("hot_lead", "warm_lead") or not lead.missing()):
        return lead.stage, lead.reason  # They are back with us, and their score would be no news to staff.
    if lead.tier == "hot" and not (lead.missing() and settings.timing.hot_wait_minutes):
        return "handoff", "hot_lead"
    if lead.missing():
        return "qualifying", None
    if lead.tier == "cold":
        return "completed", "cold_lead"
    further = lead.turns - lead.stage_began_on_turn if lead.stage == "scoring" else 0
    if further and (further >= settings.warm_messages or not signals.asked_question):
        return "handoff", "warm_lead"
    return "scoring", None


def _after_time(lead: BaseLead, settings: LeadSettings, now: datetime) -> Move:
    due = deadline(lead, settings)
    if due is None or now < due:
        return lead.stage, lead.reason
    return ("completed", "timed_out") if lead.tier == "cold" else ("handoff", f"{lead.tier}_lead")
