"""The owner's pages: the leads, best first, and how each score came about."""

from typing import get_args

from frontdesk import humanize, views
from frontdesk.assistants.leads.lead import Lead, Stage, Tier
from frontdesk.assistants.leads.scoring import PARTS, most_points

_TONES: dict[Tier, views.Tone] = {"hot": "danger", "warm": "warning", "cold": "plain"}
_FUNNEL = ("Wrote in", "Answered", "Warm or hot", "Then handed off")


def _score(lead: Lead) -> views.Badge:
    return views.Badge(f"{lead.score} · {humanize(lead.tier)}", _TONES[lead.tier])


def _points(lead: Lead) -> views.Cell:
    return views.Cell(
        None, ", ".join(f"{humanize(part).lower()} {n}" for part, n in lead.breakdown.items() if n)
    )


def _stage(lead: Lead) -> views.Cell:
    return views.Cell(
        humanize(lead.stage), "Opted out" if lead.opted_out else lead.reason and humanize(lead.reason)
    )


async def _filters(viewer: views.Viewer) -> list[views.Filter]:
    return [
        views.Filter.on("Tier", "tier", get_args(Tier)),
        views.Filter.on("Stage", "stage", get_args(Stage)),
    ]


async def _funnel(viewer: views.Viewer) -> list[views.Block]:
    stopped = await viewer.records.count_by(Lead, "furthest")
    steps = {
        name: sum(n for key, n in stopped.items() if key >= str(step)) for step, name in enumerate(_FUNNEL)
    }
    return [views.Funnel("Funnel", steps)] if stopped else []


def _detail(viewer: views.Viewer, lead: Lead) -> list[views.Block]:
    most = most_points(viewer.settings.weights)
    points = {part: lead.breakdown.get(part, 0) for part in PARTS}
    return [
        *([views.Notice("They asked not to be messaged first.", "warning")] if lead.opted_out else []),
        views.Facts(
            "Standing",
            {
                "Score": _score(lead),
                "Stage": _stage(lead),
                "Last wrote": lead.last_heard_at,
                "Handed off": lead.handed_off_at,
            },
        ),
        views.Counts(
            "Score breakdown",
            {humanize(part): points[part] for part in PARTS},
            # The weights may have been lowered since this lead was scored.
            out_of={humanize(part): max(most[part], points[part]) for part in PARTS},
        ),
        views.Facts(
            "Answers",
            {humanize(name): lead.shown(name) for name in lead.questions()}
            | {"Urgency": humanize(lead.urgency)},
        ),
        views.Facts(
            "Contact",
            {
                "Phone": lead.phone,
                "Profile name": lead.profile_name,
                "Channel": lead.channel,
                "Language": lead.language,
                "Came from": lead.came_from,
                "First message": lead.first_message,
            },
        ),
    ]


LEADS = views.View(
    type=Lead,
    title="Leads",
    intro="Best first. Anyone who has said no comes last.",
    icon="star",
    columns=[
        views.Column("Lead", lambda _, lead: views.Cell(lead.title, (lead.business_type or "")[:80])),
        views.Column("Score", lambda _, lead: _score(lead)),
        views.Column("Points", lambda _, lead: _points(lead), wide=True),
        views.Column("Stage", lambda _, lead: _stage(lead)),
        views.Column("Last wrote", lambda _, lead: lead.last_heard_at, wide=True),
    ],
    order="-rank",
    search="search_text",
    filters=_filters,
    summary=_funnel,
    detail=_detail,
)
