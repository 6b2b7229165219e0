"""A lead's score: points for each question, and for taking part."""

from datetime import date

from frontdesk.assistants.leads.lead import BaseLead, Lead, Tier
from frontdesk.assistants.leads.questions import Range, Rule, earned, most_earned
from frontdesk.assistants.leads.settings import LeadSettings


def scored(lead: BaseLead, settings: LeadSettings) -> BaseLead:
    """An answer to a question that has since been changed or removed keeps the points that it earned."""
    rules, weights = _rules(settings), settings.weights
    breakdown = dict.fromkeys(rules, 0) | {
        part: points for part, points in lead.breakdown.items() if part not in rules or part in lead.earlier
    }
    for name, rule in rules.items():
        if (answer := _what_counts(lead, name)) is not None:
            breakdown[name] = earned(rule, answer)
    # Someone who answers before being asked is no less engaged than someone who waits.
    replied = lead.turns > 1 or lead.has_answered
    breakdown["engagement"] = weights.replied * replied + weights.asked_question * lead.asked_question
    score = min(sum(breakdown.values()), 100)
    return lead.changed(breakdown=breakdown, score=score, tier=_tier(score, settings))


def most_points(settings: LeadSettings) -> dict[str, int]:
    several = {name for name, question in settings.questions.items() if question.several}
    most = {name: most_earned(rule, several=name in several) for name, rule in _rules(settings).items()}
    return most | {"engagement": settings.weights.replied + settings.weights.asked_question}


def _rules(settings: LeadSettings) -> dict[str, Rule]:
    if settings.questions:
        return {name: question.points for name, question in settings.questions.items()}
    weights = settings.weights
    return {
        "name": weights.name,
        "business_type": weights.business_type,
        "team_size": (
            Range(min=3, points=weights.team_of_three_or_more),
            Range(min=2, points=weights.team_of_two),
            Range(min=1, points=weights.team_of_one),
        ),
        "pain_points": {
            "low": weights.low_urgency,
            "medium": weights.medium_urgency,
            "high": weights.high_urgency,
        },
        "goals": weights.goals,
    }


def _what_counts(lead: BaseLead, name: str) -> object:
    """Her own question about pain points counts by its urgency, and a date by how many days away it is."""
    if name == "pain_points" and isinstance(lead, Lead):
        return None if lead.urgency == "none" and not lead.has(name) else lead.urgency
    answer = getattr(lead, name) if lead.has(name) else None
    if isinstance(answer, date):
        return abs((answer - (lead.last_heard_at or lead.created_at).date()).days)
    return answer


def _tier(score: int, settings: LeadSettings) -> Tier:
    if score >= settings.hot_score:
        return "hot"
    return "warm" if score >= settings.warm_score else "cold"
