"""A lead's score, from the table in the settings."""

from frontdesk.assistants.leads.lead import Lead, Tier
from frontdesk.assistants.leads.settings import LeadSettings, Weights

PARTS = ("name", "business_type", "team_size", "pain_points", "goals", "engagement")


def scored(lead: Lead, settings: LeadSettings) -> Lead:
    breakdown = _breakdown(lead, settings.weights)
    score = min(sum(breakdown.values()), 100)
    return lead.changed(breakdown=breakdown, score=score, tier=_tier(score, settings))


def most_points(weights: Weights) -> dict[str, int]:
    return {
        "name": weights.name,
        "business_type": weights.business_type,
        "team_size": max(weights.team_of_one, weights.team_of_two, weights.team_of_three_or_more),
        "pain_points": max(weights.low_urgency, weights.medium_urgency, weights.high_urgency),
        "goals": weights.goals,
        "engagement": weights.replied + weights.asked_question,
    }


def _breakdown(lead: Lead, weights: Weights) -> dict[str, int]:
    team = (0, weights.team_of_one, weights.team_of_two, weights.team_of_three_or_more)
    pain = {"low": weights.low_urgency, "medium": weights.medium_urgency, "high": weights.high_urgency}
    # Someone who answers before being asked is no less engaged than someone who waits.
    replied = lead.turns > 1 or any(map(lead.has, lead.questions()))
    return {
        "name": weights.name * lead.has("name"),
        "business_type": weights.business_type * lead.has("business_type"),
        "team_size": team[min(lead.team_size or 0, 3)],
        "pain_points": pain.get(lead.urgency, 0),
        "goals": weights.goals * lead.has("goals"),
        "engagement": weights.replied * replied + weights.asked_question * lead.asked_question,
    }


def _tier(score: int, settings: LeadSettings) -> Tier:
    if score >= settings.hot_score:
        return "hot"
    return "warm" if score >= settings.warm_score else "cold"
