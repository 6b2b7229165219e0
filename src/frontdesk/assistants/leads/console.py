"""The owner's pages: the leads, best first, and how each score came about."""

from functools import partial
from typing import get_args

from frontdesk import humanize, views
from frontdesk.assistants.leads.lead import BaseLead, Stage, Tier
from frontdesk.assistants.leads.scoring import most_points

_TONES: dict[Tier, views.Tone] = {"hot": "danger", "warm": "warning", "cold": "plain"}
_FUNNEL = ("Wrote in", "Answered", "Warm or hot", "Then handed off")


def _score(lead: BaseLead) -> views.Badge:
    return views.Badge(f"{lead.score} · {humanize(lead.tier)}", _TONES[lead.tier])


def _points(lead: BaseLead) -> views.Cell:
    return views.Cell(
        None, ", ".join(f"{lead.label_of(part).lower()} {n}" for part, n in lead.breakdown.items() if n)
    )


def _stage(lead: BaseLead) -> views.Cell:
    return views.Cell(
        humanize(lead.stage), "Opted out" if lead.opted_out else lead.reason and humanize(lead.reason)
    )


async def _filters(viewer: views.Viewer) -> list[views.Filter]:
    return [
        views.Filter.on("Tier", "tier", get_args(Tier)),
        views.Filter.on("Stage", "stage", get_args(Stage)),
    ]


async def _funnel(form: type[BaseLead], viewer: views.Viewer) -> list[views.Block]:
    stopped = await viewer.records.count_by(form, "furthest")
    steps = {
        name: sum(n for key, n in stopped.items() if key >= str(step)) for step, name in enumerate(_FUNNEL)
    }
    return [views.Funnel("Funnel", steps)] if stopped else []


def _detail(viewer: views.Viewer, lead: BaseLead) -> list[views.Block]:
    most, points = most_points(viewer.settings), lead.points
    photos = [
        id for name, each in lead.questions().items() if each.ask.attachment for id in getattr(lead, name)
    ]
    earlier = {humanize(name): answer for name, answer in lead.earlier_answers.items()}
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
            {lead.label_of(part): n for part, n in points.items()},
            # The questions or their points may have been changed since this lead was scored.
            out_of={lead.label_of(part): max(most.get(part, 0), n) for part, n in points.items()},
        ),
        views.Facts("Answers", lead.facts()),
        *([views.Photos(photos)] if photos else []),
        *([views.Facts("Answers to earlier questions", earlier)] if earlier else []),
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


def view(form: type[BaseLead]) -> views.View[BaseLead]:
    return views.View(
        type=form,
        title="Leads",
        intro="Best first. Anyone who has said no comes last.",
        icon="star",
        columns=[
            views.Column("Lead", lambda _, lead: views.Cell(lead.title, lead.subtitle[:80])),
            views.Column("Score", lambda _, lead: _score(lead)),
            views.Column("Points", lambda _, lead: _points(lead), wide=True),
            views.Column("Stage", lambda _, lead: _stage(lead)),
            views.Column("Last wrote", lambda _, lead: lead.last_heard_at, wide=True),
        ],
        order="-rank",
        search="search_text",
        filters=_filters,
        summary=partial(_funnel, form),
        detail=_detail,
    )
